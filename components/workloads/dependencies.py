"""Holds a job out of its queue until the jobs that it runs after have ended."""

from gpuyard.agent.after import GATE, GATED_BY, Dependency, annotation, waiting
from gpuyard.components.kubernetes import Manifest
from gpuyard.spec.names import AFTER_ANNOTATION, WAITING_ANNOTATION
from gpuyard.spec.workloads import JobSpec
from gpuyard.spec.workloads.placement import Placed


def held(placed: Placed, job: JobSpec, body: Manifest) -> Manifest:
    """The job's top object with an admission gate, which the agent lifts. Without `after`, it is `body` itself."""
    if not job.after:
        return body
    if placed.pool.scheduler != "kueue" or job.schedule:
        raise ValueError(f"{placed.name} cannot wait for other jobs: only Kueue holds a job, and only one run of it.")
    after = [Dependency(job=each.job, on=each.on) for each in job.after]
    marks = {GATED_BY: GATE, AFTER_ANNOTATION: annotation(after), WAITING_ANNOTATION: waiting(after)}
    metadata = body["metadata"] | {"annotations": body["metadata"].get("annotations", {}) | marks}
    return body | {"metadata": metadata, "spec": body["spec"] | {"suspend": True}}
