"""Runs probes as Jobs, watches them to their end, and deletes them."""

import itertools
import secrets
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from gpuyard.kube.client import Json, KubeClient
from gpuyard.kube.errors import ApiError
from gpuyard.spec.names import VALIDATION
from gpuyard.validation.jobs.logs import MOST_LOGS, read_log
from gpuyard.validation.jobs.manifests import JOB_LABEL, VALIDATION_LABEL, Manifests, Probe
from gpuyard.validation.jobs.pod_state import PodState, pod_state
from gpuyard.validation.jobs.results import EndedProbe
from gpuyard.validation.plan import PLATFORM, Settings
from gpuyard.validation.report import Log

Say = Callable[[str], None]

JOBS = "/apis/batch/v1/namespaces/{}/jobs"
_PODS = "/api/v1/namespaces/{}/pods"
_CONFIG_MAPS = "/api/v1/namespaces/{}/configmaps"
_SERVICES = f"/api/v1/namespaces/{VALIDATION}/services"
_CLAIM_TEMPLATES = f"/apis/resource.k8s.io/v1/namespaces/{VALIDATION}/resourceclaimtemplates"
_REMINDER_SECONDS = 20


class Timeouts(NamedTuple):
    """In seconds."""

    devices: float
    """For nodes and their devices."""
    start: float
    """For a container to start, which includes pulling its image."""
    patience: float
    """For what ought to take a moment."""
    deadline: float
    poll: float

    @classmethod
    def of(cls, settings: Settings, simulated: bool) -> Self:
        wait, deadline = settings.wait_seconds, settings.deadline_seconds
        if simulated:
            return cls(min(wait, 25), 120, 30, min(deadline, 30), 0.3)
        return cls(wait, max(wait, 120), min(max(wait, 20), 120), deadline, 2)


@dataclass
class Running:
    name: str
    probe: Probe
    pod: Json | None = None
    state: PodState = field(default=PodState("without a pod"))
    since: float = field(default_factory=time.monotonic)
    ended: EndedProbe | None = None

    @property
    def node(self) -> str:
        return str(self.probe.node or (self.pod or {}).get("spec", {}).get("nodeName", ""))

    def end(self, problem: str | None, *, unplaced: bool = False, abandoned: bool = False) -> None:
        """Without a problem, the pod has finished."""
        path = None
        if self.pod and self.node and self.state.phase in ("running", "finished", "failed"):
            path = f"{_PODS.format(self.probe.namespace)}/{self.pod['metadata']['name']}"
        output = "" if problem else self.state.detail
        self.ended = EndedProbe(self.node, output, problem, unplaced, abandoned, path)


class Runner:
    """A context manager. It begins by deleting what a killed run of the same part left behind."""

    def __init__(
        self, kube: KubeClient, settings: Settings, part: str, pace: Timeouts, say: Say, teams: Iterable[str] = ()
    ):
        self.kube, self.pace, self._say = kube, pace, say
        self.manifests = Manifests(settings, part, f"probe-{secrets.token_hex(3)}", pace.deadline)
        self._ours = f"{VALIDATION_LABEL}={part}"
        self._namespaces = [VALIDATION, *sorted(set(teams))]
        self._made: set[str] = set()
        self._serial = itertools.count()
        self._pool = None if part == PLATFORM else part
        self.logs: list[Log] = []

    def __enter__(self) -> Self:
        self._delete([JOBS.format(namespace) for namespace in self._namespaces])
        self._delete([_SERVICES, _CLAIM_TEMPLATES, *(_CONFIG_MAPS.format(each) for each in self._namespaces)])
        return self

    def __exit__(self, *error: object) -> None:
        with suppress(ApiError):  # the Jobs expire by themselves, and the first error says more
            self.stop_jobs()
            self._delete(self._made)

    def name(self) -> str:
        return f"{self.manifests.run}-{next(self._serial)}"

    def create(self, collection: str, body: Json) -> None:
        self._made.add(collection)
        self.kube.request("POST", collection, body)

    def offer_claims(self, gpus: int) -> None:
        self.create(_CLAIM_TEMPLATES, self.manifests.claim_template(gpus))

    @contextmanager
    def run(self, groups: Sequence[Sequence[Probe]]) -> Iterator[list[list[EndedProbe]]]:
        """All groups at once. The probes of one group are the ranks of one job. The pods last as long as the block."""
        yield self.finish([self.start(group) for group in groups])
        self.stop_jobs()

    def keep_logs(self, probe: str, ends: Iterable[EndedProbe]) -> None:
        for end in ends:
            if end.pod_path and len(self.logs) < MOST_LOGS:
                self.logs.append(Log(pool=self._pool, node=end.node, probe=probe, text=read_log(self.kube, end)))

    def start(self, group: Sequence[Probe]) -> list[Running]:
        members = [Running(self.name(), probe) for probe in group]
        for member in members:
            namespace = member.probe.namespace
            if _CONFIG_MAPS.format(namespace) not in self._made:
                self.create(_CONFIG_MAPS.format(namespace), self.manifests.scripts())
            if _SERVICES not in self._made:
                self.create(_SERVICES, self.manifests.service())
            self.create(JOBS.format(namespace), self.manifests.job(member.name, member.probe, members[0].name))
        return members

    def finish(self, groups: Sequence[Sequence[Running]]) -> list[list[EndedProbe]]:
        self.watch(groups, lambda member: False)
        return [[member.ended for member in group if member.ended] for group in groups]

    def watch(self, groups: Sequence[Sequence[Running]], enough: Callable[[Running], bool]) -> None:
        """Until each member has ended, or `enough` holds for it."""
        members = [member for group in groups for member in group]
        began = said = time.monotonic()
        while waiting := [member for member in members if not member.ended and not enough(member)]:
            time.sleep(self.pace.poll)
            pods = {
                pod["metadata"]["labels"].get(JOB_LABEL): pod
                for namespace in {member.probe.namespace for member in waiting}
                for pod in self.kube.items(_PODS.format(namespace), labelSelector=self._ours)
            }
            for member in waiting:
                # The Job controller makes some pods a second, so the last of many has to wait.
                self._observe(member, pods.get(member.name), self.pace.patience + len(members) / 5)
            for group in groups:
                self._abandon(group)
            if time.monotonic() - said > _REMINDER_SECONDS:
                said = time.monotonic()
                self._say(f"after {said - began:.0f} s, {_progress(members)}")

    def _observe(self, member: Running, pod: Json | None, patience: float) -> None:
        if not pod and member.pod:
            return member.end("the probe's pod was deleted: its node has gone, or another validation began")
        member.pod, now = pod, time.monotonic()
        state, detail = latest = pod_state(pod, member.state)
        if state != member.state.phase:
            member.since = now
        member.state = latest
        late = now - member.since
        if state == "finished":
            member.end(None)
        elif state == "failed":
            member.end(detail)
        elif state == "running" and late > self.pace.deadline + self.pace.patience:
            member.end(f"the probe hung: it said nothing within {self.pace.deadline:g} s of its start")
        elif state == "unplaced" and late > patience:
            member.end(f"the probe could not be scheduled: {detail}", unplaced=True)
        elif late > {"without a pod": patience, "refused": patience, "starting": self.pace.start}.get(state, late):
            member.end(f"the probe did not start within {late:.0f} s: {detail or self._last_warning(member)}")
        return None

    def _abandon(self, group: Sequence[Running]) -> None:
        """Ranks wait for ever for one that has died. They get a moment to say what they saw."""
        ended = [member for member in group if member.ended]
        if ended and time.monotonic() - min(member.since for member in ended) > self.pace.patience:
            for member in group:
                if not member.ended:
                    member.end("it still ran after the other ranks had ended", abandoned=True)

    def _last_warning(self, member: Running) -> str:
        about = member.pod["metadata"]["name"] if member.pod else member.name
        path, selector = f"/api/v1/namespaces/{member.probe.namespace}/events", f"involvedObject.name={about}"
        events = self.kube.items(path, fieldSelector=f"{selector},type=Warning")
        return str(events[-1].get("message")) if events else "Kubernetes gave no reason"

    def stop_jobs(self) -> None:
        jobs = {collection for collection in self._made if collection.endswith("/jobs")}
        self._delete(jobs)
        self._made -= jobs

    def _delete(self, collections: Iterable[str]) -> None:
        for collection in collections:
            self.kube.delete(collection, self._ours)


def _progress(members: Sequence[Running]) -> str:
    waiting = [member.state for member in members if not member.ended]
    counts = "".join(f", {count} {phase}" for phase, count in Counter(state.phase for state in waiting).items())
    reason = next((f": {state.detail}" for state in waiting if state.detail), "")
    return f"{len(members) - len(waiting)} of {len(members)} probes have ended{counts}{reason}"
