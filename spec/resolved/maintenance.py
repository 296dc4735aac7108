"""Quota while nodes are in maintenance. Unassigned devices go first, and then every team's share in proportion."""

from collections.abc import Mapping
from dataclasses import replace

from gpuyard.spec.resolved.pool import Pool
from gpuyard.spec.resolved.team import Team


def scaled_down(shares: Mapping[str, int], available: int) -> dict[str, int]:
    """`shares`, scaled down in proportion if their sum exceeds `available`.

    The units that rounding down leaves over go to the shares with the largest remainders.
    """
    total = sum(shares.values())
    if total <= available:
        return dict(shares)
    result = {name: share * available // total for name, share in shares.items()}
    by_remainder = sorted(shares, key=lambda name: (-(shares[name] * available % total), name))
    for name in by_remainder[: available - sum(result.values())]:
        result[name] += 1
    return result


def with_maintenance(teams: Mapping[str, Team], pools: Mapping[str, Pool]) -> dict[str, Team]:
    """The teams, each with `reduced` set to what is left of its quota on the nodes that are in service."""
    reduced: dict[str, dict[str, dict[str, int]]] = {name: {} for name in teams}
    for pool in pools.values():
        for resource, available in pool.in_service.items() if pool.maintenance else ():
            shares = {name: team.quota[pool.name][resource] for name, team in teams.items() if pool.name in team.quota}
            for name, share in scaled_down(shares, available).items():
                if share != shares[name]:
                    reduced[name].setdefault(pool.name, {})[resource] = share
    return {name: replace(team, reduced=reduced[name]) for name, team in teams.items()}
