"""Logs in to an EKS cluster, rehearses it and audits its account."""

import json
from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

from gpuyard.operations.cluster_access import ClusterAccess
from gpuyard.operations.errors import ArgumentError, OperationError
from gpuyard.operations.sites.site import SiteOperations
from gpuyard.spec.kubeconfig import Login, aws_login, kubeconfig, oidc_login
from gpuyard.spec.resolved import Cluster, Team
from gpuyard.spec.sites.eks.network import region_of
from gpuyard.spec.sites.eks.settings import EksSpec

if TYPE_CHECKING:
    from gpuyard.operations.audit.leftovers import Audit
    from gpuyard.sandbox.layout import FaultKind
    from gpuyard.sandbox.runtime import Sandbox


class EksOperations(SiteOperations):
    """Uses the user's AWS credentials. The sandbox and boto3 are slow to import, so methods import them."""

    def __init__(self, cluster: Cluster) -> None:
        super().__init__(cluster)
        assert cluster.spec.eks
        self._eks, self._region = cluster.spec.eks, region_of(cluster.spec.eks.zones[0])

    def access(self) -> ClusterAccess:
        name = self.cluster.name
        config = kubeconfig(name, eks_server(name, self._region), aws_login(name, self._region))
        return ClusterAccess(json.dumps(config), None)

    def team_kubeconfig(self, team: Team, *, role: str | None, oidc: bool, assume: bool) -> dict[str, Any]:
        login = _eks_login(self.cluster, self._eks, team, role, oidc, assume)
        return kubeconfig(self.cluster.name, eks_server(self.cluster.name, self._region), login, team.name)

    def sandbox(self, faults: "Mapping[str, FaultKind] | None", upstream: bool) -> "AbstractContextManager[Sandbox]":
        from gpuyard.operations.sites.eks.existing_resources import described_types, existing_resources_of
        from gpuyard.sandbox.runtime import start_sandbox

        existing, types = existing_resources_of(self.cluster, self._eks), described_types(self.cluster)
        return start_sandbox(faults=faults, upstream=upstream, existing=existing, instance_types=types)

    def audit(self) -> "Audit":
        from gpuyard.operations.audit import leftovers

        return leftovers.audit(self.cluster)


def eks_server(name: str, region: str) -> dict[str, str]:
    """Asks EKS for the cluster's endpoint and certificate authority, and returns them under a kubeconfig's keys."""
    import boto3
    from botocore.exceptions import BotoCoreError, ClientError

    try:
        found = boto3.Session(region_name=region).client("eks").describe_cluster(name=name).get("cluster")
    except (BotoCoreError, ClientError, ValueError) as error:
        raise OperationError(f"Could not look up the EKS cluster {name} in {region}: {error}") from error
    if not found:
        raise OperationError(
            f"Could not look up the EKS cluster {name} in {region}: the answer is not from EKS. Check your proxy."
        )
    if not found.get("endpoint"):
        raise OperationError(f"The cluster {name} has no endpoint yet: it is {found['status']}.")
    return {"server": found["endpoint"], "certificate-authority-data": found["certificateAuthority"]["data"]}


def _eks_login(cluster: Cluster, eks: EksSpec, team: Team, role: str | None, oidc: bool, assume: bool) -> Login:
    if oidc or not (team.spec.aws_roles or role):
        if not (eks.oidc and team.spec.groups):
            ways = "groups and eks.oidc" if oidc else "awsRoles, or groups and eks.oidc"
            raise OperationError(f"The team {team.name} has no such login: it needs {ways}.")
        return oidc_login(eks.oidc)
    return role_login(cluster.name, region_of(eks.zones[0]), team, role, assume)


def role_login(name: str, region: str, team: Team, role: str | None, assume: bool) -> Login:
    """The login to the EKS cluster `name` with the team's only AWS role, or with the one that `role` names."""
    roles = sorted(team.spec.aws_roles)
    chosen = [arn for arn in roles if role in (None, arn, arn.rpartition("/")[2])]
    if len(chosen) != 1:
        raise ArgumentError("role", f"Name one of {team.name}'s AWS roles: {', '.join(roles) or 'it has none'}.")
    # An IAM user or an IAM Identity Center role cannot be assumed: people sign in as them directly.
    assumable = ":role/" in chosen[0] and "/AWSReservedSSO_" not in chosen[0]
    return aws_login(name, region, chosen[0] if assume and assumable else None)
