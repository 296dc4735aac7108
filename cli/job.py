"""`gpuyard job`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from gpuyard.spec.loading.document import Node
    from gpuyard.spec.workloads.placement import Placed

app = typer.Typer(add_completion=False)

Repeated = list[str] | None


def _pairs(option: str, texts: Repeated) -> dict[str, str]:
    if any("=" not in text for text in texts or ()):
        raise typer.BadParameter("write it as NAME=VALUE.", param_hint=option)
    pairs = {name: value for name, _, value in (text.partition("=") for text in texts or ())}
    if len(pairs) < len(texts or ()):
        raise typer.BadParameter("a name is given twice.", param_hint=option)
    return pairs


def _as_typed(node: "Node") -> Any:
    """Numbers stay text, which a key that wants a number reads, and one that wants text must not lose a digit of."""
    if isinstance(node.value, dict):
        return {name: _as_typed(item) for name, (_, item) in node.value.items()}
    if isinstance(node.value, list):
        return [_as_typed(item) for item in node.value]
    return node.typed if type(node.value) in (int, float) and node.typed != str(node.value) else node.value


def _keys_in(path: Path) -> dict[str, Any]:
    from gpuyard.cli.workload_input import fail
    from gpuyard.spec.findings import Refused
    from gpuyard.spec.loading.document import read_document

    try:
        keys = _as_typed(read_document(path.read_bytes()))
    except Refused as refused:
        fail(str(Refused(refused.findings, str(path))))
    return keys if isinstance(keys, dict) else fail(f"{path} is not a map of a workload's keys.")


@app.command()
def job(
    name: Annotated[str, typer.Argument(help="The job's name.")],
    team: Annotated[str, typer.Option(envvar="GPUYARD_TEAM", help="The team whose namespace and quota it uses.")],
    command: Annotated[Repeated, typer.Argument(help="What to run, after `--`.")] = None,
    stack: Annotated[Path | None, typer.Option(help="Learn the team's pools from this stack file.")] = None,
    context: Annotated[
        str | None,
        typer.Option(envvar="GPUYARD_CONTEXT", help="Learn them from the cluster of this kubeconfig context."),
    ] = None,
    submit: Annotated[bool, typer.Option("--submit", help="Create it in that cluster, and print no manifest.")] = False,
    spec: Annotated[
        Path | None,
        typer.Option(
            exists=True, dir_okay=False, help="A workload's keys in YAML, of any kind. Options override them."
        ),
    ] = None,
    notebook: Annotated[bool, typer.Option("--notebook", help="Start JupyterLab.")] = False,
    pool: Annotated[str | None, typer.Option(help="The pool.")] = None,
    image: Annotated[str | None, typer.Option(help="The image.")] = None,
    gpus: Annotated[int | None, typer.Option(help="GPUs on each node.")] = None,
    profile: Annotated[str | None, typer.Option(help="The MIG slice, on a pool with several.")] = None,
    nodes: Annotated[str | None, typer.Option(help="A count, or MIN:MAX for an elastic job.")] = None,
    cpu: Annotated[float | None, typer.Option(help="CPUs of each pod.")] = None,
    memory: Annotated[str | None, typer.Option(help="Memory of each pod, such as 64Gi.")] = None,
    launcher: Annotated[str | None, typer.Option(help="none, torchrun, jobset, trainer, mpi or ray.")] = None,
    priority: Annotated[str | None, typer.Option(help="One of the cluster's priorities.")] = None,
    schedule: Annotated[str | None, typer.Option(help="Run it on this cron schedule.")] = None,
    deadline_hours: Annotated[
        float | None, typer.Option(help="Stop it after running so long. By default it has no time limit.")
    ] = None,
    checkpoints: Annotated[str | None, typer.Option(help="The volume that holds $CHECKPOINT_DIR.")] = None,
    file: Annotated[list[Path] | None, typer.Option(help="A script to send along, into /code.")] = None,
    env: Annotated[Repeated, typer.Option(help="NAME=VALUE.")] = None,
    sweep: Annotated[Repeated, typer.Option(help="OPTION=A,B,C: a trial for each combination.")] = None,
    stage: Annotated[Repeated, typer.Option(help="NAME=SOURCE: copy it to /data/NAME first.")] = None,
) -> None:
    """Print a job's manifest, or submit it. Its queue, devices, volumes and security follow from the team and pool."""
    from gpuyard.cli.workload_input import parsed_workload, text_of

    if not context and (submit or not stack):
        needed = "--submit needs it." if submit else "give it, or --stack."
        raise typer.BadParameter(needed, param_hint="--context")
    files = {path.name: text_of(path) for path in file or ()}
    if len(files) < len(file or ()):
        raise typer.BadParameter("two files have the same name.", param_hint="--file")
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
    keys = (_keys_in(spec) if spec else {}) | {key: value for key, value in options.items() if value is not None}
    for key in filter(maps.get, maps):
        keys[key] = (keys[key] if isinstance(keys.get(key), dict) else {}) | maps[key]
    _deliver(name, parsed_workload(keys), team, stack, context, submit)


def _deliver(name: str, spec: Any, team: str, stack: Path | None, context: str | None, submit: bool) -> None:
    import json

    import yaml

    from gpuyard.cli.workload_input import fail, report, team_in_file
    from gpuyard.components.workloads.manifests import manifests
    from gpuyard.policies.workloads import judge_workload
    from gpuyard.spec.workloads.placement import Placed

    def judged(placed: Placed) -> list[dict[str, Any]]:
        report(judge_workload(placed))
        return manifests(placed)

    if stack and not submit:
        bodies = judged(Placed(name, spec, team_in_file(stack, team)))
    else:
        from gpuyard.kube.client import KubeClient
        from gpuyard.kube.errors import ApiError
        from gpuyard.operations.workloads import submit as cluster

        try:
            kube = KubeClient.connect(None, context)
            placed = Placed(name, spec, team_in_file(stack, team) if stack else cluster.team_in_cluster(kube, team))
            bodies = judged(placed)
            if submit:
                cluster.submit(kube, bodies)
                typer.echo(_next_steps(placed, str(context)))
                return
        except ApiError as error:
            fail(str(error))
    # Through JSON, so that parts which are shared are written out and not as aliases.
    typer.echo(yaml.safe_dump_all(json.loads(json.dumps(bodies)), sort_keys=False, allow_unicode=True), nl=False)


def _next_steps(placed: "Placed", context: str) -> str:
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
