"""The options that scientists' commands share."""

from typing import Annotated

import typer

from gpuyard.cli.quick import CONTEXT_HELP, TEAM_HELP

Team = Annotated[
    str | None,
    typer.Option("--team", envvar="GPUYARD_TEAM", metavar="NAME", help=TEAM_HELP),
]
Context = Annotated[
    str | None,
    typer.Option(
        "--context",
        envvar="GPUYARD_CONTEXT",
        metavar="NAME",
        help=CONTEXT_HELP,
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
JobName = Annotated[str, typer.Argument(metavar="JOB", help="The name of a job, notebook or server.")]
