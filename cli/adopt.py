"""`gpuyard adopt`: prints a stack file for a cluster that is running."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from gpuyard.cli.errors import operation_errors

app = typer.Typer(add_completion=False)


@app.command()
@operation_errors()
def adopt(
    context: Annotated[
        str, typer.Option(metavar="NAME", help="The kubeconfig's context. The current one is never used.")
    ],
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="The cluster's name. By default, from the context's.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the file and its lists as JSON.")] = False,
) -> None:
    """Read a running cluster, change nothing, and print a stack file for it."""
    from gpuyard.operations.adopt.stack import adopt as read
    from gpuyard.spec.findings import errors

    result = read(context, name)
    if as_json:
        document = {
            "file": result.text,
            "cluster": result.cluster,
            "notExpressed": [asdict(gap) for gap in result.gaps],
            "findings": [asdict(finding) for finding in result.findings],
        }
        typer.echo(json.dumps(document, indent=2))
    else:
        typer.echo(result.text, nl=False)
        pools, teams = (len(result.cluster.get(key, ())) for key in ("pools", "teams"))
        summary = f"Pools: {pools}. Teams: {teams}. Not expressed: {len(result.gaps)}"
        typer.echo(f"{summary}{', listed at the end of the file' if result.gaps else ''}.", err=True)
        for finding in result.findings:
            typer.echo(finding.text(), err=True)
    raise typer.Exit(1 if errors(result.findings) else 0)
