"""`gpuyard rehearse`: deploys and validates a stack in the sandbox."""

import os
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gpuyard.cli.sandbox import Faults, Upstream, parse_faults, sandbox_errors, starting_sandbox

if TYPE_CHECKING:
    from gpuyard.spec.resolved import Cluster

app = typer.Typer(add_completion=False)


def _writable(report: Path | None) -> Path | None:
    if report and not report.exists() and not (report.parent.is_dir() and os.access(report.parent, os.W_OK)):
        raise typer.BadParameter(f"{report.parent} is not a folder that can be written to.")
    return report


def _next_commands(again: str, stack: str, cluster: "Cluster", *, clean: bool, faulty: bool, keep: bool) -> list[str]:
    """The commands to suggest after a rehearsal. `again` is the command that repeats it."""
    from gpuyard.operations.rehearsal.sandbox import gpu_nodes

    if keep:
        return ["gpuyard sandbox exec -- kubectl get nodes,pods --all-namespaces", "gpuyard sandbox stop"]
    if faulty:
        return [again]
    if not clean:
        return [f"{again} --keep  # leaves the sandbox running, to look inside"]
    broken = [f"{again} --fault {node}=wrong-result  # validation names the node" for node in gpu_nodes(cluster)[-1:]]
    return [*broken, f"pulumi up --stack {stack}  # for real"]


@app.command()
def rehearse(
    file: Annotated[Path, typer.Argument(help="A Pulumi stack file.")],
    report: Annotated[
        Path | None,
        typer.Option(
            metavar="OUT.json",
            help="Write the validation report: as JUnit for .xml, a page for .html, or else JSON.",
            dir_okay=False,
            writable=True,
            callback=_writable,
        ),
    ] = None,
    fault: Faults = None,
    upstream: Upstream = False,
    charts: Annotated[
        bool, typer.Option("--charts", help="Also render each real chart with Helm, and dry-run its objects and pods.")
    ] = False,
    require_charts: Annotated[
        bool, typer.Option("--require-charts", help="As --charts, but fail if a chart could not be checked.")
    ] = False,
    keep: Annotated[bool, typer.Option("--keep", help="Leave the sandbox running.")] = False,
) -> None:
    """Deploy and validate the whole stack on this machine, with no credentials and at no cost."""
    from gpuyard.cli.stack import load_cluster

    if report and report.exists() and file.exists() and report.samefile(file):
        raise typer.BadParameter("That is the stack file.", param_hint="--report")
    with sandbox_errors():
        cluster = load_cluster(file)
        faults = parse_faults(fault, cluster)

        from gpuyard.cli import rehearsal
        from gpuyard.sandbox import background
        from gpuyard.sandbox.project import stack_name

        if keep:
            background.require_none()
        with starting_sandbox(cluster, faults, upstream) as sandbox:
            outcome = rehearsal.rehearse(sandbox, file, cluster, report, check_charts=charts or require_charts)
            if keep:
                background.detach(sandbox)
    if require_charts and outcome.charts_not_checked:
        typer.echo(f"\nThe rehearsal failed: could not check {', '.join(outcome.charts_not_checked)}.", err=True)
        raise typer.Exit(1)
    clean = outcome.clean
    again = shlex.join(["gpuyard", "rehearse", str(file), *(["--charts"] if charts or require_charts else [])])
    commands = _next_commands(again, stack_name(file), cluster, clean=clean, faulty=bool(faults), keep=keep)
    typer.echo("\nNext:  " + "\n       ".join(commands))
    raise typer.Exit(0 if clean else 1)
