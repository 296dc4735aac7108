"""The first layer: what the cluster says of a pool's nodes, against what was declared. It starts no job."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from kubernetes.utils import parse_quantity

from gpuyard.kube.client import Json, KubeClient
from gpuyard.spec.addons.catalog import CHARTS
from gpuyard.spec.names import DRA_DEVICE_CLASS, POOL_LABEL, SIMULATED_LABEL, VALIDATION
from gpuyard.spec.quantity import GIB
from gpuyard.spec.resolved import Cluster
from gpuyard.validation.plan import PoolPlan
from gpuyard.validation.pool.karpenter import cannot_launch

LAYERS = ("node", "ready", "labels", "taints", "driver", "devices", "fabric", "disk")

_GPU = re.compile(r"nvidia\.com/(gpu|mig-)")
_LEAVING = {"ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted"}
_UPGRADE = "nvidia.com/gpu-driver-upgrade-state"
_MIG_STATE = "nvidia.com/mig.config.state"
_PLATFORM_NAMESPACES = {"kube-system", "gpuyard-gpu-isolation"} | {
    CHARTS[chart].namespace for chart in ("gpu-operator", "network-operator", "nvidia-dra-driver")
}


class Fault(NamedTuple):
    layer: str
    reason: str


@dataclass
class Inventory:
    nodes: dict[str, Json] = field(default_factory=dict)
    """Those that should work: not in maintenance, and not on their way out."""
    faults: dict[str, Fault] = field(default_factory=dict)
    """Each node's first, also for named nodes that are not there."""
    shortage: str | None = None


def has_simulated_nodes(kube: KubeClient) -> bool:
    """Whether this is a sandbox, where no container runs."""
    return bool(kube.items("/api/v1/nodes", labelSelector=f"{SIMULATED_LABEL}=true", limit="1"))


def has_simulated_gpus(kube: KubeClient, pool: str | None) -> bool:
    """Whether a node of the pool, or without one of the cluster, advertises GPUs that it does not have."""
    selector = f"{SIMULATED_LABEL},{POOL_LABEL}={pool}" if pool else SIMULATED_LABEL
    return bool(kube.items("/api/v1/nodes", labelSelector=selector, limit="1"))


def is_ready(node: Json) -> bool:
    return any(each["type"] == "Ready" and each["status"] == "True" for each in node["status"].get("conditions", []))


def pools_of_nodes(kube: KubeClient, cluster: Cluster) -> dict[str, str]:
    """By each node's name. A node that the stack file names is there even if the cluster has lost it."""
    labels = {node["metadata"]["name"]: node["metadata"].get("labels", {}) for node in kube.items("/api/v1/nodes")}
    by_label = {name for name, pool in cluster.pools.items() if not pool.spec.nodes.names}
    found = {node: own[POOL_LABEL] for node, own in labels.items() if own.get(POOL_LABEL) in by_label}
    return found | {node: pool.name for pool in cluster.pools.values() for node in pool.spec.nodes.names}


def closing_taints(node: Json, plan: PoolPlan) -> list[str]:
    """The keys of the taints that keep the pool's own jobs off the node. A cordon counts as one."""
    tolerated = {(each["key"], each["effect"]) for each in plan.tolerations}
    taints = [each for each in node["spec"].get("taints", []) if each["effect"] != "PreferNoSchedule"]
    cordon = ["node.kubernetes.io/unschedulable"] if node["spec"].get("unschedulable") else []
    return [*cordon, *(each["key"] for each in taints if (each["key"], each["effect"]) not in tolerated)]


def take(kube: KubeClient, plan: PoolPlan, at_least: int = 0, only: Collection[str] = ()) -> Inventory:
    """With `only`, of just those nodes, even if they are in maintenance."""
    selector = {} if plan.node_names else {"labelSelector": f"{POOL_LABEL}={plan.name}"}
    found = {node["metadata"]["name"]: node for node in kube.items("/api/v1/nodes", **selector)}
    claimable = _claimable(kube) if plan.dra else Counter[str]()
    result = Inventory()
    names = plan.node_names or sorted(name for name, node in found.items() if not _is_leaving(node))
    for name in only or [name for name in names if name not in plan.maintenance]:
        if name in found:
            result.nodes[name] = found[name]
        if fault := diagnose(found.get(name), plan, claimable[name]):
            result.faults[name] = fault
    if only:
        return result
    if not names and (reason := cannot_launch(kube, plan.name)):
        result.shortage = reason
    elif len(names) < (wanted := max(plan.min_nodes, at_least)):
        result.shortage = (
            f"{len(names)} of {wanted} nodes have joined the cluster. "
            "See the node group's health or Karpenter's NodeClaims, and the account's quota and capacity."
        )
    return result


def _is_leaving(node: Json) -> bool:
    taints = {taint["key"] for taint in node["spec"].get("taints", [])}
    return "deletionTimestamp" in node["metadata"] or bool(taints & _LEAVING)


def _claimable(kube: KubeClient) -> Counter[str]:
    counts = Counter[str]()
    for each in kube.items("/apis/resource.k8s.io/v1/resourceslices", fieldSelector=f"spec.driver={DRA_DEVICE_CLASS}"):
        whole = [one for one in each["spec"].get("devices", []) if one["attributes"]["type"].get("string") == "gpu"]
        counts[each["spec"].get("nodeName", "")] += len(whole)
    return counts


def diagnose(node: Json | None, plan: PoolPlan, claimable: int = 0) -> Fault | None:
    """The first of `LAYERS` at which a node is not as declared."""
    if not node:
        return Fault("node", "the cluster has no node of this name")
    if not is_ready(node):
        said = [each.get("message") for each in node["status"].get("conditions", []) if each["type"] == "Ready"]
        return Fault("ready", f"it is not Ready: {said[0] if said and said[0] else 'the kubelet has not reported'}")
    labels = node["metadata"]["labels"]
    if wrong := [f"{key}={value}" for key, value in plan.labels.items() if labels.get(key) != value]:
        return Fault("labels", f"it lacks the label {', '.join(wrong)}")
    present = {(taint["key"], taint["effect"]) for taint in node["spec"].get("taints", [])}
    if wrong := [f"{t['key']}:{t['effect']}" for t in plan.tolerations if (t["key"], t["effect"]) not in present]:
        return Fault("taints", f"it lacks the taint {', '.join(wrong)}, so any pod can land on it")
    if labels.get(_UPGRADE, "upgrade-done") not in ("upgrade-done", ""):
        return Fault("driver", f"its driver's upgrade is at {labels[_UPGRADE]}")
    if plan.division == "slices" and labels.get(_MIG_STATE, "success") != "success":
        return Fault("driver", f"the MIG manager's state is {labels[_MIG_STATE]}")
    return _device_fault(node, plan, claimable) or _disk_fault(node, plan)


def _device_fault(node: Json, plan: PoolPlan, claimable: int) -> Fault | None:
    if plan.dra and claimable != plan.gpus_per_node:
        return Fault("devices", f"its ResourceSlices offer {claimable} GPUs, not {plan.gpus_per_node}")
    actual = node["status"].get("allocatable", {})
    for layer, names in (
        ("devices", sorted(filter(_GPU.match, {*actual, *plan.advertised}))),
        ("fabric", sorted(name for name in plan.advertised if not _GPU.match(name))),
    ):
        counts = ((name, int(parse_quantity(actual.get(name, 0))), plan.advertised.get(name, 0)) for name in names)
        if wrong := [f"{has} {name}, not {declared}" for name, has, declared in counts if has != declared]:
            hint = f". The plugin selects {', '.join(plan.interfaces)}" if layer == "fabric" and plan.interfaces else ""
            return Fault(layer, f"it advertises {'; '.join(wrong)}{hint}")
    return None


def _disk_fault(node: Json, plan: PoolPlan) -> Fault | None:
    size = node["status"].get("capacity", {}).get("ephemeral-storage")
    if not plan.disk_gib or not size or node["metadata"]["labels"].get(SIMULATED_LABEL) == "true":
        return None
    if (gib := int(parse_quantity(size)) // GIB) < plan.disk_gib * 0.75:
        return Fault("disk", f"it has {gib} GiB for images and emptyDir volumes, not {plan.disk_gib}")
    return None


class PodsByNode:
    """The pods that have not finished, from one request."""

    def __init__(self, kube: KubeClient) -> None:
        self._by_node: dict[str, list[Json]] = {}
        for pod in kube.items("/api/v1/pods", fieldSelector="status.phase!=Succeeded,status.phase!=Failed"):
            if pod["metadata"]["namespace"] != VALIDATION:
                self._by_node.setdefault(pod["spec"].get("nodeName", ""), []).append(pod)

    def holder(self, node: str, plan: PoolPlan) -> str | None:
        """A pod that holds one of the node's devices."""
        for pod in self._by_node.get(node, ()):
            containers = [*pod["spec"]["containers"], *pod["spec"].get("initContainers", [])]
            limits = [item for each in containers for item in each.get("resources", {}).get("limits", {}).items()]
            holds = any(name in plan.advertised and count != "0" for name, count in limits)
            if holds or (plan.dra and pod["spec"].get("resourceClaims")):
                return "{namespace}/{name}".format(**pod["metadata"])
        return None

    def explained(self, node: str, fault: Fault) -> str:
        """With the platform's pod on that node that is likeliest to be the cause: the operators' start in a chain."""
        if fault.layer not in ("driver", "devices", "fabric"):
            return fault.reason
        pods = [pod for pod in self._by_node.get(node, ()) if pod["metadata"]["namespace"] in _PLATFORM_NAMESPACES]
        stuck = sorted(filter(None, map(_stuck, pods)), key=lambda text: ("driver" not in text, "toolkit" not in text))
        return f"{fault.reason}. {stuck[0]}" if stuck else fault.reason


def _stuck(pod: Json) -> str | None:
    status = pod["status"]
    if any(each["type"] == "Ready" and each["status"] == "True" for each in status.get("conditions", [])):
        return None
    containers = [*status.get("initContainerStatuses", []), *status.get("containerStatuses", [])]
    reasons = [each["state"].get("waiting", {}).get("reason") for each in containers]
    why = next(filter(None, reasons), status["phase"])
    return "The pod {namespace}/{name} is not ready ({why})".format(**pod["metadata"], why=why)
