"""The rule on a job's `after`: which jobs can be held for others."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gpuyard.policies.registry import Problem, Problems
from gpuyard.policies.workloads import workload_rule
from gpuyard.spec.workloads import JobSpec

if TYPE_CHECKING:
    from gpuyard.spec.workloads.placement import Placed


@workload_rule("job-after")
def job_can_be_held(workload: Placed) -> Problems:
    """A job with `after` is in a pool that Kueue queues, runs once, and does not wait for itself."""
    if not isinstance(job := workload.spec, JobSpec) or not job.after:
        return
    if workload.pool.scheduler != "kueue":
        how = "is scheduled by Volcano" if workload.pool.scheduler else "has no queue"
        message = f"Only Kueue can hold a job for others, and the pool {job.pool} {how}."
        yield Problem("after", message, "Name a pool that Kueue queues, or submit the job when the others have ended.")
    if job.schedule:
        yield Problem("after", "A job with a `schedule` starts by the clock.", "Remove one of the two.")
    if any(each.job == workload.name for each in job.after):
        yield Problem("after", "The job would wait for itself.", "Give it another name than the job that it follows.")
