"""Finds the jobs that could be idle: those in a pool with `idleGpus` whose pods are all running."""

from collections import defaultdict
from datetime import datetime
from typing import NamedTuple

from gpuyard.agent import job_kinds
from gpuyard.agent.duties.idle.history import PodOnNode
from gpuyard.agent.gpus.devices import held, key_of, workload_key
from gpuyard.kube.client import Json
from gpuyard.kube.conditions import is_true
from gpuyard.spec.names import SERVER_LABEL
from gpuyard.validation.records import Record

STOPPABLE = (job_kinds.JOB, job_kinds.JOB_SET, job_kinds.TRAIN_JOB, job_kinds.RAY_JOB)
"""The kinds that run to an end, and that Kueue can suspend."""


class PoolLimits(Record):
    """One pool's `idleGpus`."""

    resources: list[str]
    warn_seconds: float
    stop_seconds: float
    warn_text: str
    """`warn_seconds` as a stack file would have it. `total_text` is the same for both times together."""
    total_text: str


class WatchedJob(NamedTuple):
    workload: Json
    limits: PoolLimits
    pods: dict[PodOnNode, float]
    """The number of devices that each pod holds, without the pods that hold none."""
    running_since: float
    """When the last of its containers started."""

    @property
    def uid(self) -> str:
        return str(self.workload["metadata"]["uid"])

    @property
    def name(self) -> str:
        return str(self.workload["metadata"]["ownerReferences"][0]["name"])


def watched_jobs(pools: dict[str, PoolLimits], workloads: list[Json], pods: list[Json]) -> list[WatchedJob]:
    pods_of = defaultdict(list)
    for pod in pods:
        pods_of[workload_key(pod)].append(pod)
    jobs = []
    for workload in workloads:
        # A LocalQueue has its pool's name.
        limits, own = pools.get(workload["spec"].get("queueName")), pods_of.get(key_of(workload), [])
        if not (limits and _is_admitted_job(workload) and own and all(map(_is_running, own))):
            continue
        if any(SERVER_LABEL in pod["metadata"].get("labels", {}) for pod in own):
            continue
        counts = {(*key_of(pod), pod["spec"]["nodeName"]): held(pod, workload, limits.resources) for pod in own}
        devices = {pod: sum(amounts.values()) for pod, amounts in counts.items() if amounts}
        states = [each["state"] for pod in own for each in pod["status"]["containerStatuses"]]
        starts = [state["running"]["startedAt"] for state in states if "running" in state]
        if devices:
            jobs.append(WatchedJob(workload, limits, devices, datetime.fromisoformat(max(starts)).timestamp()))
    return jobs


def _is_admitted_job(workload: Json) -> bool:
    owners = workload["metadata"].get("ownerReferences", [])
    runs = workload["spec"].get("active", True) and is_true(workload, "Admitted") and not is_true(workload, "Evicted")
    return bool(runs and len(owners) == 1 and job_kinds.kind_of(owners[0]) in STOPPABLE)


def _is_running(pod: Json) -> bool:
    """False while the pod waits for a node or an image, stages data, restarts a container, or is being stopped."""
    states = [each["state"] for each in pod["status"].get("containerStatuses", [])]
    steady = any("running" in each for each in states) and not any("waiting" in each for each in states)
    return steady and pod["status"]["phase"] == "Running" and "deletionTimestamp" not in pod["metadata"]
