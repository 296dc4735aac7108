"""`gpuyard job`: prints or submits a job's manifest."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gpuyard.cli.errors import operation_errors

if TYPE_CHECKING:
    from gpuyard.operations.workloads.inputs import Workload
    from gpuyard.spec.workloads.placement import Placed

app = typer.Typer(add_completion=False)

Repeated = list[str] | None


def _pairs(option: str, texts: Repeated) -> dict[str, str]:
    if any("=" not in text for text in texts or ()):
        raise typer.BadParameter("Write it as NAME=VALUE.", param_hint=option)
    pairs = {name: value for name, _, value in (text.partition("=") for text in texts or ())}
    if len(pairs) < len(texts or ()):
        raise typer.BadParameter("A name is given twice.", param_hint=option)
    return pairs


@app.command()
@operation_errors()
def job(
    name: Annotated[str, typer.Argument(help="The job's name.")],
    team: Annotated[str, typer.Option(envvar="GPUYARD_TEAM", help="The team whose namespace and quota it uses.")],
    command: Annotated[Repeated, typer.Argument(help="What to run, after `--`.")] = None,
    stack: Annotated[Path | None, typer.Option(help="Read the team's pools from this stack file.")] = None,
    context: Annotated[
        str | None,
        typer.Option(
            envvar="GPUYARD_CONTEXT",
            help="The kubeconfig context to submit to. Without --stack, its cluster gives the team's pools.",
        ),
    ] = None,
    submit: Annotated[
        bool, typer.Option("--submit", help="Create the job in the cluster, instead of printing it.")
    ] = False,
    spec: Annotated[
        Path | None,
        typer.Option(
            exists=True,
            dir_okay=False,
            help="A YAML file with the keys of a job, server or notebook. Options override them.",
        ),
    ] = None,
    notebook: Annotated[bool, typer.Option("--notebook", help="Start JupyterLab.")] = False,
    pool: Annotated[str | None, typer.Option(help="The pool to run on.")] = None,
    image: Annotated[str | None, typer.Option(help="The container image.")] = None,
    gpus: Annotated[int | None, typer.Option(help="GPUs on each node.")] = None,
    profile: Annotated[str | None, typer.Option(help="The MIG profile, on a pool that has several.")] = None,
    nodes: Annotated[str | None, typer.Option(help="How many nodes, or MIN:MAX for an elastic job.")] = None,
    cpu: Annotated[float | None, typer.Option(help="CPUs of each pod.")] = None,
    memory: Annotated[str | None, typer.Option(help="Memory of each pod, such as 64Gi.")] = None,
    launcher: Annotated[
        str | None, typer.Option(help="What starts the processes: none, torchrun, jobset, trainer, mpi or ray.")
    ] = None,
    priority: Annotated[str | None, typer.Option(help="One of the cluster's priorities.")] = None,
    schedule: Annotated[str | None, typer.Option(help="Run the job on this cron schedule.")] = None,
    deadline_hours: Annotated[
        float | None, typer.Option(help="Stop the job after this many hours of running. By default there is no limit.")
    ] = None,
    checkpoints: Annotated[str | None, typer.Option(help="The volume that holds $CHECKPOINT_DIR.")] = None,
    file: Annotated[list[Path] | None, typer.Option(help="A text file to put in the pods' /code. Repeatable.")] = None,
    env: Annotated[Repeated, typer.Option(help="NAME=VALUE: an environment variable. Repeatable.")] = None,
    sweep: Annotated[
        Repeated, typer.Option(help="OPTION=A,B,C: run one trial for each combination of values. Repeatable.")
    ] = None,
    stage: Annotated[
        Repeated, typer.Option(help="NAME=SOURCE: copy SOURCE to /data/NAME before the job starts. Repeatable.")
    ] = None,
) -> None:
    """Print a job's manifest, or submit it. Its queue, devices, volumes and security follow from the team and pool."""
    from gpuyard.cli.workload import load_workload
    from gpuyard.operations.workloads.inputs import read_text, workload_keys

    if not context and (submit or not stack):
        needed = "--submit needs it." if submit else "Give it, or --stack."
        raise typer.BadParameter(needed, param_hint="--context")
    files = {path.name: read_text(path) for path in file or ()}
    if len(files) < len(file or ()):
        raise typer.BadParameter("Two files have the same name.", param_hint="--file")
    sent = {path: path.name for path in file or ()}
    options: dict[str, Any] = {
        "kind": "notebook" if notebook else None,
        "command": [sent.get(Path(word), word) for word in command or ()] or None,
        "nodes": dict(zip(("min", "max"), nodes.split(":", 1), strict=True)) if nodes and ":" in nodes else nodes,
        "pool": pool,
        "image": image,
        "gpus": gpus,
        "profile": profile,
        "cpu": cpu,
        "memory": memory,
        "launcher": launcher,
        "priority": priority,
        "schedule": schedule,
        "deadlineHours": deadline_hours,
        "checkpoints": checkpoints,
    }
    sweeps = {
        option: [each.strip() for each in values.split(",")] for option, values in _pairs("--sweep", sweep).items()
    }
    maps: dict[str, Any] = {
        "files": files,
        "env": _pairs("--env", env),
        "stage": _pairs("--stage", stage),
        "sweep": sweeps,
    }
    _deliver(name, load_workload(workload_keys(spec, options, maps)), team, stack, context, submit)


def _deliver(name: str, spec: "Workload", team: str, stack: Path | None, context: str | None, submit: bool) -> None:
    """Checks the workload against its team and pool, and then submits it or prints its manifests."""
    import json

    import yaml

    from gpuyard.cli.workload import load_team, show_or_exit
    from gpuyard.components.workloads.manifests import manifests
    from gpuyard.policies.workloads import workload_findings
    from gpuyard.spec.workloads.placement import Placed

    def checked_manifests(placed: Placed) -> list[dict[str, Any]]:
        show_or_exit(workload_findings(placed))
        return manifests(placed)

    if stack and not submit:
        bodies = checked_manifests(Placed(name, spec, load_team(stack, team)))
    else:
        from gpuyard.operations.cluster_access import ClusterAccess, connected
        from gpuyard.operations.workloads.submit import create_workload, team_in_cluster

        with connected(ClusterAccess(None, context)) as kube:
            placed = Placed(name, spec, load_team(stack, team) if stack else team_in_cluster(kube, team))
            bodies = checked_manifests(placed)
            if submit:
                create_workload(kube, bodies)
                typer.echo(_next_steps(placed, str(context)))
                return
    # A round trip through JSON copies the parts that manifests share, which YAML would write as aliases.
    typer.echo(yaml.safe_dump_all(json.loads(json.dumps(bodies)), sort_keys=False, allow_unicode=True), nl=False)


def _next_steps(placed: "Placed", context: str) -> str:
    """Says that the workload is submitted, when it will be stopped, and how to reach it."""
    import shlex

    from gpuyard.components.workloads.notebook import PORT
    from gpuyard.components.workloads.serving import url
    from gpuyard.spec.names import WORKLOAD_LABEL

    kubectl = shlex.join(["kubectl", "--context", context, "--namespace", placed.team.name])
    steps = {
        "job": [f"{kubectl} logs --follow --prefix --selector {WORKLOAD_LABEL}={placed.name}"],
        "server": [url(placed)],
        "notebook": [
            f"{kubectl} exec job/{placed.name} -- jupyter server list",
            f"{kubectl} port-forward job/{placed.name} {PORT}",
        ],
    }
    spec, ending = placed.spec, ""
    if spec.kind == "job" and spec.deadline_hours:
        what = "Each attempt" if placed.pool.scheduler == "volcano" else "It"
        ending = f" {what} is stopped after running for {spec.deadline_hours:g} hours."
    elif spec.kind == "notebook":
        ending = f" It stops after about {spec.idle_minutes} idle minutes."
    return "\n  ".join([f"Submitted {placed.name} to {placed.pool.name}.{ending} Once it runs:", *steps[spec.kind]])
