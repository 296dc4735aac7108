"""`check --online`: whether each capacity reservation can hold the pools that name it."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from gpuyard.spec.findings import Finding, suggest
from gpuyard.spec.names import CLUSTER_TAG
from gpuyard.spec.resolved import Cluster, Pool

ENDED = ("expired", "cancelled", "failed", "payment-failed", "unsupported")
_PLATFORM, _TENANCY = "Linux/UNIX", "default"


def check_reservations(cluster: Cluster, client: Callable[[str], Any]) -> Iterator[Finding]:
    """Findings for each reservation that is missing, or that does not fit the pools that name it."""
    sharing = defaultdict(list)
    for pool in cluster.pools.values():
        if pool.spec.capacity.reserved:
            sharing[pool.spec.capacity.reserved].append(pool)
    if not sharing:
        return
    pages = client("ec2").get_paginator("describe_capacity_reservations").paginate()
    known = {each["CapacityReservationId"]: each for each in pages.search("CapacityReservations")}
    for identifier, pools in sharing.items():
        reservation = known.get(identifier)
        for pool in pools:
            if reservation:
                yield from _pool_findings(cluster, pool, reservation, sum(each.max_nodes for each in pools))
            else:
                message = f"This account has no reservation {identifier} in {cluster.region or 'its region'}."
                fix = suggest(identifier, known) or "Reserve it first."
                yield Finding("reservation", "error", f"pools.{pool.name}.capacity", message, fix)
        if reservation and reservation["State"] == "active":
            yield from _taken_by_others(cluster, pools, reservation, client("ec2"))


def _pool_findings(cluster: Cluster, pool: Pool, reservation: Any, nodes: int) -> Iterator[Finding]:
    identifier, path = reservation["CapacityReservationId"], f"pools.{pool.name}.capacity"
    for key, actual in _other_dates(pool, reservation):
        message, fix = f"AWS gives {identifier} another {key}.", f'Write {key}: "{actual.isoformat()}".'
        yield Finding("reservation", "error", f"{path}.{key}", message, fix)
    # If the file's dates say that the pool is idle, the offline rules have warned of that already.
    idle = pool.idle_reason(datetime.now(UTC))
    if idle and reservation["State"] == "expired":
        return
    for message, fix in _mismatches(cluster, pool, reservation, nodes):
        yield Finding("reservation", "error", path, f"{identifier} {message}.", fix)
    if pool.min_nodes and not idle and (state := reservation["State"]) not in ("active", *ENDED):
        message = f"{identifier} is {state}, so no node can start before {reservation.get('StartDate')}."
        yield Finding("reservation", "error", path, message, "Give a block's `start`, or set nodes.min to 0.")


def _other_dates(pool: Pool, reservation: Any) -> Iterator[tuple[str, datetime]]:
    """The pool's `start` and `end` where they differ from AWS's, each with AWS's date."""
    for key, field in (("start", "StartDate"), ("end", "EndDate")):
        written, actual = getattr(pool.spec.capacity, key), reservation.get(field)
        if written and actual and abs(written - actual) > timedelta(minutes=1):
            yield key, actual


def _mismatches(cluster: Cluster, pool: Pool, reservation: Any, nodes: int) -> Iterator[tuple[str, str]]:
    """Each way in which a reservation does not fit the pool: the rest of a sentence about it, and the fix."""
    assert cluster.spec.eks
    kind, zone, count = reservation["InstanceType"], reservation["AvailabilityZone"], reservation["TotalInstanceCount"]
    is_block = reservation.get("ReservationType") == "capacity-block"
    if reservation["State"] in ENDED:
        yield f"is {reservation['State']}", "Name a reservation that is active."
        return
    if is_block != bool(pool.spec.capacity.block):
        yield (
            f"is {'a' if is_block else 'not a'} Capacity Block",
            f"Name it as `{'block' if is_block else 'reservation'}`.",
        )
    if kind not in [each.name for each in pool.instance_types]:
        yield f"is for {kind}", f"Set instanceType to {kind}."
    if ({pool.spec.zone} if pool.spec.zone else set(cluster.spec.eks.zones)) != {zone}:
        yield f"is in {zone}", f"Set the pool's zone to {zone}."
    if (platform := reservation.get("InstancePlatform", _PLATFORM)) != _PLATFORM:
        yield f"is for {platform}, and the nodes run {_PLATFORM}", f"Reserve the instances for {_PLATFORM}."
    if (tenancy := reservation.get("Tenancy", _TENANCY)) != _TENANCY:
        yield f"has {tenancy} tenancy, and the nodes have the default one", "Reserve them with the default tenancy."
    group = reservation.get("PlacementGroupArn", "").partition(":placement-group/")[2] or None
    if group and group != pool.spec.capacity.placement_group:
        yield f"takes only instances in the placement group {group}", f"Set capacity.placementGroup to {group}."
    elif not group and pool.spec.capacity.placement_group:
        yield "is in no placement group", "Remove capacity.placementGroup."
    # A Capacity Block shows its instances only once it has begun.
    if reservation["State"] == "active" and nodes > count:
        yield f"holds {count} instances, and the pools on it grow to {nodes}", "Lower `nodes`, or reserve more."


def _taken_by_others(cluster: Cluster, pools: Sequence[Pool], reservation: Any, ec2: Any) -> Iterator[Finding]:
    """A finding if instances outside this cluster leave too little of the reservation for its pools."""
    identifier, total = reservation["CapacityReservationId"], reservation["TotalInstanceCount"]
    least, most = sum(pool.min_nodes for pool in pools), sum(pool.max_nodes for pool in pools)
    free = reservation.get("AvailableInstanceCount", total)
    if free >= most or most > total:
        return
    filters = [
        {"Name": f"tag:{CLUSTER_TAG}", "Values": [cluster.name]},
        {"Name": "instance-state-name", "Values": ["pending", "running"]},
    ]
    instances = ec2.get_paginator("describe_instances").paginate(Filters=filters).search("Reservations[].Instances[]")
    usable = free + sum(each.get("CapacityReservationId") == identifier for each in instances)
    if usable < most:
        need = f"need {least} to start" if usable < least else f"grow to {most}"
        yield Finding(
            "reservation",
            "error" if usable < least else "warning",
            f"pools.{pools[0].name}.capacity",
            f"Instances outside this cluster take {total - usable} of the {total} in {identifier}. "
            f"That leaves {usable}, and the pools on it {need}.",
            "Stop those instances, lower `nodes`, or reserve more.",
        )
