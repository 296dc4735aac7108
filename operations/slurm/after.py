"""Ties a new job to the jobs that it runs after, as they are in the cluster now."""

from gpuyard.agent.after import annotation, dependencies_of
from gpuyard.agent.job_kinds import CRON_JOB, JOB, POD, find_job, outcome
from gpuyard.kube.client import Json, KubeClient
from gpuyard.operations.errors import OperationError
from gpuyard.spec.findings import nearest
from gpuyard.spec.names import AFTER_ANNOTATION


def bind_dependencies(kube: KubeClient, body: Json) -> None:
    """Writes each dependency's UID into `body`. Raises `OperationError` if the job could never start."""
    metadata, dependencies = body["metadata"], dependencies_of(body)
    for each in dependencies:
        never = f"{metadata['name']} would never start."
        if not (found := find_job(kube, metadata["namespace"], each.job)):
            known = {job["metadata"]["name"] for job in kube.metadata(JOB.path(metadata["namespace"]))}
            near = nearest(each.job, sorted(known))
            fix = f"Did you mean {near}?" if near else "`gpuyard jobs` lists them."
            raise OperationError(f"{never} The team has no job {each.job}. {fix}")
        kind, job = found
        if kind.serves or kind in (CRON_JOB, POD):
            raise OperationError(f"{never} {each.job} is a {kind.name}, and not a job that runs once.")
        if (ended := outcome(kind, job)) and not each.accepts(ended):
            raise OperationError(f"{never} {each.unmet(ended)}")
        each.uid = job["metadata"]["uid"]
    if dependencies:
        metadata["annotations"][AFTER_ANNOTATION] = annotation(dependencies)
