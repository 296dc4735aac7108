"""Operators that an existing cluster already has."""

from pydantic.alias_generators import to_camel

from gpuyard.policies.registry import Problem, Problems, cluster_rule
from gpuyard.spec.accelerators.nvidia.accelerator import ACCELERATOR
from gpuyard.spec.resolved import Cluster


@cluster_rule("no-effect", "warning")
def settings_reach_an_operator(cluster: Cluster) -> Problems:
    spec = cluster.spec
    settings = {
        "gpu-operator": ("existing", spec.existing, ("driver", "toolkit")),
        "kueue": ("queues", spec.queues, ("fair_sharing", "start_timeout_minutes")),
    }
    for chart in filter(spec.has_own, settings):
        at, model, keys = settings[chart]
        given = [f"{at}.{to_camel(key)}" for key in keys if model and key in model.model_fields_set]
        for path in (*given, *([f"charts.{chart}"] if chart in spec.charts else [])):
            yield Problem(path, f"The cluster's {chart} is not gpuyard's to set up.", "Set this where it is installed.")


@cluster_rule("own-gpu-operator", "warning")
def own_operator_serves_the_pools(cluster: Cluster) -> Problems:
    """What a GPU Operator of your own must be told about a pool's sharing and taints is pointed out."""
    fix = "Set up your operator that way, then waive this rule. Without `installed`, `gpuyard render` shows how."
    for pool in cluster.gpu_pools if cluster.spec.has_own("gpu-operator") else ():
        if not pool.whole_gpus:
            devices = " and ".join(f"{count} {resource}" for resource, count in pool.devices.items())
            layouts = " and ".join(f"{key}={value}" for key, value in pool.labels.items() if key.endswith(".config"))
            message = f"Your GPU Operator must make a node with {layouts} advertise {devices}."
            yield Problem(f"pools.{pool.name}.sharing", message, fix)
        if taints := [
            str(each) for each in pool.taints if each != ACCELERATOR.taint and each.effect != "PreferNoSchedule"
        ]:
            message = f"Your GPU Operator's DaemonSets must tolerate {', '.join(taints)}, or the nodes offer no GPU."
            yield Problem(f"pools.{pool.name}.taints", message, fix)
