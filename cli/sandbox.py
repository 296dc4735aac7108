"""`gpuyard sandbox`, and what `gpuyard rehearse` shares with it."""

import importlib.util
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast, get_args

import typer

from gpuyard.sandbox.errors import SandboxError

if TYPE_CHECKING:
    from gpuyard.sandbox.background import BackgroundSandbox
    from gpuyard.sandbox.layout import FaultKind
    from gpuyard.sandbox.runtime import Sandbox
    from gpuyard.spec.resolved import Cluster

app = typer.Typer(add_completion=False, no_args_is_help=True, help="Run the sandbox by hand, for pulumi and kubectl.")

EXTRA = ("cryptography", "filelock", "grpc_reflection", "moto", "msgpack", "platformdirs", "psutil", "rattler")

Faults = Annotated[
    list[str] | None,
    typer.Option(
        "--fault", metavar="NODE=KIND", help="Break a node: missing-gpu, wrong-result, slow-link, hang or crash."
    ),
]
Upstream = Annotated[
    bool, typer.Option("--upstream", help="Use the real Kueue, Kubernetes provider and current Pulumi. Needs Go.")
]


@contextmanager
def clear_errors() -> Iterator[None]:
    try:
        if missing := [module for module in EXTRA if not importlib.util.find_spec(module)]:
            raise SandboxError(
                f"The sandbox needs gpuyard's `sandbox` extra ({', '.join(missing)} not found). "
                "In gpuyard's checkout, run: pip install '.[sandbox]'"
            )
        yield
    except SandboxError as error:
        typer.echo(error, err=True)
        raise typer.Exit(1) from None
    except KeyboardInterrupt:
        typer.echo("Interrupted. Nothing is left running.", err=True)
        raise typer.Exit(130) from None


def gpu_nodes(cluster: "Cluster") -> list[str]:
    """The GPU nodes that the sandbox will have and validation will check."""
    nodes: list[str] = []
    for pool in cluster.gpu_pools:
        if not pool.idle_reason(datetime.now(UTC)):
            count = pool.min_nodes or min(2 if pool.fabric else 1, pool.max_nodes)
            nodes += pool.spec.nodes.names or [f"{pool.name}-{index}" for index in range(count)]
    return nodes


def parse_faults(faults: list[str] | None, cluster: "Cluster | None") -> dict[str, "FaultKind"]:
    from gpuyard.sandbox.layout import FaultKind

    parsed: dict[str, FaultKind] = {}
    for fault in faults or ():
        node, _, kind = fault.partition("=")
        if kind not in get_args(FaultKind):
            problem = f"{fault!r} is not NODE=KIND with one of these kinds: {', '.join(get_args(FaultKind))}."
        elif not cluster:
            problem = "A fault needs FILE, which says what nodes there are."
        elif node not in gpu_nodes(cluster):
            problem = f"There is no GPU node {node!r}. The sandbox has: {', '.join(gpu_nodes(cluster)) or 'none'}."
        elif parsed.setdefault(node, cast(FaultKind, kind)) != kind:
            problem = f"{node} can have only one fault."
        else:
            continue
        raise typer.BadParameter(problem, param_hint="--fault")
    return parsed


@contextmanager
def sandbox_for(
    cluster: "Cluster | None", faults: dict[str, "FaultKind"] | None = None, upstream: bool = False
) -> Iterator["Sandbox"]:
    """A sandbox that holds what the stack file takes to exist already."""
    with _start(cluster, faults, upstream) as sandbox:
        if cluster and (existing := cluster.spec.existing):
            # `installed` loads Pulumi's SDK, which most existing clusters need not wait for.
            if cluster.spec.monitoring.enabled and cluster.spec.monitoring.existing:
                from gpuyard.operations.rehearsal.installed_operators import add_prometheus_operator

                add_prometheus_operator(sandbox, cluster.spec.monitoring.namespace)
            if existing.installed:
                from gpuyard.operations.rehearsal.installed_operators import install

                install(sandbox, cluster, existing)
        yield sandbox


def _start(
    cluster: "Cluster | None", faults: dict[str, "FaultKind"] | None, upstream: bool
) -> AbstractContextManager["Sandbox"]:
    """Of the stack file, the sandbox is told only what exists already: in the account, or as a cluster's hardware."""
    from gpuyard.operations.rehearsal.existing_resources import existing_resources_of
    from gpuyard.sandbox.layout import Machine
    from gpuyard.sandbox.runtime import start_sandbox

    typer.echo("Starting the sandbox", err=True)
    if not cluster or not cluster.spec.existing:
        existing = existing_resources_of(cluster, cluster.spec.eks) if cluster and cluster.spec.eks else None
        return start_sandbox(faults=faults, upstream=upstream, existing=existing)
    machines = [
        Machine(
            name=node,
            cpu=hardware.cpu,
            memory_mib=hardware.memory // 2**20,
            gpu=hardware.gpu,
            gpus=hardware.gpus,
            rdma_interfaces=list(pool.spec.fabric.interfaces) if pool.spec.fabric else [],
        )
        for pool in cluster.pools.values()
        if (hardware := pool.spec.hardware)
        for node in pool.spec.nodes.names
    ]
    context = cluster.spec.existing.context
    return start_sandbox(aws=False, machines=machines, faults=faults, upstream=upstream, context=context)


def _running() -> "BackgroundSandbox":
    from gpuyard.sandbox import background

    if not (sandbox := background.find()):
        raise SandboxError("No sandbox is running. Start one with `gpuyard sandbox start`.")
    return sandbox


@app.command()
def start(
    file: Annotated[
        Path | None, typer.Argument(help="A stack file. Its stack is created, and an existing cluster gets its nodes.")
    ] = None,
    fault: Faults = None,
    upstream: Upstream = False,
) -> None:
    """Start an empty sandbox and leave it running."""
    from gpuyard.cli.stack import load_cluster

    cluster = load_cluster(file) if file else None
    faults = parse_faults(fault, cluster)
    with clear_errors():
        from gpuyard.sandbox import background
        from gpuyard.sandbox.project import Project

        background.require_none()
        with sandbox_for(cluster, faults, upstream) as sandbox:
            if file:
                Project(sandbox.layout, file.parent).create_stack(file, sandbox.processes)
            background.detach(sandbox)
    typer.echo(f"The sandbox is running. Next: gpuyard sandbox exec -- pulumi up{'' if file else ' --stack NAME'}")


@app.command()
def status() -> None:
    """Say which of the sandbox's parts are running. Exits 1 unless all are."""
    with clear_errors():
        sandbox = _running()
    layout = sandbox.layout
    lines = {name: f"running, pid {each.pid}" if each.running else "DEAD" for name, each in sandbox.services.items()}
    lines |= {"API server": layout.api_server, **({"AWS": layout.aws_endpoint} if layout.aws else {})}
    lines |= {"kubeconfig": str(layout.kubeconfig), "logs": str(layout.folder / "logs")}
    for name, value in lines.items():
        typer.echo(f"{name:<25}{value}")
    if "DEAD" in lines.values():
        raise typer.Exit(1)


@app.command()
def stop() -> None:
    """Stop the sandbox and remove everything in it."""
    with clear_errors():
        from gpuyard.sandbox import background

        if sandbox := background.find():
            sandbox.stop()
    typer.echo("The sandbox is stopped." if sandbox else "No sandbox is running.")


@app.command("exec", context_settings={"allow_interspersed_args": False})
def execute(command: Annotated[list[str], typer.Argument(help="After `--`: pulumi, kubectl or anything.")]) -> None:
    """Run a command against the sandbox, with none of your credentials. `pulumi` gets a copy of the project."""
    with clear_errors():
        from gpuyard.sandbox.environment import environment

        try:
            os.execvpe(command[0], command, environment(_running().layout))
        except OSError as error:
            raise SandboxError(f"Could not run {command[0]}: {error.strerror}.") from error
