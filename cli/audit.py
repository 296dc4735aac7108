"""`gpuyard audit`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

if TYPE_CHECKING:
    from gpuyard.operations.audit import Audit

app = typer.Typer(add_completion=False)


@app.command()
def audit(
    file: Annotated[Path, typer.Argument(help="The stack file of the cluster that was destroyed.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """List what still bills in the AWS account after a destroy. Exits 1 if anything unexpected is left."""
    import boto3
    from botocore.exceptions import BotoCoreError, ClientError
    from botocore.parsers import ResponseParserError

    from gpuyard.cli.stack import load_cluster
    from gpuyard.operations import audit as auditing

    cluster = load_cluster(file)
    if not cluster.spec.eks:
        _fail(f"{file} declares an existing cluster, which has nothing in AWS to audit.")
    try:
        session = boto3.Session(region_name=cluster.region)
        if not session.region_name:
            _fail(f"{file} has no aws:region, and neither has the environment. Set one.")
        # A clean audit of the wrong account would mislead, so the account is always named.
        account = session.client("sts").get_caller_identity()["Account"]
    except (BotoCoreError, ClientError, ResponseParserError, ValueError) as error:
        _fail(f"Cannot reach AWS: {error}. Set AWS_PROFILE, or other credentials, to the cluster's account.")

    result = auditing.audit(cluster, session.client)
    where = {"cluster": cluster.name, "account": account, "region": session.region_name}
    if as_json:
        leftovers = [
            {"kind": each.kind, "id": each.id, "detail": each.detail, "keptBecause": each.kept_because}
            for each in result.leftovers
        ]
        report = {**where, "clean": result.clean, "leftovers": leftovers, "notChecked": result.not_checked}
        typer.echo(json.dumps(report, indent=2))
    else:
        _print(result, "{cluster} in account {account}, {region}".format(**where))
    raise typer.Exit(0 if result.clean else 1)


def _print(result: "Audit", where: str) -> None:
    for each in result.leftovers:
        verdict, reason = ("kept", f" ({each.kept_because})") if each.kept_because else ("LEFT", "")
        typer.echo(f"{verdict}  {each.kind:<21} {each.id}  {each.detail}{reason}".rstrip())
    for kind, reason in result.not_checked.items():
        typer.echo(f"not checked: {kind}: {reason}")
    if result.unexpected:
        typer.echo(
            f"{where}: the resources marked LEFT should be gone ({len(result.unexpected)}). Nothing was deleted."
        )
    elif result.not_checked:
        typer.echo(f"{where}: nothing unexpected was found, but not everything could be listed.")
    else:
        typer.echo(f"{where}: nothing unexpected is left.")


def _fail(message: str) -> NoReturn:
    typer.echo(message, err=True)
    raise typer.Exit(1)
