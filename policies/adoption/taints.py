"""Which pods a node's new taints would shut out."""

from collections.abc import Iterable

from gpuyard.kube.client import Json
from gpuyard.spec.taints import Taint, tolerates


def shut_out(pods: Iterable[Json], taints: Iterable[Taint]) -> list[Json]:
    """The unfinished pods that one of `taints` would evict, or whose replacements it would keep off the node."""
    binding = [taint for taint in taints if taint.effect != "PreferNoSchedule"]
    return [pod for pod in pods if is_live(pod) and any(_shuts_out(taint, pod) for taint in binding)]


def is_live(pod: Json) -> bool:
    """Whether a pod has neither finished nor been told to stop."""
    finished = pod.get("status", {}).get("phase") in ("Succeeded", "Failed")
    return not finished and "deletionTimestamp" not in pod["metadata"]


def _shuts_out(taint: Taint, pod: Json) -> bool:
    # The kubelet starts a static pod itself, whatever the node's taints.
    if "kubernetes.io/config.mirror" in pod["metadata"].get("annotations", {}):
        return False
    matching = (each for each in pod["spec"].get("tolerations", ()) if tolerates(each, taint))
    # With tolerationSeconds, the eviction is only put off.
    return all(taint.effect == "NoExecute" and "tolerationSeconds" in each for each in matching)
