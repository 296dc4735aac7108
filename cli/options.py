"""The options that scientists' commands share."""

from typing import Annotated

import typer

Team = Annotated[
    str | None,
    typer.Option("--team", envvar="GPUYARD_TEAM", metavar="NAME", help="The team. By default, your kubeconfig's."),
]
Context = Annotated[
    str | None,
    typer.Option(
        "--context",
        envvar="GPUYARD_CONTEXT",
        metavar="NAME",
        help="The kubeconfig context. By default, the one that `gpuyard kubeconfig` printed.",
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
JobName = Annotated[str, typer.Argument(metavar="JOB", help="The name of a job, notebook or server.")]
