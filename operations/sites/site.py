"""The part of the commands that each kind of site implements for itself."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import AbstractContextManager
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from gpuyard.operations.cluster_access import ClusterAccess
from gpuyard.spec.resolved import Cluster, Team

if TYPE_CHECKING:
    from gpuyard.operations.audit.leftovers import Audit
    from gpuyard.sandbox.layout import FaultKind
    from gpuyard.sandbox.runtime import Sandbox


class SiteOperations(ABC):
    """Operations on one cluster that depend on its site. `SiteProfile.operations` names each site's subclass."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster

    @abstractmethod
    def access(self) -> ClusterAccess:
        """How the user of a command logs in to the cluster, without Pulumi's state."""

    @abstractmethod
    def team_kubeconfig(self, team: Team, *, role: str | None, oidc: bool, assume: bool) -> dict[str, Any]:
        """A kubeconfig without secrets for the team's members, whose default namespace is the team's.

        `role` chooses one of the team's cloud roles, `assume` says whether the login assumes that role, and `oidc`
        logs in through OIDC even if the team has roles.
        """

    @abstractmethod
    def sandbox(self, faults: "Mapping[str, FaultKind] | None", upstream: bool) -> "AbstractContextManager[Sandbox]":
        """A sandbox that has only what the stack file says exists before the first update."""

    @abstractmethod
    def audit(self) -> "Audit":
        """What is left of the cluster in its cloud account. Raises `OperationError` if the site has no account."""


def operations_for(cluster: Cluster) -> SiteOperations:
    """The operations of the cluster's site."""
    operations: SiteOperations = resolve_name(cluster.site.operations)(cluster)
    return operations
