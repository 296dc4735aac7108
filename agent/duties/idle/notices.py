"""Warns and stops jobs. Progress is noted on a job's Workload, which no team can write, so a kill loses nothing."""

import hashlib
import logging
from datetime import UTC, datetime
from http import HTTPStatus
from typing import Literal

from gpuyard.agent.duties.idle.jobs import WatchedJob
from gpuyard.agent.job_kinds import kind_of
from gpuyard.agent.view import KUEUE
from gpuyard.kube.client import Json, KubeClient
from gpuyard.kube.errors import ApiError
from gpuyard.spec.names import AGENT, STOPPED_ANNOTATION, WARNING_ANNOTATION
from gpuyard.validation.records import Record

IDLE_ANNOTATION = "gpuyard.io/idle"

log = logging.getLogger(__name__)


class Note(Record):
    """The Workload's annotation. In the states `warning` and `stopping`, the job may not have been told yet."""

    state: Literal["warning", "warned", "stopping", "stopped"]
    at: float
    message: str = ""


def _note(workload: Json) -> Note | None:
    try:
        return Note.from_json(workload["metadata"].get("annotations", {}).get(IDLE_ANNOTATION, ""))
    except ValueError:
        return None


class Notices:
    def __init__(self, kube: KubeClient) -> None:
        self._kube = kube
        self._warned: dict[str, Json] = {}
        """The Workloads that had a warning at the last step, by UID."""

    @staticmethod
    def warned_at(workload: Json) -> float | None:
        note = _note(workload)
        return note.at if note and note.state == "warned" else None

    def warn(self, job: WatchedJob, now: float) -> None:
        limits, pool = job.limits, job.workload["spec"]["queueName"]
        deadline = datetime.fromtimestamp(now + limits.stop_seconds, UTC)
        message = (
            f"All of its GPUs have been idle for {limits.warn_text}. Unless it uses one before "
            f"{deadline:%Y-%m-%d %H:%M} UTC, it is stopped, so that the pool {pool} can give them to another job."
        )
        workload = self._warned[job.uid] = self._write(job.workload, Note(state="warning", at=now))
        self._annotate(workload, {WARNING_ANNOTATION: message})
        self._event(workload, "GpusIdle", message, now)
        self._write(workload, Note(state="warned", at=now))
        log.info("idle: warned %s/%s", workload["metadata"]["namespace"], job.name)

    def stop(self, job: WatchedJob, now: float) -> None:
        """Deactivates the Workload. Kueue then suspends the job, frees its quota, and never admits it again."""
        pool, limit = job.workload["spec"]["queueName"], job.limits.total_text
        message = f"All of its GPUs were idle for {limit}, which is the limit in the pool {pool}."
        note = Note(state="stopping", at=now, message=message)
        self._tell_stopped(self._write(job.workload, note, spec={"active": False}), note)
        log.info("idle: stopped %s/%s", job.workload["metadata"]["namespace"], job.name)

    def withdraw(self, workload: Json) -> None:
        """Takes back what the job was told, if anything."""
        if note := _note(workload):
            stopped = note.state in ("stopping", "stopped")
            self._annotate(workload, dict.fromkeys([WARNING_ANNOTATION, *([STOPPED_ANNOTATION] if stopped else [])]))
            self._write(workload, None)

    def tidy(self, workloads: list[Json], watched: set[str]) -> None:
        """Completes a stop that was cut short, and takes back what no longer holds of the jobs that are not watched."""
        present = {each["metadata"]["uid"]: each for each in workloads}
        ended = [each for uid, each in self._warned.items() if uid not in present]
        self._warned = {uid: each for uid, each in present.items() if self.warned_at(each)}
        for workload in (*ended, *workloads):
            uid, note = workload["metadata"]["uid"], _note(workload)
            try:
                if uid not in present:
                    self._annotate(workload, {WARNING_ANNOTATION: None})
                elif note and note.state in ("stopping", "stopped") and not workload["spec"].get("active", True):
                    if note.state == "stopping":
                        self._tell_stopped(workload, note)
                elif uid not in watched:
                    self.withdraw(workload)
            except ApiError as error:  # one job must not hold up the others
                log.warning("idle: %s/%s: %s", workload["metadata"]["namespace"], workload["metadata"]["name"], error)

    def _tell_stopped(self, workload: Json, note: Note) -> None:
        self._annotate(workload, {WARNING_ANNOTATION: None, STOPPED_ANNOTATION: note.message})
        self._event(workload, "StoppedIdle", note.message, note.at)
        # Kueue is writing to the Workload now, so its version is no longer the one that is known here.
        self._write(workload, Note(state="stopped", at=note.at), guard="uid")

    def _write(self, workload: Json, note: Note | None, guard: str = "resourceVersion", **more: Json) -> Json:
        """Changes the Workload, unless its `guard` has changed since it was read."""
        metadata = workload["metadata"]
        patch = {guard: metadata[guard], "annotations": {IDLE_ANNOTATION: note and note.to_json()}}
        path = f"{KUEUE}/namespaces/{metadata['namespace']}/workloads/{metadata['name']}"
        return self._kube.merge(path, {"metadata": patch, **more})

    def _annotate(self, workload: Json, annotations: dict[str, str | None]) -> None:
        """Changes the job's annotations, unless it is gone or a new job has taken its name."""
        owner = workload["metadata"]["ownerReferences"][0]
        if kind := kind_of(owner):
            path = kind.path(workload["metadata"]["namespace"], owner["name"])
            job = self._kube.find(path)
            if job and job["metadata"]["uid"] == owner["uid"]:
                self._kube.merge(path, {"metadata": {"uid": owner["uid"], "annotations": annotations}})

    def _event(self, workload: Json, reason: str, message: str, at: float) -> None:
        namespace, owner = workload["metadata"]["namespace"], workload["metadata"]["ownerReferences"][0]
        about = hashlib.sha256(f"{owner['uid']} {reason} {at}".encode()).hexdigest()[:16]
        time = datetime.fromtimestamp(at, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        job = {key: owner[key] for key in ("apiVersion", "kind", "name", "uid")}
        event = {
            "metadata": {"name": f"{AGENT}.{about}"},
            "involvedObject": job | {"namespace": namespace},
            "type": "Warning",
            "reason": reason,
            "message": message,
            "source": {"component": AGENT},
            **dict.fromkeys(("firstTimestamp", "lastTimestamp"), time),
        }
        try:
            self._kube.request("POST", f"/api/v1/namespaces/{namespace}/events", event)
        except ApiError as error:  # the annotation says the same
            if error.status != HTTPStatus.CONFLICT:
                log.warning("idle: could not tell %s: %s", namespace, error)
