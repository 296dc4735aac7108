"""Runs the GPU probes on this machine, with no cluster."""

import os
import socket
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import replace
from importlib.resources import as_file, files
from pathlib import Path

from gpuyard.spec.accelerators.products import is_model
from gpuyard.spec.catalog.cards import CardSpec
from gpuyard.spec.cluster import ClusterSpec
from gpuyard.spec.resolved import Cluster, resolve
from gpuyard.spec.validation import ValidationSpec
from gpuyard.validation.evaluation import PoolEvaluator
from gpuyard.validation.jobs.logs import shortened
from gpuyard.validation.jobs.results import EndedProbe, GpuMeasurements, GpuResult
from gpuyard.validation.plan import PoolPlan
from gpuyard.validation.planning import pool_plan
from gpuyard.validation.pool.attribution import attribute_failures
from gpuyard.validation.pool.collectives import CollectivesJob
from gpuyard.validation.pool.gpus import evaluate_gpus, identify
from gpuyard.validation.report import Log, Outcome

_GRACE_SECONDS = 120


def run(python: Path, cluster: Cluster | None, say: Callable[[str], None]) -> Outcome:
    """Validates this machine's GPUs with `python`, which must have torch.

    `cluster` may override the deadline, and the floors if one of its pools has the GPU model that is found.
    """
    node = socket.gethostname()
    deadline = (cluster.spec.validation if cluster else ValidationSpec()).deadline_seconds
    say(f"Validating {node}: testing each GPU, for at most {deadline} s")
    name, end = "gpu", probe(python, node, deadline, "gpu.py")
    evaluator = PoolEvaluator(_plan(end, cluster), simulated=False)
    outcome = Outcome(checks=evaluate_gpus(evaluator, {node: [end]}))
    if not outcome.failed and evaluator.plan.division == "whole":
        say(f"Validating {node}: testing collectives, for at most {deadline} s")
        name = "node-collectives"
        sizes = (f"--gpus={evaluator.plan.gpus_per_node}", f"--bytes={evaluator.plan.floors.message_bytes}")
        end = probe(python, node, deadline, "collectives.py", "--nodes=1", "--node-rank=0", *sizes)
        outcome.checks += CollectivesJob(evaluator, "node", [end]).checks()
    outcome.checks, outcome.faulty_nodes = attribute_failures(outcome.checks, whole_pool=False)
    if outcome.failed and end.log:
        outcome.logs = [Log(pool=evaluator.plan.name, node=node, probe=name, text=end.log)]
    return outcome


def probe(python: Path, node: str, deadline: float, script: str, *arguments: str) -> EndedProbe:
    """Runs one script of `probes/` as a child process, and waits for its result."""
    with as_file(files("gpuyard.validation.probes") / script) as path, tempfile.TemporaryDirectory() as folder:
        result, log = Path(folder, "result"), Path(folder, "log")
        settings = {"GPUYARD_RESULT_FILE": str(result), "NCCL_SOCKET_IFNAME": "lo", "GLOO_SOCKET_IFNAME": "lo"}
        command = [str(python), "-B", str(path), f"--deadline={deadline}", *arguments]
        try:
            with log.open("wb") as output:
                code = subprocess.call(
                    command, env=os.environ | settings, stdout=output, stderr=output, timeout=deadline + _GRACE_SECONDS
                )
        except (OSError, subprocess.TimeoutExpired) as error:
            return EndedProbe(node, problem=f"the probe could not be run: {error}")
        printed = shortened(log.read_text(errors="replace"))
        if code:
            last = printed.strip().rpartition("\n")[2]
            return EndedProbe(node, problem=f"the probe ended with code {code}: {last}", log=printed)
        return EndedProbe(node, result.read_text(encoding="ascii") if result.exists() else "", log=printed)


def _plan(end: EndedProbe, cluster: Cluster | None) -> PoolPlan:
    """The plan of a one-node pool that has as many GPUs as the probe found, of the first one's model."""
    result = end.read(GpuResult)
    found = [] if isinstance(result, str) else result.gpus
    gpu = next((each for each in found if isinstance(each, GpuMeasurements)), None)
    model, count = identify(gpu) if gpu else None, max(len(found), 1)
    card: str | CardSpec | None = model.name if model else None
    for each in (pool.spec.hardware for pool in cluster.gpu_pools) if cluster else ():
        if each and gpu and isinstance(each.gpu, CardSpec) and is_model(each.gpu.gpu_model, gpu.name, gpu.mib):
            card, model = each.gpu, each.gpu_model
    hardware = {"gpu": card, "gpus": count, "cpu": 1, "memory": "1Gi"}
    alike = [pool.name for pool in cluster.gpu_pools if pool.gpu == model and pool.whole_gpus] if cluster else []
    own = cluster.spec.validation.floors.get(alike[0]) if cluster and alike else None
    spec = {
        "name": "local",
        "pools": {"local": {"hardware": hardware, "nodes": 1}},
        "validation": {"floors": {"local": own}},
    }
    machine = resolve(ClusterSpec.model_validate(spec))
    plan = pool_plan(machine.pools["local"], machine)
    return replace(plan, division="slices") if gpu and " MIG " in gpu.name else plan
