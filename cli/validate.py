"""`gpuyard validate`: tests the GPUs of a running cluster, or of this machine."""

import importlib.util
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gpuyard.cli.errors import fail, operation_errors

if TYPE_CHECKING:
    from gpuyard.validation.report import Report

app = typer.Typer(add_completion=False)


def _say(text: str) -> None:
    typer.echo(text, err=True)


def _check_usage(
    file: Path | None, local: bool, python: Path | None, reports: list[Path], pools: list[str], nodes: list[str]
) -> None:
    if not file and not local:
        raise typer.BadParameter("Give a stack file, or --local for this machine's GPUs.", param_hint="FILE")
    if python and not local:
        raise typer.BadParameter("It can be used only with --local.", param_hint="--python")
    if pools and local:
        raise typer.BadParameter("It cannot be used with --local.", param_hint="--pool")
    if nodes and (local or pools):
        raise typer.BadParameter(f"It cannot be used with {'--local' if local else '--pool'}.", param_hint="--node")
    for path in reports:
        if not path.parent.is_dir():
            raise typer.BadParameter(f"There is no folder {path.parent}.", param_hint="--report")
        if file and file.exists() and path.exists() and path.samefile(file):
            raise typer.BadParameter("That is the stack file.", param_hint="--report")


def _show(result: "Report", paths: list[Path], *, as_json: bool) -> None:
    from rich.console import Console

    from gpuyard.validation.output import files, terminal

    if as_json:
        typer.echo(files.as_json(result), nl=False)
    else:
        Console().print(terminal.table(result))
    for path in paths:
        try:
            files.write(result, path)
        except OSError as error:
            fail(f"Could not write {path}: {error.strerror}.")
    if result.logs:
        place = paths[0] if paths else "the report, under `logs`" if as_json else files.write_logs(result)
        _say(f"The logs of the failed probes are in {place}.")


@app.command()
@operation_errors()
def validate(
    file: Annotated[Path | None, typer.Argument(help="A Pulumi stack file.")] = None,
    local: Annotated[bool, typer.Option("--local", help="Probe this machine's GPUs, with no cluster.")] = False,
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit 1 if a node was skipped, or no GPU was tested.")
    ] = False,
    report: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="OUT.json", dir_okay=False, help="Write a report: JUnit for .xml, a page for .html, or else JSON."
        ),
    ] = None,
    pool: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Test only this pool, and skip the platform's checks.")
    ] = None,
    node: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Test only this node, even if it is cordoned or in maintenance."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
    python: Annotated[
        Path | None, typer.Option(help="With --local, run the probes with this Python, which has torch.")
    ] = None,
) -> None:
    """Run torch and NCCL jobs on the cluster's nodes, and name the faulty ones."""
    from gpuyard.cli.stack import load_cluster
    from gpuyard.spec.findings import suggest
    from gpuyard.validation.report import combine

    pools, nodes = list(dict.fromkeys(pool or ())), list(dict.fromkeys(node or ()))
    _check_usage(file, local, python, report or [], pools, nodes)
    cluster = load_cluster(file) if file else None
    if cluster and not local:
        from gpuyard.operations.validate import validate_cluster

        for name in set(pools) - cluster.pools.keys():
            raise typer.BadParameter(f"{file} has no pool {name}. {suggest(name, cluster.pools)}", param_hint="--pool")
        result = combine(validate_cluster(cluster, pools, nodes, _say))
    else:
        from gpuyard.validation.local import run

        if not python and not importlib.util.find_spec("torch"):
            fail("--local needs torch. Install gpuyard with its `torch` extra, or name a Python that has it: --python.")
        result = combine([run(python or Path(sys.executable), cluster, _say)])
    _show(result, report or [], as_json=as_json)
    tested = {name for check in result.checks if check.status != "skipped" for name in check.nodes}
    if result.verdict != "failed" and (missed := [name for name in nodes if name not in tested]):
        fail(f"Could not test {', '.join(missed)}. Drain the node or let its jobs end, and try again.")
    raise typer.Exit(1 if result.verdict == "failed" or (strict and result.verdict == "incomplete") else 0)
