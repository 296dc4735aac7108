"""Overrides of the GPU Operator's chart that need NVIDIA_VISIBLE_DEVICES, which gpuyard switches off."""

from gpuyard.policies.registry import Problem, Problems, cluster_rule
from gpuyard.spec.addons.chart import value_at
from gpuyard.spec.resolved import Cluster

_VALUES = "charts.gpu-operator.values"


@cluster_rule("gpu-isolation")
def gpus_are_passed_by_cdi(cluster: Cluster) -> Problems:
    """While `security.gpuIsolation` is on, no override makes the device plugin pass GPUs in NVIDIA_VISIBLE_DEVICES."""
    spec = cluster.spec
    if not spec.security.gpu_isolation or not cluster.gpu_pools or spec.has_own("gpu-operator"):
        return
    values = spec.overrides("gpu-operator")
    variables = value_at(values, "devicePlugin.env")
    strategies = [
        str(each.get("value"))
        for each in (variables if isinstance(variables, list) else ())
        if isinstance(each, dict) and each.get("name") == "DEVICE_LIST_STRATEGY"
    ]
    without_cdi = {
        "cdi.enabled": value_at(values, "cdi.enabled") is False,
        "devicePlugin.env": any("cdi-" not in each for each in strategies),
    }
    for key in filter(without_cdi.get, without_cdi):
        yield Problem(
            f"{_VALUES}.{key}",
            "Without CDI, jobs would get no GPU: the nodes ignore NVIDIA_VISIBLE_DEVICES in unprivileged containers.",
            "Remove the override, or set security.gpuIsolation to false, which lets any container see every GPU.",
        )
