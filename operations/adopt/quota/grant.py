"""What a queue or a ResourceQuota gives a team in one pool, and the pools in the terms that their readers need."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from gpuyard.operations.adopt.amounts import divided
from gpuyard.operations.adopt.machines import Group
from gpuyard.spec.resolved import Pool


class Grant(NamedTuple):
    """A team's right to one resource of one pool, in devices."""

    team: str
    pool: str
    resource: str
    guaranteed: int
    ceiling: int | None
    """The most that it may use, borrowing included. None if that is not limited."""
    lent: int | None = None
    """The most of its guarantee that others may use. None if that is not limited."""


class Target(NamedTuple):
    """A pool of the new file, and its nodes."""

    pool: Pool
    group: Group


def gpu_capacity(targets: Mapping[str, Target]) -> dict[str, dict[str, int]]:
    """The number of devices of each GPU resource, by pool."""
    found: dict[str, dict[str, int]] = {}
    for name, target in targets.items():
        for resource, count in target.pool.capacity.items() if target.pool.gpu else ():
            found.setdefault(resource, {})[name] = count
    return found


def shared_out(
    teams: Collection[str], resource: str, pools: Mapping[str, int], nominal: int, ceiling: int | None, lent: int | None
) -> list[Grant]:
    """One queue's quota, divided among pools by their number of devices, and equally among its teams.

    Each team may still reach the queue's ceiling, as it could when the others were idle.
    """
    guaranteed, ceilings = divided(nominal, pools), divided(max((ceiling or 0) - nominal, 0), pools)
    lendable, grants, given = divided(min(lent or 0, nominal), pools), [], dict.fromkeys(sorted(teams), 0)
    for pool in pools:
        each, odd = divmod(guaranteed[pool], len(teams))
        # The devices that are left over go to the teams that have had fewest.
        for rank, team in enumerate(sorted(given, key=given.__getitem__)):
            given[team] += (share := each + (rank < odd))
            top = None if ceiling is None else guaranteed[pool] + ceilings[pool]
            # Teams that share a queue must go on lending to each other.
            limit = None if lent is None or len(teams) > 1 else lendable[pool]
            grants.append(Grant(team, pool, resource, share, top, limit))
    return grants
