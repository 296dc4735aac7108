"""`gpuyard validate`."""

import importlib.util
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from gpuyard.kube.client import KubeClient
    from gpuyard.spec.resolved import Cluster
    from gpuyard.validation.report import Outcome, Report

app = typer.Typer(add_completion=False)


def _say(text: str) -> None:
    typer.echo(text, err=True)


def _by_pool(kube: "KubeClient", cluster: "Cluster", nodes: list[str]) -> dict[str, list[str]]:
    from gpuyard.spec.findings import suggest
    from gpuyard.validation.pool.inventory import pools_of_nodes

    pool_of = pools_of_nodes(kube, cluster)
    by_pool: dict[str, list[str]] = {}
    for node in nodes:
        if node not in pool_of:
            problem = f"No pool of the stack file has a node called {node}. {suggest(node, pool_of)}"
            raise typer.BadParameter(problem.strip(), param_hint="--node")
        by_pool.setdefault(pool_of[node], []).append(node)
    return by_pool


def _in_cluster(cluster: "Cluster", pools: list[str], nodes: list[str]) -> "list[Outcome]":
    from gpuyard.cli.reach import access, fail
    from gpuyard.kube.client import KubeClient
    from gpuyard.kube.errors import ApiError
    from gpuyard.spec.names import VALIDATION
    from gpuyard.validation import stage
    from gpuyard.validation.plan import platform_plan, pool_plan

    kubeconfig, context = access(cluster)
    try:
        kube = KubeClient.connect(kubeconfig, context)
        if not kube.find(f"/api/v1/namespaces/{VALIDATION}"):
            fail(f"The cluster has no namespace {VALIDATION}. Run `pulumi up` first.")
        only = _by_pool(kube, cluster, nodes) if nodes else {}
    except ApiError as error:
        fail(str(error))
    plans = [pool_plan(cluster.pools[name], cluster) for name in only or pools or cluster.pools]
    outcomes = stage.run_together(plans, kubeconfig, context, _say, only)
    return outcomes if pools or nodes else [*outcomes, stage.run(platform_plan(cluster), kubeconfig, context, _say)]


def _check_usage(
    file: Path | None, local: bool, python: Path | None, reports: list[Path], pools: list[str], nodes: list[str]
) -> None:
    if not file and not local:
        raise typer.BadParameter("Give a stack file, or --local for this machine's GPUs.", param_hint="FILE")
    if python and not local:
        raise typer.BadParameter("It goes with --local.", param_hint="--python")
    if pools and local:
        raise typer.BadParameter("--local has no pools.", param_hint="--pool")
    if nodes and (local or pools):
        raise typer.BadParameter(f"It cannot be used with {'--local' if local else '--pool'}.", param_hint="--node")
    for path in reports:
        if not path.parent.is_dir():
            raise typer.BadParameter(f"There is no folder {path.parent}.", param_hint="--report")
        if file and file.exists() and path.exists() and path.samefile(file):
            raise typer.BadParameter("That is the stack file.", param_hint="--report")


def _show(result: "Report", paths: list[Path], *, as_json: bool) -> None:
    from rich.console import Console

    from gpuyard.cli.reach import fail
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
def validate(
    file: Annotated[Path | None, typer.Argument(help="A Pulumi stack file.")] = None,
    local: Annotated[bool, typer.Option("--local", help="Probe this machine's GPUs, with no cluster.")] = False,
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit 1 if a node was skipped, or no GPU was tested.")
    ] = False,
    report: Annotated[
        list[Path] | None,
        typer.Option(metavar="OUT.json", dir_okay=False, help="Write a report: JSON, or by its ending .xml or .html."),
    ] = None,
    pool: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this pool, without the platform.")
    ] = None,
    node: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this node, even if it is cordoned or in maintenance.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
    python: Annotated[Path | None, typer.Option(help="With --local, another Python that has torch.")] = None,
) -> None:
    """Run torch and NCCL jobs on the cluster's nodes, and name the faulty ones."""
    from gpuyard.cli.reach import fail
    from gpuyard.cli.stack import load_cluster
    from gpuyard.spec.findings import suggest
    from gpuyard.validation.report import combine

    pools, nodes = list(dict.fromkeys(pool or ())), list(dict.fromkeys(node or ()))
    _check_usage(file, local, python, report or [], pools, nodes)
    cluster = load_cluster(file) if file else None
    if cluster and not local:
        for name in set(pools) - cluster.pools.keys():
            raise typer.BadParameter(f"{file} has no pool {name}. {suggest(name, cluster.pools)}", param_hint="--pool")
        result = combine(_in_cluster(cluster, pools, nodes))
    else:
        from gpuyard.validation.local import run

        if not python and not importlib.util.find_spec("torch"):
            fail("--local needs torch. Install gpuyard with its `torch` extra, or name a Python that has it: --python.")
        result = combine([run(python or Path(sys.executable), cluster, _say)])
    _show(result, report or [], as_json=as_json)
    looked_at = {name for check in result.checks if check.status != "skipped" for name in check.nodes}
    if result.verdict != "failed" and (missed := [name for name in nodes if name not in looked_at]):
        fail(f"Could not test {', '.join(missed)}. Drain the node or let its jobs end, and try again.")
    raise typer.Exit(1 if result.verdict == "failed" or (strict and result.verdict == "incomplete") else 0)
