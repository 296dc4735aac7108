"""A team with its quota counted in devices."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction

from gpuyard.spec.resolved.pool import Pool
from gpuyard.spec.team import Amount, TeamSpec


@dataclass(frozen=True)
class Team:
    """A team, with its pools looked up and its quota turned into numbers of devices."""

    name: str
    spec: TeamSpec
    protect: bool
    pools: dict[str, Pool]
    """The pools that the team's quota names."""
    quota: dict[str, dict[str, int]]
    """Guaranteed devices, by pool and resource, as declared. Rules check these, so that maintenance causes no error."""
    reduced: dict[str, dict[str, int]] = field(default_factory=dict)
    """The entries of `quota` that are lower for now, because nodes are in maintenance."""

    def quota_in_service(self, pool: str) -> dict[str, int]:
        """The team's guaranteed devices in a pool, allowing for nodes in maintenance."""
        return self.quota[pool] | self.reduced.get(pool, {})

    def group(self, role: str) -> str:
        """The Kubernetes group that holds `role` in this team. Access entries put AWS roles into it."""
        return f"gpuyard:{self.name}:{role}"


def devices_in(pool: Pool, quota: Amount | Mapping[str, Amount]) -> dict[str, int]:
    """`quota` as a number of each of the pool's resources. A profile that it leaves out gets none."""
    if isinstance(quota, Mapping):
        amounts = {pool.resource(profile): amount for profile, amount in quota.items()}
    else:
        amounts = dict.fromkeys(pool.capacity, quota)
    return {resource: _count(amounts.get(resource, 0), total) for resource, total in pool.capacity.items()}


def _count(amount: Amount, total: int) -> int:
    return amount if isinstance(amount, int) else int(Fraction(amount.removesuffix("%")) * total / 100)


def resolve_team(name: str, spec: TeamSpec, pools: Mapping[str, Pool], protect: bool = True) -> Team:
    """The team that `spec` declares. `protect` is the cluster's setting, which the team's own overrides."""
    named = {pool: pools[pool] for pool in sorted(spec.quota) if pool in pools}
    return Team(
        name=name,
        spec=spec,
        # An adopted namespace is never deleted, so there is nothing to protect.
        protect=not spec.adopt and (protect if spec.protect is None else spec.protect),
        pools=named,
        quota={pool.name: devices_in(pool, spec.quota[pool.name]) for pool in named.values()},
    )
