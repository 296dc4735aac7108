"""Each queue admits a job. A pool that anybody uses is left alone, since admitting could reclaim from them."""

import time
from collections.abc import Collection, Iterator, Sequence
from itertools import zip_longest

from gpuyard.kube.client import Json, KubeClient
from gpuyard.kube.errors import ApiError
from gpuyard.validation.evaluation import skipped, verdict
from gpuyard.validation.jobs.manifests import VALIDATION_LABEL
from gpuyard.validation.jobs.runner import JOBS, Runner
from gpuyard.validation.plan import Queue
from gpuyard.validation.report import Check

KUEUE = "/apis/kueue.x-k8s.io/v1beta2"


def has_controller(kube: KubeClient) -> bool:
    return bool(kube.items("/apis/apps/v1/deployments", labelSelector="app.kubernetes.io/name=kueue"))


def busy_pools(kube: KubeClient) -> set[str]:
    """Read from the Workloads, since Kueue writes its queues' counts late. A LocalQueue has its pool's name."""
    return {each["spec"].get("queueName", "") for each in kube.items(f"{KUEUE}/workloads") if _wants_quota(each)}


def check_queues(
    runner: Runner, queues: Sequence[Queue], with_nodes: Collection[str], in_sandbox: bool
) -> Iterator[Check]:
    if in_sandbox and not has_controller(runner.kube):
        yield skipped("queue", None, [], "Kueue does not run in this sandbox")
        return
    busy = busy_pools(runner.kube)
    by_pool: dict[str, list[Queue]] = {}
    for queue in queues:
        if queue.pool in busy or queue.pool not in with_nodes:
            why = "is in use" if queue.pool in busy else "has no node that takes jobs"
            yield skipped("queue", None, [], f"{_title(queue)}: the pool {why}")
        else:
            by_pool.setdefault(queue.pool, []).append(queue)
    # One team of each pool at a time, so that our own jobs never compete.
    for turn in zip_longest(*by_pool.values()):
        yield from _admit(runner, [queue for queue in turn if queue])


def _title(queue: Queue) -> str:
    return f"{queue.team}/{queue.pool}"


def _wants_quota(workload: Json) -> bool:
    """Whether it holds quota or waits for it, and is not a probe's, which can outlive its Job for a moment."""
    spec, status = workload["spec"], workload.get("status", {})
    ours = any(VALIDATION_LABEL in each["template"].get("metadata", {}).get("labels", {}) for each in spec["podSets"])
    finished = any((each["type"], each["status"]) == ("Finished", "True") for each in status.get("conditions", []))
    return not ours and not finished and bool(spec.get("active", True) or status.get("admission"))


def _admit(runner: Runner, queues: Sequence[Queue]) -> Iterator[Check]:
    waiting: dict[str, Queue] = {}
    for queue in queues:
        job = runner.manifests.queued_job(name := runner.name(), queue.pool, queue.device)
        try:
            runner.create(JOBS.format(queue.team), job)
            waiting[f"{JOBS.format(queue.team)}/{name}"] = queue
        except ApiError as error:
            yield verdict("queue", None, [], [f"{_title(queue)}: the job was refused: {error}"])
    end = time.monotonic() + runner.pace.patience
    while waiting and time.monotonic() < end:
        time.sleep(runner.pace.poll)
        for path in [path for path in waiting if not runner.kube.request("GET", path)["spec"]["suspend"]]:
            yield Check(check="queue", status="passed", reason=_title(waiting.pop(path)))
    for path, queue in waiting.items():
        reason = f"{_title(queue)}: a job was not admitted: {_why(runner.kube, path, queue)}"
        yield verdict("queue", None, [], [reason]) if queue.guaranteed else skipped("queue", None, [], reason)
    runner.stop_jobs()


def _why(kube: KubeClient, job: str, queue: Queue) -> str:
    selector = f"kueue.x-k8s.io/job-uid={kube.request('GET', job)['metadata']['uid']}"
    for workload in kube.items(f"{KUEUE}/namespaces/{queue.team}/workloads", labelSelector=selector):
        for condition in workload.get("status", {}).get("conditions", []):
            if condition["type"] == "QuotaReserved":
                return str(condition["message"])
    return "Kueue has said nothing of it. Is its controller running?"
