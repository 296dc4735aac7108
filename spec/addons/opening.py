"""How an operator or a service gets the room that it needs in teams' namespaces, and no more."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from gpuyard.spec.team import PeerSpec


class Kinds(NamedTuple):
    group: str
    resources: Sequence[str]
    """Plural and in lower case, as RBAC names them."""


@dataclass(frozen=True)
class Opening:
    """Give the same openings to `Tenancy` and to each `Tenant`."""

    read: Sequence[Kinds] = ()
    """Every role reads these."""
    write: Mapping[str, Sequence[Kinds]] = field(default_factory=dict)
    """By role, `scientist` or `engineer`: what it also writes. An engineer may do all that a scientist may."""

    ingress: Sequence[PeerSpec] = ()
    egress: Sequence[PeerSpec] = ()
    teams: Collection[str] | None = None
    """The teams that get `ingress` and `egress`; by default all."""

    queued: Sequence[Kinds] = ()
    """Kinds that Kueue suspends until it admits them. Each must name a pool, and only a controller may resume it."""
    controllers: Sequence[str] = ()
    """Service accounts, as `NAMESPACE:NAME`, that are believed when they pass on Kueue's marks of admission.

    Name one only if every kind from which it makes Jobs or pods is in `queued`: it copies labels that a team wrote.
    """
    pod_owners: Sequence[str] = ()
    """Kinds besides Job for which one of `controllers` makes admitted pods, such as RayCluster."""
    scheduled: str | None = None
    """For a scheduler with queues of its own: CEL on `variables.pod`, giving the pool that holds it to quota, or ''."""

    def reaches(self, team: str) -> bool:
        return self.teams is None or team in self.teams
