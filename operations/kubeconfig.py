"""The kubeconfig that a team's members log in with."""

from base64 import b64encode
from pathlib import Path
from typing import Any

import yaml

from gpuyard.kube.kubeconfig import kubeconfig_paths, kubeconfig_problem
from gpuyard.operations.cluster_access import eks_server
from gpuyard.operations.errors import ArgumentError, OperationError
from gpuyard.spec.kubeconfig import Login, aws_login, kubeconfig, oidc_login
from gpuyard.spec.resolved import Cluster, Team
from gpuyard.spec.sites.eks.network import region_of
from gpuyard.spec.sites.eks.settings import EksSpec

_SERVER_KEYS = ("server", "certificate-authority-data", "tls-server-name")


def team_kubeconfig(cluster: Cluster, team: Team, *, role: str | None, oidc: bool, assume: bool) -> dict[str, Any]:
    """A kubeconfig without secrets, whose default namespace is the team's.

    On EKS, `role` chooses one of the team's AWS roles, `assume` says whether the login assumes that role, and `oidc`
    logs in through OIDC even if the team has roles.
    """
    if eks := cluster.spec.eks:
        login = _eks_login(cluster, eks, team, role, oidc, assume)
        server = eks_server(cluster.name, region_of(eks.zones[0]))
    elif role:
        raise ArgumentError("role", "AWS roles log in only to EKS.")
    elif (existing := cluster.spec.existing) and existing.oidc and team.spec.groups:
        login, server = oidc_login(existing.oidc), _existing_server(existing.context)
    else:
        raise OperationError(
            f"A kubeconfig without secrets needs teams.{team.name}.groups, and existing.oidc: {{issuer, clientId}}."
        )
    return kubeconfig(cluster.name, server, login, team.name)


def _eks_login(cluster: Cluster, eks: EksSpec, team: Team, role: str | None, oidc: bool, assume: bool) -> Login:
    roles = sorted(team.spec.aws_roles)
    if oidc or not (roles or role):
        if not (eks.oidc and team.spec.groups):
            ways = "groups and eks.oidc" if oidc else "awsRoles, or groups and eks.oidc"
            raise OperationError(f"The team {team.name} has no such login: it needs {ways}.")
        return oidc_login(eks.oidc)
    chosen = [arn for arn in roles if role in (None, arn, arn.rpartition("/")[2])]
    if len(chosen) != 1:
        raise ArgumentError("role", f"Name one of {team.name}'s AWS roles: {', '.join(roles) or 'it has none'}.")
    # An IAM user or an IAM Identity Center role cannot be assumed: people sign in as them directly.
    assumable = ":role/" in chosen[0] and "/AWSReservedSSO_" not in chosen[0]
    return aws_login(cluster.name, region_of(eks.zones[0]), chosen[0] if assume and assumable else None)


def _existing_server(context: str) -> dict[str, str]:
    """The address and certificate authority of the context's API server, without the context's credentials."""
    from kubernetes.config import ConfigException, kube_config

    if problem := kubeconfig_problem():
        raise OperationError(problem)
    paths = kubeconfig_paths()
    try:
        if not (merged := kube_config.KubeConfigMerger(paths).config):
            raise OperationError(
                f"There is no kubeconfig at {paths}. Set KUBECONFIG to the one with the context {context}."
            )
        entry = merged["clusters"].get_with_name(merged["contexts"].get_with_name(context)["context"]["cluster"])
        server = dict(entry["cluster"].value)
        if authority := server.get("certificate-authority"):
            text = Path(entry.path).parent.joinpath(authority).read_bytes()
            server.setdefault("certificate-authority-data", b64encode(text).decode())
    except (AttributeError, ConfigException, OSError, TypeError, ValueError, yaml.YAMLError) as error:
        raise OperationError(f"Could not read the context {context} from {paths}: {error}") from error
    return {key: server[key] for key in _SERVER_KEYS if key in server}
