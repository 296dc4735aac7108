"""The table of `gpuyard jobs`."""

from gpuyard.agent import job_kinds as kinds
from gpuyard.kube.client import Json
from gpuyard.operations.jobs.finding import all_objects, is_submitted
from gpuyard.operations.jobs.job import Form, Job, State
from gpuyard.operations.jobs.session import TeamSession
from gpuyard.operations.jobs.team import NO_KUEUE, TeamView
from gpuyard.operations.jobs.words import clause
from gpuyard.spec.names import STOPPED_ANNOTATION, WAITING_ANNOTATION, WARNING_ANNOTATION, WORKLOAD_LABEL
from gpuyard.validation.records import Record

ENDED: tuple[State, ...] = ("succeeded", "failed", "stopped")
_FIRST: tuple[State, ...] = ("running", "starting", "queued", "held", "scheduled", "paused", "cancelled")


class JobRow(Record):
    name: str
    form: Form
    kind: str
    pool: str | None
    state: State
    pods: int
    devices: float | None
    """GPUs, slices or shares, or in a CPU pool vCPUs. None if the job does not say."""
    submitted: str
    started: str | None
    ended: str | None
    note: str | None


def job_rows(session: TeamSession, team: TeamView) -> list[JobRow]:
    """The team's jobs: those that run or wait, oldest first, and then those that have ended, latest first."""
    everything = all_objects(session, team)
    gated = {_server_of(each) for each in everything if each.kind == kinds.POD and each.state == "queued"}
    rows = [_row(job, team, gated) for job in everything if is_submitted(job)]
    active = sorted((row for row in rows if row.state not in ENDED), key=lambda r: (_FIRST.index(r.state), r.submitted))
    ended = sorted((row for row in rows if row.state in ENDED), key=lambda row: row.ended or row.submitted)
    return [*active, *reversed(ended)]


def _server_of(pod: Job) -> str | None:
    """The name of the server that a pod is a replica of. A ReplicaSet's name is its Deployment's and a hash."""
    owner: Json = next(iter(pod.body["metadata"].get("ownerReferences", [])), {})
    by_owner = owner["name"].rpartition("-")[0] if owner.get("kind") == "ReplicaSet" else owner.get("name")
    return pod.label(WORKLOAD_LABEL) or by_owner


def _row(job: Job, team: TeamView, gated: set[str | None]) -> JobRow:
    state, pool, note = job.state, job.pool, _note(job)
    if state == "starting" and job.kind.serves and job.name in gated:
        state = "queued"
    if state in ("queued", "starting") and pool in team.unserved:
        state, note = "queued", f"{NO_KUEUE}."
    pods, devices = job.size(team.resources(pool))
    return JobRow(
        name=job.name,
        form=job.form,
        kind=job.kind.name,
        pool=pool,
        state=state,
        pods=pods,
        devices=devices if pool else None,
        submitted=job.created,
        started=job.status.get("startTime") if state in ("running", *ENDED) else None,
        ended=job.ended,
        note=note,
    )


def _note(job: Job) -> str | None:
    spec, status = job.body["spec"], job.status
    if job.outcome == "stopped":
        return job.annotation(STOPPED_ANNOTATION)
    if not job.outcome and (said := job.annotation(WARNING_ANNOTATION) or job.annotation(WAITING_ANNOTATION)):
        return said
    if job.form == "sweep":
        return f"{status.get('succeeded', 0)} of {spec['completions']} trials succeeded."
    if job.form == "schedule":
        return f"At {clause(spec['schedule'])}."
    if job.kind in (kinds.DEPLOYMENT, kinds.STATEFUL_SET, kinds.LEADER_WORKER_SET):
        return f"{status.get('readyReplicas', 0)} of {spec.get('replicas', 1)} replicas ready."
    return None
