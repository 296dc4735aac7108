"""NVIDIA's software in a cluster: what offers the GPUs, and with which driver."""

import re
from collections.abc import Mapping

from gpuyard.kube.client import Json
from gpuyard.operations.adopt.nvidia.cards import GKE_CARD, PRODUCT
from gpuyard.operations.adopt.nvidia.gpus import advertised
from gpuyard.operations.adopt.reading import Snapshot, labels_of
from gpuyard.policies.adoption.installed import repository
from gpuyard.spec.sites.existing.distributions import DEVICE_PLUGIN, GPU_OPERATOR

HARDWARE_LABELS = (GKE_CARD, PRODUCT, "nvidia.com/gpu.count")
"""The labels that say which GPUs a node has."""
SHARING_LABELS = (
    "cloud.google.com/gke-gpu-partition-size",
    "cloud.google.com/gke-max-shared-clients-per-gpu",
    "nvidia.com/mig.config",
    "nvidia.com/device-plugin.config",
    "nvidia.com/gpu.replicas",
    "nvidia.com/gpu.sharing-strategy",
    "nvidia.com/gpu.memory",
)
"""The labels that tell apart nodes with the same cards."""
TOLERATION_RULES = ("own-gpu-operator", "device-plugin-setup")
"""The rules that warn that the cluster's own GPU software must tolerate the pools' taints."""

_PLUGIN = re.compile(r"(.*/)?(k8s-device-plugin|nvidia-(gpu-)?device-plugin)")


def gpu_software(snapshot: Snapshot, addons: Mapping[str, str | None]) -> dict[str, str | None]:
    """The entry of `existing.installed` for what offers the GPUs, with its namespace. Empty if nothing does."""
    if GPU_OPERATOR in addons:
        return {GPU_OPERATOR: addons[GPU_OPERATOR]}
    for each in snapshot["daemonsets"]:
        if any(_PLUGIN.fullmatch(image) and "rocm" not in image for image in _repositories(each)):
            return {DEVICE_PLUGIN: each["metadata"]["namespace"]}
    # Bottlerocket, EKS Auto Mode and AKS can run the plugin outside any pod.
    return {DEVICE_PLUGIN: None} if any(map(advertised, snapshot["nodes"])) else {}


def has_exporter(snapshot: Snapshot, namespace: str) -> bool:
    """Whether a namespace has a DaemonSet of the DCGM exporter."""
    there = snapshot.by_namespace("daemonsets")[namespace]
    return any(image.endswith("dcgm-exporter") for each in there for image in _repositories(each))


def _repositories(controller: Json) -> list[str]:
    return [repository(each.get("image", "")) for each in controller["spec"]["template"]["spec"]["containers"]]


def driver_versions(snapshot: Snapshot) -> list[str]:
    """The versions of the driver that GPU Feature Discovery has found."""
    found = (labels_of(node).get("nvidia.com/cuda.driver-version.full") for node in snapshot["nodes"])
    return sorted(set(filter(None, found)))


def is_rdma(resource: str) -> bool:
    """Whether a resource is named as the RDMA and SR-IOV device plugins' usually are."""
    return bool(re.search(r"rdma|roce|infiniband|mlnx|mellanox|sriov|hostdev|[/_-]ib([\d_-]|$)", resource.lower()))
