"""Releases a held job once the jobs that it runs after have ended as asked, or stops it if they no longer can."""

import logging
from collections.abc import Callable
from functools import partial
from http import HTTPStatus

from gpuyard.agent.after import GATE, GATED_BY, Dependency, Ending, annotation, dependencies_of, gates, waiting
from gpuyard.agent.job_kinds import KINDS, Kind, Outcome, outcome
from gpuyard.agent.view import KUEUE, ClusterView
from gpuyard.kube.client import Json
from gpuyard.kube.conditions import is_true
from gpuyard.kube.errors import ApiError
from gpuyard.spec.names import AFTER_ANNOTATION, STOPPED_ANNOTATION, WAITING_ANNOTATION, WORKLOAD_LABEL
from gpuyard.validation.records import Record

SECONDS = 1

_OLD_KUEUE = "This cluster's Kueue cannot hold a job for others: that needs its feature gate AdmissionGatedBy."
_KEPT = ("name", "namespace", "uid", "resourceVersion", "creationTimestamp")
_log = logging.getLogger(__name__)


class Settings(Record):
    paths: list[str]
    """The cluster-wide collections of the kinds of job that the cluster has."""


def start(view: ClusterView, settings: Settings) -> Callable[[float], None]:
    return _Dependencies(view, [kind for kind in KINDS if kind.path() in settings.paths]).step


class _Dependencies:
    def __init__(self, view: ClusterView, kinds: list[Kind]) -> None:
        self._view = view
        self._outcomes: dict[str, Outcome] = {}
        """By UID. It outlasts a job that is deleted as soon as it ends."""
        self._informers = {kind: view.follow(kind.path(), partial(self._trim, kind)) for kind in kinds}

    def _trim(self, kind: Kind, job: Json) -> Json:
        metadata, notes = job["metadata"], job["metadata"].get("annotations", {})
        if ended := outcome(kind, job):
            self._outcomes[metadata["uid"]] = ended
        kept = {key: notes[key] for key in (GATED_BY, AFTER_ANNOTATION, WAITING_ANNOTATION) if key in notes}
        return {"metadata": {key: metadata[key] for key in _KEPT} | {"annotations": kept}, "outcome": ended}

    def step(self, now: float) -> None:
        teams, unneeded = self._view.teams(), set(self._outcomes)
        jobs = [(kind, job) for kind, informer in self._informers.items() for job in informer.objects()]
        named: dict[tuple[str, str], list[Json]] = {}
        for _, job in jobs:
            named.setdefault((job["metadata"]["namespace"], job["metadata"]["name"]), []).append(job)
            unneeded.discard(job["metadata"]["uid"])
        admitted = {
            owner["uid"]: workload
            for workload in self._view.workloads()
            if is_true(workload, "QuotaReserved") and workload["spec"].get("active", True)
            for owner in workload["metadata"].get("ownerReferences", [])
        }
        for kind, job in jobs:
            metadata = job["metadata"]
            if metadata["namespace"] not in teams or GATE not in gates(job):
                continue
            try:
                if not job["outcome"]:
                    self._annotate(kind, job, self._marks(job, named, metadata["uid"] in admitted))
                elif workload := admitted.get(metadata["uid"]):
                    path = f"{KUEUE}/namespaces/{metadata['namespace']}/workloads/{workload['metadata']['name']}"
                    self._view.kube.merge(path, {"spec": {"active": False}})
            except ApiError as error:  # one job's trouble must not hold up the others
                unneeded.clear()
                if error.status not in (HTTPStatus.CONFLICT, HTTPStatus.NOT_FOUND):
                    _log.warning("could not update %s/%s: %s", metadata["namespace"], metadata["name"], error)
        held = [job for _, job in jobs if GATE in gates(job) and not job["outcome"]]
        for uid in unneeded:
            if not any(uid in job["metadata"]["annotations"].get(AFTER_ANNOTATION, "") for job in held):
                del self._outcomes[uid]

    def _marks(self, job: Json, named: dict[tuple[str, str], list[Json]], admitted: bool) -> dict[str, str | None]:
        """The annotations that the held job should have. None removes one."""
        try:
            dependencies = dependencies_of(job)
        except ValueError as error:
            return _stopped(f"Its annotation {AFTER_ANNOTATION} is not a list of jobs: {error}.")
        for each in dependencies:
            if each.met or not (ending := self._ending(job, each, named)):
                continue
            if not each.accepts(ending):
                return _stopped(each.unmet(ending) if each.uid else f"It waits for {each.job}, which does not exist.")
            each.met = True
        marks: dict[str, str | None] = {AFTER_ANNOTATION: annotation(dependencies)}
        if all(each.met for each in dependencies):
            others = ",".join(gate for gate in gates(job) if gate != GATE)
            return marks | {GATED_BY: others or None, WAITING_ANNOTATION: None}
        # An admission policy keeps such a job suspended, but it would hold quota that its dependencies may need.
        return _stopped(_OLD_KUEUE) if admitted else marks | {WAITING_ANNOTATION: waiting(dependencies)}

    def _ending(self, job: Json, each: Dependency, named: dict[tuple[str, str], list[Json]]) -> Ending | None:
        """How the dependency ended, or None if it has not. Sets its UID if it had none."""
        team, created = job["metadata"]["namespace"], job["metadata"]["creationTimestamp"]

        def is_meant(other: Json) -> bool:
            found = other["metadata"]
            earlier = found["creationTimestamp"] <= created and found["uid"] != job["metadata"]["uid"]
            return bool(found["uid"] == each.uid if each.uid else earlier)

        ending: Ending | None
        namesakes = named.get((team, each.job), [])
        if other := next(filter(is_meant, namesakes), None):
            each.uid, ending = other["metadata"]["uid"], other["outcome"]
        else:
            ending = self._outcomes.get(each.uid or "", "deleted")
        successors = [] if other else [later["metadata"]["creationTimestamp"] for later in namesakes]
        if ending and ending != "succeeded" and each.accepts(ending) and self._has_pods(team, each.job, successors):
            return None
        if ending == "deleted":
            # Each kind has its own watch, so the copy may not have the job yet.
            current = (self._view.kube.find(kind.path(team, each.job)) for kind in self._informers)
            if any(other and is_meant(other) for other in current):
                return None
            if not each.uid:
                each.on = "success"  # a mistyped name must not count as a job that has ended
        return ending

    def _has_pods(self, team: str, name: str, successors: list[str]) -> bool:
        """Whether pods of the job are still shutting down, and perhaps writing what the held job will read.

        `successors` are the creation times of later jobs of its name, whose pods do not count.
        """
        return any(
            metadata["namespace"] == team
            and metadata.get("labels", {}).get(WORKLOAD_LABEL) == name
            and ("deletionTimestamp" in metadata or all(metadata["creationTimestamp"] < at for at in successors))
            for metadata in (pod["metadata"] for pod in self._view.all_pods())
        )

    def _annotate(self, kind: Kind, job: Json, marks: dict[str, str | None]) -> None:
        metadata = job["metadata"]
        if any(metadata["annotations"].get(key) != value for key, value in marks.items()):
            patch = {"metadata": {"resourceVersion": metadata["resourceVersion"], "annotations": marks}}
            self._informers[kind].wrote(
                self._view.kube.merge(kind.path(metadata["namespace"], metadata["name"]), patch)
            )


def _stopped(why: str) -> dict[str, str | None]:
    """The gate stays, so the job never enters its queue."""
    return {STOPPED_ANNOTATION: f"It will never start. {why}", WAITING_ANNOTATION: None}
