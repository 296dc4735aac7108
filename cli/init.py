"""`gpuyard init`: writes a new Pulumi project."""

from pathlib import Path
from typing import Annotated

import typer

from gpuyard.cli.errors import operation_errors

app = typer.Typer(add_completion=False)


@app.command()
@operation_errors()
def init(folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write the project.")]) -> None:
    """Write a new Pulumi project that imports gpuyard, with a dev stack and GitHub workflows."""
    from gpuyard.operations.new_project import write_project

    files = write_project(folder)
    stack = folder / "Pulumi.dev.yaml"
    typer.echo(f"Wrote {len(files)} files. Edit {stack}, then:\n  gpuyard check {stack}\n  gpuyard rehearse {stack}")
