"""Turns a team's number of devices into quota for everything that its pods request: CPU, memory and fabric too.

CPU is counted in millicores, memory in MiB, and everything else in devices.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction

from gpuyard.spec.quantity import MIB, bytes_quantity, count_quantity, cpu_quantity
from gpuyard.spec.resolved.pool import Pool
from gpuyard.spec.resolved.sizes import limits_of
from gpuyard.spec.resolved.team import Team, devices_in
from gpuyard.spec.team import Amount

Amounts = dict[str, int]

# Room for a Ray head or an MPI launcher, which runs in its workers' pool.
_LAUNCHER = {"cpu": 4000, "memory": 16 * 1024}


@dataclass(frozen=True)
class QueueQuota:
    """A team's share of one pool. A resource that has no limit is absent from that limit's map."""

    guaranteed: Amounts
    borrowing_limit: Amounts
    lending_limit: Amounts


def quantity(resource: str, amount: int) -> str:
    """An amount of a resource as a Kubernetes quantity."""
    if resource == "memory":
        return bytes_quantity(amount * MIB)
    return cpu_quantity(amount) if resource == "cpu" else count_quantity(amount)


def pool_total(pool: Pool) -> Amounts:
    """All the resources of a pool at its maximum size."""
    return in_proportion(pool, pool.capacity)


def in_proportion(pool: Pool, devices: Mapping[str, int]) -> Amounts:
    """`devices`, with the CPU, memory and fabric of the nodes that they would fill.

    Of several sizes, the one that has the most for each device counts, so that whatever fits a node fits the quota.
    """
    wanted = _size(pool, devices)
    shapes = [(_size(pool, pool.devices), pool.cpu_millis, pool.memory_mib)]
    if pool.mixed:
        shapes = [(size.count, size.cpu_millis, size.memory_mib) for size in pool.sizes]
    filled = [(Fraction(wanted, count) if count else Fraction(0), cpu, mib) for count, cpu, mib in shapes]
    amounts = {"cpu": max(int(n * cpu) for n, cpu, _ in filled), "memory": max(int(n * mib) for n, _, mib in filled)}
    if pool.spec.limits:
        # Kueue must not admit what Karpenter's limits leave no node for.
        limits, share = limits_of(pool.spec), Fraction(wanted, _size(pool, pool.capacity) or 1)
        for key, unit in (("cpu", 1000), ("memory", 1)):
            amounts[key] = min(amounts[key], int(limits[key] * unit * share)) if key in limits else amounts[key]
    if pool.fabric:
        nodes = max(nodes for nodes, _, _ in filled)
        # Rounded up, or a team with part of a node could not use its adapter.
        amounts |= {resource: math.ceil(nodes * count) for resource, count in pool.fabric.devices.items()}
    amounts |= devices if pool.gpu else {"cpu": devices["cpu"] * 1000}
    return dict(sorted(amounts.items()))


def _size(pool: Pool, devices: Mapping[str, int]) -> int:
    """The size of `devices` in a common unit: a slice counts as its compute slices, and any other device as 1."""
    profiles = pool.gpu.mig.values() if pool.gpu else ()
    units = {pool.resource(each.name): each.compute_slices for each in profiles if each.name in pool.spec.sharing.mig}
    return sum(count * units.get(resource, 1) for resource, count in devices.items())


def queue_quota(team: Team, pool: Pool) -> QueueQuota:
    """The team's guarantee and limits in one pool, with room for launcher pods."""
    devices = team.quota_in_service(pool.name)
    share = in_proportion(pool, devices)
    room = _launcher_room(pool) if any(devices.values()) else {}
    guaranteed = {resource: amount + room.get(resource, 0) for resource, amount in share.items()}

    borrowing: Amounts = {}
    if not team.spec.borrow:
        borrowing = dict.fromkeys(share, 0)
    elif pool.name in team.spec.borrowing_limit:
        borrowing = in_proportion(pool, limit_in(pool, team.spec.borrowing_limit[pool.name], pool.capacity))

    # The CPU and memory added for a launcher are never lent, or many teams' would add up to nodes that do not exist.
    lending = {resource: share[resource] for resource in room}
    if pool.name in team.spec.lending_limit:
        limit = limit_in(pool, team.spec.lending_limit[pool.name], devices)
        # Kueue refuses a limit above the quota, which maintenance may have lowered.
        lending = in_proportion(pool, {resource: min(count, devices[resource]) for resource, count in limit.items()})
    return QueueQuota(guaranteed, borrowing, lending)


def limit_in(pool: Pool, limit: Amount | Mapping[str, Amount], otherwise: Mapping[str, int]) -> dict[str, int]:
    """A borrowing or lending limit in devices. A profile that it leaves out is not limited."""
    devices = devices_in(pool, limit)
    named = {pool.resource(profile) for profile in limit} if isinstance(limit, Mapping) else devices
    return {resource: count if resource in named else otherwise[resource] for resource, count in devices.items()}


def _launcher_room(pool: Pool) -> Amounts:
    """The extra CPU and memory for a team's launcher pods in a GPU pool. It is at most a quarter of a node."""
    node = {"cpu": pool.cpu_millis, "memory": pool.memory_mib}
    return {resource: min(amount, node[resource] // 4) for resource, amount in _LAUNCHER.items()} if pool.gpu else {}


def unassigned(pool: Pool, teams: Iterable[Team]) -> Amounts:
    """The pool's resources that are in no team's quota. Teams may borrow them."""
    shares = [in_proportion(pool, team.quota_in_service(pool.name)) for team in teams if pool.name in team.quota]
    return {
        resource: max(total - sum(share[resource] for share in shares), 0)
        for resource, total in in_proportion(pool, pool.in_service).items()
    }


def most_usable(team: Team, pool: Pool) -> Amounts:
    """The most that the team can run in the pool at once, borrowing included, with no node in maintenance."""
    quota, total = queue_quota(replace(team, reduced={}), pool), pool_total(pool)
    return {
        resource: max(own, min(own + quota.borrowing_limit.get(resource, total[resource]), total[resource]))
        for resource, own in quota.guaranteed.items()
    }
