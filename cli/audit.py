"""`gpuyard audit`: lists the AWS resources that are still billed after a destroy."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gpuyard.cli.errors import operation_errors

if TYPE_CHECKING:
    from gpuyard.operations.audit.leftovers import Audit

app = typer.Typer(add_completion=False)


@app.command()
@operation_errors()
def audit(
    file: Annotated[Path, typer.Argument(help="The stack file of the cluster that was destroyed.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """List what still bills in the AWS account after a destroy. Exits 1 if anything unexpected is left."""
    from gpuyard.cli.stack import load_cluster
    from gpuyard.operations.sites.site import operations_for

    result = operations_for(load_cluster(file)).audit()
    if as_json:
        where = {"cluster": result.cluster, "account": result.account, "region": result.region}
        report = {**where, "clean": result.clean, "leftovers": result.leftovers, "notChecked": result.not_checked}
        typer.echo(json.dumps(report, indent=2))
    else:
        _print(result)
    raise typer.Exit(0 if result.clean else 1)


def _print(result: "Audit") -> None:
    where = f"{result.cluster} in account {result.account}, {result.region}"
    for each in result.leftovers:
        verdict, reason = ("kept", f" ({each['keptBecause']})") if each["keptBecause"] else ("LEFT", "")
        typer.echo(f"{verdict}  {each['kind']:<21} {each['id']}  {each['detail']}{reason}".rstrip())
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
