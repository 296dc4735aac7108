"""A plan as `--format json` prints it. The other formats are made from this."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from gpuyard.spec.catalog import PRICES_DATE, PRICES_REGION
from gpuyard.spec.guardrails import HOURS_PER_MONTH
from gpuyard.spec.resolved import Cluster
from gpuyard.spec.resolved.cost import PoolCost
from gpuyard.spec.sites.eks.charges import Charge, bill
from gpuyard.spec.sites.eks.upgrade import as_deployed
from gpuyard.spec.sites.eks.version_skew import step_problem

Json = dict[str, Any]
Bill = dict[str, PoolCost | Charge]


def document(cluster: Cluster, base: Cluster | None = None) -> Json:
    assumption = None
    if base:
        base, cluster, assumption = as_deployed(base, cluster)
    billed = bill(cluster)
    return {
        "cluster": cluster.name,
        "region": cluster.region,
        "prices": {"currency": "USD", "region": PRICES_REGION, "date": PRICES_DATE},
        "pools": [_pool(each) for each in billed.values() if isinstance(each, PoolCost)],
        "charges": [_charge(each) for each in billed.values() if isinstance(each, Charge)],
        "quota": list(_quota(cluster)),
        "cost": _total(billed) | {"unpriced": _named(billed, "unknown"), "byUse": _named(billed, "by use")},
        "budget": cluster.spec.budget.model_dump() if cluster.spec.budget else None,
        "changes": _changes(base, cluster) | {"assumption": assumption} if base else None,
    }


def _named(billed: Bill, basis: str) -> list[str]:
    return [name for name, each in billed.items() if each.basis == basis]


def _periods(hourly: float | None) -> Json | None:
    return None if hourly is None else {"hourly": round(hourly, 4), "monthly": round(hourly * HOURS_PER_MONTH, 2)}


def _sum(billed: Bill, load: str) -> float | None:
    """Of all that has a price."""
    known = [amount for each in billed.values() if (amount := getattr(each, load)) is not None]
    return sum(known) if known else None


def _total(billed: Bill) -> Json:
    return {load: _periods(_sum(billed, load)) for load in ("idle", "peak")}


def _pool(cost: PoolCost) -> Json:
    pool = cost.pool
    return {
        "name": pool.name,
        "instanceTypes": [each.name for each in pool.instance_types],
        "gpu": pool.gpu.name if pool.gpu else None,
        "gpusPerNode": pool.gpus_per_node,
        "nodes": {"min": pool.min_nodes, "max": pool.max_nodes},
        "devices": pool.capacity,
        "nodeHour": cost.per_node,
        "priceBasis": cost.basis,
        "idle": _periods(cost.idle),
        "peak": _periods(cost.peak),
    }


def _charge(charge: Charge) -> Json:
    amounts = {"idle": _periods(charge.idle), "peak": _periods(charge.peak), "gibMonth": charge.gib_month}
    return {"name": charge.name, "what": charge.what, "priceBasis": charge.basis, **amounts}


def _quota(cluster: Cluster) -> Iterator[Json]:
    for team in cluster.teams.values():
        for pool, devices in team.quota.items():
            for resource, count in devices.items():
                share = {"guaranteed": count, "of": cluster.pools[pool].capacity[resource], "borrows": team.spec.borrow}
                yield {"team": team.name, "pool": pool, "resource": resource, **share}


def _differences(keys: tuple[str, ...], before: dict[Any, int], after: dict[Any, int]) -> list[Json]:
    return [
        {**dict(zip(keys, each, strict=True)), "before": before.get(each), "after": after.get(each)}
        for each in sorted(before.keys() | after.keys())
        if before.get(each) != after.get(each)
    ]


def _cost_change(base: Bill, billed: Bill) -> Json:
    """Unknown if what has no price comes, goes or changes: a difference of partial sums would mislead."""
    old, new = (
        {
            name: (each.pool.spec.nodes, each.pool.instance_types) if isinstance(each, PoolCost) else each.what
            for name, each in side.items()
            if each.basis == "unknown"
        }
        for side in (base, billed)
    )
    sums = {load: (_sum(base, load), _sum(billed, load)) for load in ("idle", "peak")}
    change = {
        load: None if old != new or before is None or after is None else _periods(after - before)
        for load, (before, after) in sums.items()
    }
    return {"before": _total(base), **change}


def _changes(base: Cluster, cluster: Cluster) -> Json:
    # Rendering imports Pulumi, which a plan without a base does not need.
    from gpuyard.operations.plan.changes import changes
    from gpuyard.operations.plan.disruption import disruptions

    found = changes(base, cluster)
    capacity = (
        {(name, resource): count for name, pool in side.pools.items() for resource, count in pool.capacity.items()}
        for side in (base, cluster)
    )
    quota = (
        {(each["team"], each["pool"], each["resource"]): each["guaranteed"] for each in _quota(side)}
        for side in (base, cluster)
    )
    counts = Counter(each.op for each in found)
    destructive = {
        op: [
            {
                "type": each.resource["type"],
                "name": each.resource["name"],
                "fields": list(each.fields),
                "losesData": each.loses_data,
                "retained": each.resource["retainOnDelete"],
                "protected": each.refused,
                "existingId": each.existing_id,
            }
            for each in found
            if each.op == op
        ]
        for op in ("replace", "delete")
    }
    old, new = base.spec.eks, cluster.spec.eks
    return {
        "impossible": step_problem(old.version, new.version) if old and new else None,
        "cost": _cost_change(bill(base), bill(cluster)),
        "capacity": _differences(("pool", "resource"), *capacity),
        "quota": _differences(("team", "pool", "resource"), *quota),
        "nodes": [asdict(each) for each in disruptions(base, cluster, found)],
        "resources": {op: counts[op] for op in ("create", "update", "replace", "delete")},
        "replaced": destructive["replace"],
        "deleted": destructive["delete"],
    }
