"""Finds the devices that each of the teams' pods holds."""

from collections import Counter
from collections.abc import Iterable

from gpuyard.agent.holdings import amount
from gpuyard.kube.client import Json
from gpuyard.spec.names import DRA_GPU
from gpuyard.spec.quantity import quantity_value

Key = tuple[str, str]
"""An object's namespace and name."""


def key_of(item: Json) -> Key:
    return item["metadata"]["namespace"], item["metadata"]["name"]


def workload_key(pod: Json) -> Key:
    """The Kueue Workload that admitted the pod. Its name is empty if there is none."""
    return pod["metadata"]["namespace"], pod["metadata"].get("annotations", {}).get("kueue.x-k8s.io/workload", "")


def held(pod: Json, workload: Json | None, resources: Iterable[str]) -> dict[str, float]:
    """How much the pod requests of each of those resources, without those of which it requests none."""
    spec, amounts = pod["spec"], {}
    inits = spec.get("initContainers", [])
    sidecars = [each for each in inits if each.get("restartPolicy") == "Always"]
    for resource in resources:
        # Other init containers run before the rest, which then reuse their devices.
        running = sum(_requested(each, resource) for each in (*spec["containers"], *sidecars))
        amounts[resource] = max([running, *(_requested(each, resource) for each in inits)])
    if DRA_GPU in amounts and workload and spec.get("resourceClaims"):
        amounts[DRA_GPU] = _claimed(workload)[pod["metadata"].get("labels", {}).get("kueue.x-k8s.io/podset", "")]
    return {resource: count for resource, count in amounts.items() if count}


def _requested(container: Json, resource: str) -> float:
    return amount(container.get("resources", {}).get("requests", {}), resource)


def _claimed(workload: Json) -> Counter[str]:
    """The GPUs in one pod's ResourceClaims, by pod set. They are not among a pod's requests, but Kueue counts them."""
    assignments = workload.get("status", {}).get("admission", {}).get("podSetAssignments", [])
    return Counter(
        {
            each["name"]: quantity_value(each.get("resourceUsage", {}).get(DRA_GPU, "0")) // each["count"]
            for each in assignments
            if each.get("count")
        }
    )
