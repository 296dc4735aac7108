"""Reads the logs of all of a job's pods: those that are stored, those on the nodes, and those still to come."""

import heapq
import queue
import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from gpuyard.agent.job_kinds import OBJECT_NAME, POD
from gpuyard.kube.client import Json
from gpuyard.kube.errors import ApiError
from gpuyard.kube.informer import Informer
from gpuyard.operations.errors import OperationError
from gpuyard.operations.jobs.finding import NoSuchJob, owns, pods_of, reread, stored_name
from gpuyard.operations.jobs.job import Job
from gpuyard.operations.jobs.log_lines import ContainerLog, Line, moment
from gpuyard.operations.jobs.pods import container_statuses, has_ended, index_of, main_container, title, title_of
from gpuyard.operations.jobs.session import TeamSession
from gpuyard.operations.jobs.team import read_team
from gpuyard.operations.jobs.why.answer import Answer
from gpuyard.operations.jobs.why.explain import explain
from gpuyard.operations.stored_logs import StoredLine, stored_lines

RECONNECT_SECONDS = 300
"""How long a follower keeps trying after its connection is lost."""
_MERGED_AT_ONCE, _LAST_LINES_SECONDS = 32, 10


class Notice(NamedTuple):
    """Something that the reader should know, and that is not a line of the job's."""

    text: str


_Found = queue.Queue[Line | Notice]


class JobLog:
    """The log of one job, or of one of its ranks."""

    def __init__(self, session: TeamSession, job: Job, rank: int | None = None) -> None:
        self._session, self.job, self._rank = session, job, rank
        self._logs: dict[tuple[str, str], ContainerLog] = {}
        self._read_to_the_end: set[tuple[str, str]] = set()
        self._pod_of_source: dict[str, str] = {}
        self._announced_pods: set[str] = set()
        self.deleted = False
        """Whether the job was deleted while it was followed."""

    def so_far(self, tail: int | None = None) -> Iterator[Line | Notice]:
        """What has been written until now, in time order. With `tail`, only each container's last lines."""
        pods = [pod for pod in pods_of(self._session, self.job) if self._is_wanted(index_of(pod))]
        if tail is None:
            yield from self._stored({pod["metadata"]["name"]: pod for pod in pods})
        started = [(pod, status) for pod in pods for status in container_statuses(pod) if _has_started(status)]
        for first in range(0, len(started), _MERGED_AT_ONCE):
            problems: list[Notice] = []
            streams = (self._on_node(*each, tail, problems) for each in started[first : first + _MERGED_AT_ONCE])
            for line in heapq.merge(*streams, key=lambda line: line.moment):
                yield from self._announced(line)
            yield from problems

    def to_come(self, tail: int | None = None) -> Iterator[Line | Notice | None]:
        """The lines after those of `so_far`, until the job ends. Gives None each second in which no pod runs."""
        found: _Found = queue.Queue(10_000)
        pods: dict[str, Json] = {}
        readers: dict[tuple[str, str], threading.Thread] = {}
        # A container that starts from now on is shown whole.
        tails = dict.fromkeys(self._logs, tail)

        def changed(pod: Json, gone: bool) -> None:
            name = pod["metadata"]["name"]
            if gone or not owns(self.job, pod) or not self._is_wanted(index_of(pod)):
                pods.pop(name, None)
                return
            pods[name] = pod
            for key in ((name, each["name"]) for each in container_statuses(pod) if _has_started(each)):
                if key not in self._read_to_the_end and not (key in readers and readers[key].is_alive()):
                    readers[key] = threading.Thread(
                        target=self._follow, args=(key, pods, found, tails.get(key)), daemon=True
                    )
                    readers[key].start()

        path, selector = POD.path(self._session.team), self.job.pod_selector()
        informer = Informer(self._session.kube, path, changed, lambda pod: pod, **selector)
        checked, ended, lost = 0.0, None, None
        while True:
            with suppress(queue.Empty):
                item = found.get(timeout=0.2)
                yield from self._announced(item) if isinstance(item, Line) else [item]
            reading = any(each.is_alive() for each in list(readers.values()))
            if ended and found.empty() and (not reading or time.monotonic() - ended > _LAST_LINES_SECONDS):
                return
            if ended or time.monotonic() - checked < 1:
                continue
            checked = time.monotonic()
            try:
                if self._has_ended() and informer.listed.is_set():
                    # The watch may not have shown the last pods yet.
                    for pod in pods_of(self._session, self.job):
                        changed(pod, False)
                    ended = checked
                elif not reading:
                    yield None
                lost = None
            except ApiError as error:
                if 400 <= error.status < 500 or (lost and checked - lost > RECONNECT_SECONDS):
                    raise OperationError(
                        f"Stopped following {self.job.name}, which is not affected: {error}"
                    ) from error
                if not lost:
                    yield Notice(f"Lost the connection, and will go on where it broke off. {error}")
                lost = lost or checked

    def why(self) -> Answer | None:
        """Why the job is in the state in which it was last seen. None if the cluster cannot be asked now."""
        with suppress(ApiError, NoSuchJob):
            return explain(self._session, read_team(self._session), self.job)
        return None

    def _has_ended(self) -> bool:
        latest = reread(self._session, self.job)
        self.job, self.deleted = latest or self.job, latest is None
        return self.deleted or self.job.outcome is not None

    def _is_wanted(self, index: str | None) -> bool:
        return self._rank is None or str(self._rank) == (index or "0")

    def _log(self, pod: str, container: str) -> ContainerLog:
        return self._logs.setdefault((pod, container), ContainerLog(self._session, pod, container))

    def _source(self, pod: Json, container: str) -> str:
        return title_of(self.job, pod) + ("" if container == main_container(pod) else f" {container}")

    def _announced(self, line: Line) -> Iterator[Line | Notice]:
        if self._pod_of_source.setdefault(line.source, line.pod) != line.pod and line.pod not in self._announced_pods:
            self._announced_pods.add(line.pod)
            yield Notice(f"{line.source} has started again, in the pod {line.pod}.")
        yield line

    def _stored(self, pods: dict[str, Json]) -> Iterator[Line | Notice]:
        name, is_run = stored_name(self.job), stored_name(self.job) != self.job.name
        try:
            for each in stored_lines(self._session.kube, self._session.team, name, self.job.created) or ():
                # The runs of a CronJob are stored together.
                if self._is_wanted(each.rank) and (not is_run or each.pod.startswith(f"{self.job.name}-")):
                    source = self._source(pods[each.pod], each.container) if each.pod in pods else None
                    line = _from_store(self.job, each)
                    self._log(each.pod, each.container).mark(line.moment)
                    yield from self._announced(line._replace(source=source or line.source))
        except OperationError as error:
            yield Notice(f"{error} Only the lines of pods that still exist follow.")

    def _on_node(self, pod: Json, status: Json, tail: int | None, problems: list[Notice]) -> Iterator[Line]:
        name, container = pod["metadata"]["name"], status["name"]
        log, source = self._log(name, container), self._source(pod, container)
        try:
            if status["restartCount"] and "running" in status["state"]:
                with suppress(ApiError):  # the node has removed that container
                    yield from log.read(source, follow=False, previous=True, tail=tail)
            yield from log.read(source, follow=False, tail=tail)
        except ApiError as error:
            if not error.status:
                raise
            problems.append(Notice(f"The node of {source} cannot give its log: {error}"))
        if _is_over(pod, status):
            self._read_to_the_end.add((name, container))

    def _follow(self, key: tuple[str, str], pods: dict[str, Json], found: _Found, tail: int | None) -> None:
        """Reads one container until its pod is gone, or it has ended for good."""
        failures = 0
        while pod := pods.get(key[0]):
            source = self._source(pod, key[1])
            over = any(_is_over(pod, each) for each in container_statuses(pod) if each["name"] == key[1])
            try:
                for line in self._log(*key).read(source, follow=True, tail=tail):
                    found.put(line)
                failures = 0
            except ApiError as error:
                over, failures = over and bool(error.status), failures + 1
                # One failure is usual while a container is being removed.
                if error.status and failures == 3:
                    found.put(Notice(f"The node of {source} cannot give its log: {error}"))
            if over:
                self._read_to_the_end.add(key)
                return
            time.sleep(min(0.5 * (1 + failures), 5))


def log_of_deleted_job(session: TeamSession, name: str, rank: int | None, tail: int | None) -> Iterable[Line]:
    """The stored lines of all the jobs that have had this name. With `tail`, only so many of the last."""
    stored = stored_lines(session.kube, session.team, name) if OBJECT_NAME.fullmatch(name) else None
    lines = (_from_store(None, each) for each in stored or () if rank is None or str(rank) == (each.rank or "0"))
    return lines if tail is None else deque(lines, tail)


def _from_store(job: Job | None, stored: StoredLine) -> Line:
    """A stored line, whose pod may be gone."""
    container = "" if stored.container in ("main", "node") else f" {stored.container}"
    return Line(moment(stored.time), title(job, stored.pod, stored.rank) + container, stored.pod, stored.text)


def _has_started(status: Json) -> bool:
    return "waiting" not in status["state"] or "terminated" in status.get("lastState", {})


def _is_over(pod: Json, status: Json) -> bool:
    """Whether the container has ended, and will not be restarted."""
    ended = status["state"].get("terminated")
    is_step = any(each["name"] == status["name"] for each in pod["spec"].get("initContainers", []))
    return has_ended(pod) or bool(
        ended and (pod["spec"]["restartPolicy"] == "Never" or (is_step and not ended["exitCode"]))
    )
