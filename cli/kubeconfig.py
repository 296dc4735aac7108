"""`gpuyard kubeconfig`."""

from pathlib import Path
from typing import Annotated, Any

import typer
import yaml

from gpuyard.cli.reach import eks_server, fail
from gpuyard.cli.stack import load_cluster
from gpuyard.kube.kubeconfig import kubeconfig_paths, kubeconfig_problem
from gpuyard.spec.findings import suggest
from gpuyard.spec.kubeconfig import Login, aws_login, kubeconfig, oidc_login
from gpuyard.spec.resolved import Cluster, Team
from gpuyard.spec.sites.eks.network import region_of
from gpuyard.spec.sites.eks.settings import EksSpec

app = typer.Typer(add_completion=False)

_TRUST = ("server", "certificate-authority-data", "tls-server-name")


def _eks_login(cluster: Cluster, eks: EksSpec, team: Team, role: str | None, oidc: bool, assume: bool) -> Login:
    roles = sorted(team.spec.aws_roles)
    if oidc or not (roles or role):
        if not (eks.oidc and team.spec.groups):
            ways = "groups and eks.oidc" if oidc else "awsRoles, or groups and eks.oidc"
            fail(f"Nobody can log in to {team.name} this way: it needs {ways}.")
        return oidc_login(eks.oidc)
    chosen = [arn for arn in roles if role in (None, arn, arn.rpartition("/")[2])]
    if len(chosen) != 1:
        raise typer.BadParameter(
            f"Name one of {team.name}'s: {', '.join(roles) or 'it has none'}.", param_hint="--role"
        )
    # Neither a user nor a role of IAM Identity Center can be assumed: one signs in as them.
    assumable = ":role/" in chosen[0] and "/AWSReservedSSO_" not in chosen[0]
    return aws_login(cluster.name, region_of(eks.zones[0]), chosen[0] if assume and assumable else None)


def _existing_server(context: str) -> dict[str, Any]:
    """Only where the server is, and how to know it. The context's own credentials are never read."""
    from base64 import b64encode

    from kubernetes.config import ConfigException, kube_config

    if problem := kubeconfig_problem():
        fail(problem)
    paths = kubeconfig_paths()
    try:
        if not (merged := kube_config.KubeConfigMerger(paths).config):
            fail(f"There is no kubeconfig at {paths}. Set KUBECONFIG to the one with the context {context}.")
        entry = merged["clusters"].get_with_name(merged["contexts"].get_with_name(context)["context"]["cluster"])
        server = dict(entry["cluster"].value)
        if authority := server.get("certificate-authority"):
            text = Path(entry.path).parent.joinpath(authority).read_bytes()
            server.setdefault("certificate-authority-data", b64encode(text).decode())
    except (AttributeError, ConfigException, OSError, TypeError, ValueError, yaml.YAMLError) as error:
        fail(f"Could not read the context {context} from {paths}: {error}")
    return {key: server[key] for key in _TRUST if key in server}


@app.command("kubeconfig")
def print_kubeconfig(
    file: Annotated[Path, typer.Argument(help="A Pulumi stack file.")],
    team: Annotated[str, typer.Option(metavar="NAME", help="The team whose namespace it opens.")],
    role: Annotated[
        str | None, typer.Option(metavar="NAME", help="The name or ARN of one of the team's `awsRoles`.")
    ] = None,
    assume: Annotated[bool, typer.Option(help="--no-assume is for people whose AWS profile is that role.")] = True,
    oidc: Annotated[bool, typer.Option("--oidc", help="Use `eks.oidc`, though the team has AWS roles.")] = False,
) -> None:
    """Print a kubeconfig for a team's people. It holds no secret: each of them logs in as themselves."""
    if role and oidc:
        raise typer.BadParameter("An OIDC login takes no AWS role.", param_hint="--role")
    cluster = load_cluster(file)
    if team not in cluster.teams:
        raise typer.BadParameter(f"{file} has no team {team}. {suggest(team, cluster.teams)}", param_hint="--team")
    if eks := cluster.spec.eks:
        login = _eks_login(cluster, eks, cluster.teams[team], role, oidc, assume)
        server = eks_server(cluster.name, region_of(eks.zones[0]))
    elif role:
        raise typer.BadParameter("AWS roles log in only to EKS.", param_hint="--role")
    elif (existing := cluster.spec.existing) and existing.oidc and cluster.teams[team].spec.groups:
        login, server = oidc_login(existing.oidc), _existing_server(existing.context)
    else:
        fail(f"A kubeconfig without secrets needs teams.{team}.groups, and existing.oidc: {{issuer, clientId}}.")
    typer.echo(yaml.safe_dump(kubeconfig(cluster.name, server, login, team), sort_keys=False), nl=False)
