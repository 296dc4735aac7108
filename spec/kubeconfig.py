"""Builds kubeconfigs. They hold no token, which would expire, and no AWS profile, which differs between machines."""

from collections.abc import Mapping
from typing import Any

from gpuyard.spec.oidc import OidcClient

Login = list[str]
"""The command of a kubeconfig's exec plugin, which prints a token."""


def aws_login(cluster: str, region: str, role: str | None = None) -> Login:
    """The command that gets a token for an EKS cluster, after assuming `role` if one is given."""
    command = ["aws", "eks", "get-token", "--cluster-name", cluster, "--region", region, "--output", "json"]
    return [*command, "--role-arn", role] if role else command


def oidc_login(client: OidcClient) -> Login:
    """The command that gets a token from an OIDC provider, through the kubelogin plugin."""
    provider = [f"--oidc-issuer-url={client.issuer}", f"--oidc-client-id={client.client_id}"]
    scopes = [f"--oidc-extra-scope={each}" for each in client.all_scopes]
    return ["kubectl", "oidc-login", "get-token", *provider, *scopes]


def kubeconfig(cluster: str, server: Mapping[str, Any], login: Login, team: str | None = None) -> dict[str, Any]:
    """A kubeconfig for the cluster.

    A team's user and context are named after it, so that teams' files can be merged.
    """
    name = f"{cluster}.{team}" if team else cluster
    token = {"apiVersion": "client.authentication.k8s.io/v1beta1", "command": login[0], "args": login[1:]}
    context = {"cluster": cluster, "user": name, **({"namespace": team} if team else {})}
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": cluster, "cluster": dict(server)}],
        "users": [{"name": name, "user": {"exec": token}}],
        "contexts": [{"name": name, "context": context}],
        "current-context": name,
    }
