"""Works out a script's pool, nodes and tasks, and what each node needs, from its directives and the user's options."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from gpuyard.operations.slurm import values
from gpuyard.operations.slurm.directives import Directives
from gpuyard.operations.slurm.pod.options import count, gpu_count, gres_gpus
from gpuyard.operations.workloads.choice import pools_text
from gpuyard.spec.workloads.team_info import PoolInfo, TeamInfo

_GPU_DIRECTIVES = ("gres", "gpus-per-node", "gpus", "gpus-per-task")
_WHOLE_NODE = 0.9
"""The part of a node that a script gets when it asks for all of it. DaemonSets need the rest."""


@dataclass
class Asked:
    """The counts that the directives give. 0 is one that they do not."""

    nodes: int
    tasks: int
    tasks_per_node: int
    tasks_per_gpu: int
    cpus_per_task: int
    cpus_per_gpu: int
    gpus: int
    gpus_per_node: int
    gpus_per_task: int
    model: str
    exclusive: bool

    @property
    def wants_gpus(self) -> bool:
        return bool(self.gpus or self.gpus_per_node or self.gpus_per_task or (self.tasks and self.tasks_per_gpu))


def asked(script: Directives) -> Asked:
    least, most = script.read("nodes", values.node_range) or (0, 0)
    if least != most:
        script.report("nodes", "warning", f"The job gets {least} nodes, the least that it accepts.", "Or give --nodes.")
    gres, others = gres_gpus(script.text("gres") or "none")
    if others:
        script.report("gres", "warning", f"{', '.join(others)} is ignored: of generic resources, pools have only GPUs.")
    found = {name: script.read(name, gpu_count) or ("", 0) for name in _GPU_DIRECTIVES[1:]}
    found["gres"] = (gres and script.read("gres", lambda _: gpu_count(gres))) or ("", 0)
    if len({found[name][1] for name in ("gres", "gpus-per-node")} - {0}) > 1:
        script.report("gres", "error", "--gres and --gpus-per-node ask for different numbers of GPUs.", "Remove one.")
    counts = ("ntasks", "ntasks-per-node", "ntasks-per-gpu", "cpus-per-task", "cpus-per-gpu")
    tasks, per_node, per_gpu, cpus_per_task, cpus_per_gpu = (script.read(name, count) or 0 for name in counts)
    return Asked(
        *(least, tasks, per_node, per_gpu, cpus_per_task, cpus_per_gpu),
        gpus=found["gpus"][1],
        gpus_per_node=found["gres"][1] or found["gpus-per-node"][1],
        gpus_per_task=found["gpus-per-task"][1],
        model=next((model for model, _ in found.values() if model), ""),
        exclusive="exclusive" in script and not script.text("exclusive"),
    )


def _gpu_directive(script: Directives) -> str:
    return next((name for name in _GPU_DIRECTIVES if name in script), "")


def _has_model(pool: PoolInfo, model: str) -> bool:
    """Sites name models as they like, such as `a100_80gb` or `tesla_v100`."""
    words = set(re.split(r"[^a-z0-9]+", model.lower()))
    return bool(_profile(pool, model)) or any(
        word in words for word in (pool.gpu or "").lower().split() if re.fullmatch(r"[a-z]+\d+[a-z]*", word)
    )


def _profile(pool: PoolInfo, model: str) -> str | None:
    return next((each.profile for each in pool.devices if each.profile and model.lower().endswith(each.profile)), None)


def choose_pool(script: Directives, wanted: Asked, team: TeamInfo, options: Mapping[str, Any]) -> PoolInfo | None:
    """The pool of the user's option, or else of the partition, or else the only one that suits the script."""
    partitions = [each for each in script.text("partition").lower().split(",") if each]
    named = [str(options["pool"])] if "pool" in options else partitions
    pool = next((team.pools[name] for name in named if name in team.pools), None)
    if not pool and "pool" not in options:
        suitable = list(team.pools.values())
        if wanted.wants_gpus or "gpus" in options:
            suitable = [each for each in suitable if each.gpu]
            suitable = [each for each in suitable if _has_model(each, wanted.model)] or suitable
            suitable = [each for each in suitable if not each.divided or _profile(each, wanted.model)] or suitable
        pool = suitable[0] if len(suitable) == 1 else None
        if pool and partitions:
            message = f"The team has no pool {partitions[0]}. The job runs in {pool.name}, the only one that suits it."
            script.report("partition", "warning", message)
    if not pool:
        message = f"The team has no pool {named[0]}." if named else "The script names no partition."
        script.report("" if "pool" in options else "partition", "error", f"{message} Give --pool.", pools_text(team))
    elif wanted.wants_gpus and not pool.gpu:
        script.report(_gpu_directive(script), "error", f"The pool {pool.name} has no GPUs.", pools_text(team))
    elif wanted.model and wanted.wants_gpus and not _has_model(pool, wanted.model):
        message = f"The script asks for {wanted.model}, and the pool {pool.name} has {pool.gpu}."
        if "pool" in options:
            script.report(_gpu_directive(script), "warning", message)
        else:
            script.report(_gpu_directive(script), "error", message, f"To run there anyway, give --pool {pool.name}.")
    return pool


def resource_keys(
    script: Directives, wanted: Asked, pool: PoolInfo, options: Mapping[str, Any]
) -> tuple[dict[str, Any], int]:
    """The job's keys for its nodes and what each has, and the number of its tasks."""
    profile = options.get("profile") or _profile(pool, wanted.model)
    whole = next((each.per_node for each in pool.devices if profile in (None, each.profile)), 0)
    nodes = int(options.get("nodes") or wanted.nodes or _nodes_needed(wanted, pool, whole))
    tasks = wanted.tasks or wanted.tasks_per_node * nodes
    if wanted.tasks_per_node and tasks > wanted.tasks_per_node * nodes:
        script.report("ntasks", "error", f"{tasks} tasks do not fit {nodes} nodes with {wanted.tasks_per_node} each.")
    if 0 < tasks < nodes:
        script.report("ntasks", "error", f"With {tasks} tasks, some of the {nodes} nodes would idle.", "Ask for fewer.")
    if not tasks and wanted.gpus_per_task:
        tasks = (wanted.gpus or wanted.gpus_per_node * nodes) // wanted.gpus_per_task
    gpus = int(options.get("gpus") or _gpus_per_node(script, wanted, nodes, tasks or nodes))
    if whole and "gpus" not in options and wanted.exclusive and not pool.divided:
        if 0 < gpus < whole:
            message = f"The job gets the {gpus} GPUs that it asks for on each node, and other jobs may use the rest."
            script.report("exclusive", "warning", message, f"For whole nodes, give --gpus {whole}.")
        gpus = gpus or whole
    elif whole and not gpus:
        gpus = whole if nodes > 1 and not pool.divided else 1
        message = f"The script asks for no GPU, and gets {gpus} on each node, since every job in {pool.name} has some."
        script.report("partition", "warning", message, "Ask with --gpus, or name a pool without GPUs.")
    tasks = tasks or wanted.tasks_per_gpu * gpus * nodes or nodes
    per_node = math.ceil(tasks / nodes)
    if per_node * wanted.gpus_per_task > gpus > 0:
        message = f"{per_node} tasks on a node need {per_node * wanted.gpus_per_task} GPUs, and it has {gpus}."
        script.report("gpus-per-task", "error", message)
    cpus = max(per_node * wanted.cpus_per_task, gpus * wanted.cpus_per_gpu, script.read("mincpus", count) or 0)
    # Slurm's default of one CPU for each task would starve a GPU, so a GPU job keeps its share of the node.
    if not cpus and not gpus:
        cpus = int(_node_for(pool, per_node, 0)[0] * _WHOLE_NODE / 1000) if wanted.exclusive else per_node
    memory = _memory(script, pool, math.ceil(float(options.get("cpu") or cpus or per_node)), gpus)
    keys = {"pool": pool.name, "nodes": nodes, "gpus": gpus, "profile": profile, "cpu": cpus, "memory": memory}
    return {key: value for key, value in keys.items() if value}, tasks


def _node_for(pool: PoolInfo, cpus: int, gpus: int) -> tuple[int, int]:
    """The millicores and MiB of the pool's smallest node that has that many CPUs and GPUs."""
    holding = [size for size in pool.sizes or () if size.cpu_millis >= cpus * 1000 and size.gpus >= gpus]
    return min(((size.cpu_millis, size.memory_mib) for size in holding), default=(pool.cpu_millis, pool.memory_mib))


def _nodes_needed(wanted: Asked, pool: PoolInfo, whole: int) -> int:
    """The fewest nodes that hold what the script asks for, and that its GPUs can be divided among evenly."""
    if wanted.tasks and wanted.tasks_per_node:
        return math.ceil(wanted.tasks / wanted.tasks_per_node)
    gpus = wanted.gpus or wanted.tasks * wanted.gpus_per_task
    gpus = gpus or (math.ceil(wanted.tasks / wanted.tasks_per_gpu) if wanted.tasks_per_gpu else 0)
    largest = max((size.cpu_millis for size in pool.sizes or ()), default=pool.cpu_millis)
    tasks_fit = max(largest // 1000 // (wanted.cpus_per_task or 1), 1)
    least = max(math.ceil(gpus / (wanted.gpus_per_node or whole or gpus or 1)), math.ceil(wanted.tasks / tasks_fit), 1)
    return next((nodes for nodes in range(least, min(gpus, pool.max_nodes) + 1) if gpus % nodes == 0), least)


def _gpus_per_node(script: Directives, wanted: Asked, nodes: int, tasks: int) -> int:
    if wanted.gpus_per_node:
        if wanted.gpus and wanted.gpus != wanted.gpus_per_node * nodes:
            script.report(
                "gpus", "error", f"{nodes} nodes with {wanted.gpus_per_node} GPUs each are not {wanted.gpus}."
            )
        return wanted.gpus_per_node
    if wanted.gpus % nodes:
        message = f"Every node of a job has the same number of GPUs, and {nodes} nodes cannot share {wanted.gpus}."
        script.report("gpus", "error", message, "Use --gpus-per-node.")
    per_node = math.ceil(tasks / nodes)
    shared = math.ceil(per_node / wanted.tasks_per_gpu) if wanted.tasks_per_gpu and wanted.tasks else 0
    return math.ceil(wanted.gpus / nodes) or per_node * wanted.gpus_per_task or shared


def _memory(script: Directives, pool: PoolInfo, cpus: int, gpus: int) -> str | None:
    times = {"mem": 1, "mem-per-cpu": cpus, "mem-per-gpu": gpus}
    given = {name: size for name in times if (size := script.read(name, values.mebibytes)) is not None}
    if len(given) > 1:
        script.report([*given][-1], "error", f"--{' and --'.join(given)} exclude each other.", "Keep one.")
    for name, size in given.items():
        if not times[name]:
            script.report(name, "error", "The job has no GPUs.", "Use --mem.")
        return f"{size * times[name] or int(_node_for(pool, cpus, gpus)[1] * _WHOLE_NODE)}Mi"
    return None
