"""Counts the devices that pods and Kueue's Workloads hold."""

from collections import Counter
from collections.abc import Iterable, Mapping

from gpuyard.kube.client import Json
from gpuyard.spec.quantity import millicores, quantity_value


def amount(resources: Mapping[str, str], resource: str) -> float:
    """How much of `resource` a map of quantities has. CPU is counted in vCPUs."""
    text = str(resources.get(resource, "0"))
    return millicores(text) / 1000 if resource == "cpu" else quantity_value(text)


def requested(pod_spec: Json, resources: Iterable[str]) -> dict[str, float]:
    """What a pod's containers request. In a template, a limit stands for a request that is left out."""
    each_one = [each.get("resources", {}) for each in pod_spec["containers"]]
    wanted = [each.get("limits", {}) | each.get("requests", {}) for each in each_one]
    return {resource: sum(amount(each, resource) for each in wanted) for resource in resources}


def reserved(workload: Json, resources: Iterable[str]) -> dict[str, float]:
    """The quota that Kueue has reserved for a Workload."""
    assignments = workload.get("status", {}).get("admission", {}).get("podSetAssignments", [])
    usage = [each.get("resourceUsage", {}) for each in assignments]
    return {resource: sum(amount(each, resource) for each in usage) for resource in resources}


def total(amounts: Iterable[Mapping[str, float]]) -> Counter[str]:
    """The sum of `amounts`, by resource."""
    result = Counter[str]()
    for each in amounts:
        result.update(each)
    return result
