"""`gpuyard kubeconfig`: prints a kubeconfig for the cluster."""

from pathlib import Path
from typing import Annotated

import typer
import yaml

from gpuyard.cli.errors import operation_errors
from gpuyard.cli.stack import load_cluster
from gpuyard.operations.sites.site import operations_for
from gpuyard.spec.findings import suggest

app = typer.Typer(add_completion=False)


@app.command("kubeconfig")
@operation_errors()
def print_kubeconfig(
    file: Annotated[Path, typer.Argument(help="A Pulumi stack file.")],
    team: Annotated[
        str, typer.Option(metavar="NAME", help="The team. Its namespace becomes the kubeconfig's default.")
    ],
    role: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Log in with this one of the team's `awsRoles`: a name or an ARN."),
    ] = None,
    assume: Annotated[
        bool, typer.Option(help="Assume the AWS role. Use --no-assume if the AWS profile already is that role.")
    ] = True,
    oidc: Annotated[
        bool, typer.Option("--oidc", help="Log in through `eks.oidc`, even if the team has AWS roles.")
    ] = False,
) -> None:
    """Print a kubeconfig for a team's members. It holds no secret: each member logs in as themselves."""
    if role and oidc:
        raise typer.BadParameter("An OIDC login takes no AWS role.", param_hint="--role")
    cluster = load_cluster(file)
    if team not in cluster.teams:
        raise typer.BadParameter(f"{file} has no team {team}. {suggest(team, cluster.teams)}", param_hint="--team")
    config = operations_for(cluster).team_kubeconfig(cluster.teams[team], role=role, oidc=oidc, assume=assume)
    typer.echo(yaml.safe_dump(config, sort_keys=False), nl=False)
