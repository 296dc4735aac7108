"""Warns a job whose GPUs are all idle, and stops it if they stay so. Where anything is in doubt, a job is not idle."""

import logging
from collections.abc import Callable

from gpuyard.agent.duties.idle.history import IdleDevices
from gpuyard.agent.duties.idle.jobs import PoolLimits, WatchedJob, watched_jobs
from gpuyard.agent.duties.idle.notices import Notices
from gpuyard.agent.gpus.activity import Source
from gpuyard.agent.view import ClusterView
from gpuyard.kube.errors import ApiError
from gpuyard.validation.records import Record

SECONDS = 10

log = logging.getLogger(__name__)


class Settings(Record):
    pools: dict[str, PoolLimits]
    source: Source


class _Watcher:
    def __init__(self, view: ClusterView, settings: Settings) -> None:
        self._view, self._pools = view, settings.pools
        self._longest = max((each.warn_seconds + each.stop_seconds for each in settings.pools.values()), default=0)
        self._devices, self._notices = IdleDevices(settings.source), Notices(view.kube)

    def step(self, now: float) -> None:
        workloads = self._view.workloads()
        jobs = watched_jobs(self._pools, workloads, self._view.pods())
        self._notices.tidy(workloads, {job.uid for job in jobs})
        if not jobs:
            return
        # A node's clock may be ahead of this one.
        earliest = max(now - self._longest, min(now, *(job.running_since for job in jobs)))
        if not self._devices.read(earliest, now):
            return
        for job in jobs:
            try:
                self._judge(job, now)
            except ApiError as error:  # one job must not hold up the others
                log.warning("idle: %s/%s: %s", job.workload["metadata"]["namespace"], job.name, error)

    def _judge(self, job: WatchedJob, now: float) -> None:
        since = self._devices.idle_since(job.pods)
        idle = 0 if since is None else now - max(since, job.running_since)
        limits, warned = job.limits, self._notices.warned_at(job.workload)
        if idle < limits.warn_seconds:
            self._notices.withdraw(job.workload)
        elif warned is None:
            self._notices.warn(job, now)
        elif now - warned >= limits.stop_seconds and idle >= limits.warn_seconds + limits.stop_seconds:
            self._notices.stop(job, now)


def start(view: ClusterView, settings: Settings) -> Callable[[float], None]:
    return _Watcher(view, settings).step
