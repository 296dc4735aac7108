"""Adds up what teams are granted, fits it into the pools, and writes each team's quota keys."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from gpuyard.kube.client import Json
from gpuyard.operations.adopt.amounts import divided, requested
from gpuyard.operations.adopt.notes import Notes
from gpuyard.operations.adopt.quota.grant import Grant, Target, gpu_capacity
from gpuyard.operations.adopt.quota.kueue import KueueQuota
from gpuyard.operations.adopt.quota.volcano import volcano_grants
from gpuyard.operations.adopt.reading import Snapshot
from gpuyard.operations.adopt.teams import hard_limits
from gpuyard.spec.resolved import Pool

Shares = dict[str, Grant]
"""A team's grants in one pool, by resource."""


def quota_by_team(
    snapshot: Snapshot, teams: Mapping[str, Json], targets: Mapping[str, Target], notes: Notes
) -> dict[str, Json]:
    """Each team's `quota`, limits and weight. Kueue's queues come first, then Volcano's, then ResourceQuotas."""
    kueue = KueueQuota(snapshot, teams, targets, notes)
    grants = list(kueue.grants)
    for more in (volcano_grants(snapshot, teams, targets, notes), _from_resource_quotas(snapshot, teams, targets)):
        settled = {grant.team for grant in grants}
        grants += [grant for grant in more if grant.team not in settled]
    named = {(grant.team, grant.pool) for grant in grants}
    grants += [grant for grant in _from_use(snapshot, teams, targets) if (grant.team, grant.pool) not in named]

    shares: dict[str, dict[str, Shares]] = {team: defaultdict(dict) for team in teams}
    for grant in _fitted(_summed(grants), targets, notes):
        shares[grant.team][grant.pool][grant.resource] = grant
    keys = {team: _keys(shares[team], targets) for team in teams}
    for team in teams:
        if keys[team] and (weight := kueue.weight(team)) != 1:
            keys[team]["weight"] = int(weight) if weight == int(weight) else weight
    kueue.note_double_promises({pool for each in keys.values() for pool in each.get("quota", ())}, snapshot.context)
    return keys


def _from_resource_quotas(snapshot: Snapshot, teams: Iterable[str], targets: Mapping[str, Target]) -> Iterator[Grant]:
    """A ResourceQuota is a cap on all pools together. It stays in place, so each pool's ceiling can be the whole."""
    quotas, capacity = snapshot.by_namespace("resourcequotas"), gpu_capacity(targets)
    for team in teams:
        hard = hard_limits(quotas[team])
        for resource, pools in capacity.items():
            if (key := f"requests.{resource}") in hard:
                parts = divided(int(hard[key]), pools)
                yield from (Grant(team, pool, resource, parts[pool], int(hard[key])) for pool in pools)


def _from_use(snapshot: Snapshot, teams: Collection[str], targets: Mapping[str, Target]) -> Iterator[Grant]:
    """A team that uses a pool's GPUs outside any queue is guaranteed none, and may go on borrowing them."""
    for name, (pool, group) in targets.items():
        pods = [pod for node in group.names for pod in snapshot.pods_by_node[node]] if pool.gpu else []
        users = {pod["metadata"]["namespace"] for pod in pods if any(requested(pod, each) for each in pool.devices)}
        yield from (
            Grant(team, name, each, 0, None) for team in sorted(users) if team in teams for each in pool.devices
        )


def _summed(grants: Iterable[Grant]) -> list[Grant]:
    found: dict[tuple[str, str, str], Grant] = {}
    for new in grants:
        old = found.get(new[:3], Grant(*new[:3], 0, 0, 0))
        unlimited = old.lent is None or new.lent is None
        lent = sum(each.guaranteed if each.lent is None else each.lent for each in (old, new))
        guaranteed = old.guaranteed + new.guaranteed
        ceiling = None if old.ceiling is None or new.ceiling is None else old.ceiling + new.ceiling
        found[new[:3]] = Grant(*new[:3], guaranteed, ceiling, None if unlimited and lent == guaranteed else lent)
    return list(found.values())


def _fitted(grants: list[Grant], targets: Mapping[str, Target], notes: Notes) -> Iterator[Grant]:
    """`grants`, with guarantees lowered in proportion where they add up to more than a pool has."""
    rivals = defaultdict(list)
    for grant in grants:
        rivals[grant.pool, grant.resource].append(grant)
    for (pool, resource), group in rivals.items():
        wanted, capacity = {each.team: each.guaranteed for each in group}, targets[pool].pool.capacity[resource]
        if (total := sum(wanted.values())) > capacity:
            message = f"Teams are promised {total} {resource}, and it has {capacity}, so each gets less in proportion."
            notes.gap("quota", [f"pools.{pool}"], message, "They can borrow up to what they had.")
            wanted = divided(capacity, wanted)
        yield from (each._replace(guaranteed=wanted[each.team]) for each in group)


def _keys(shares: Mapping[str, Shares], targets: Mapping[str, Target]) -> Json:
    quota, borrowing, lending, borrows = {}, {}, {}, False
    for name, grants in sorted(shares.items()):
        pool = targets[name].pool
        # The team may not use a size of slice that no grant names.
        full = {each: grants.get(each, Grant("", name, each, 0, 0)) for each in pool.capacity}
        if all(each.ceiling == 0 for each in full.values()):
            continue
        most = {
            key: min(pool.capacity[key], pool.capacity[key] if each.ceiling is None else each.ceiling)
            for key, each in full.items()
        }
        room = {key: max(most[key] - each.guaranteed, 0) for key, each in full.items()}
        lent = {
            key: min(each.guaranteed, each.guaranteed if each.lent is None else each.lent) for key, each in full.items()
        }
        own = {key: each.guaranteed for key, each in full.items()}
        quota[name] = _written(pool, own)
        if most != pool.capacity:
            borrowing[name] = _written(pool, room)
        if lent != own:
            lending[name] = _written(pool, lent)
        borrows |= any(room.values()) or any(each.ceiling is None for each in full.values())
    keys = {"quota": quota, **({"borrowingLimit": borrowing} if borrows else {}), "lendingLimit": lending}
    return {key: value for key, value in keys.items() if value} | ({"borrow": False} if quota and not borrows else {})


def _written(pool: Pool, devices: Mapping[str, int]) -> int | dict[str, int]:
    profiles = pool.spec.sharing.mig
    return {each: devices[pool.resource(each)] for each in profiles} if len(profiles) > 1 else sum(devices.values())
