"""`gpuyard render`: prints the resources that a stack file declares."""

import json
from pathlib import Path
from typing import Annotated

import typer

from gpuyard.cli.stack import load_cluster

app = typer.Typer(add_completion=False)

_KEYS = ("id", "type", "name", "parent", "inputs", "dependsOn", "protect", "ignoreChanges")


@app.command()
def render(file: Annotated[Path, typer.Argument(help="A Pulumi stack file.")]) -> None:
    """Print every resource as JSON, with no engine, credentials or network."""
    cluster = load_cluster(file)

    from gpuyard.operations.render import render
    from gpuyard.stacks import AiCluster

    resources = render(lambda: AiCluster(cluster.name, cluster), stack_name=file.stem.removeprefix("Pulumi."))
    shown = [{key: value for key, value in each.items() if key in _KEYS} for each in resources]
    typer.echo(json.dumps({"resources": shown}, indent=2))
