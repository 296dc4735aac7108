"""Simulates the RDMA devices that NVIDIA's Network Operator (26.4.1) gives a node."""

import json
from dataclasses import replace

from gpuyard.kube.client import Json
from gpuyard.sandbox.cluster.fields import dig
from gpuyard.sandbox.cluster.nodes.nvidia.gpu_operator import (
    GPU_TOLERATION,
    NETWORK_OPERATOR,
    require_feature_discovery,
)
from gpuyard.sandbox.cluster.nodes.state import Installed, Node, NodeStatus, Unavailable

NIC_POLICIES = "/apis/mellanox.com/v1alpha1/nicclusterpolicies"
SRIOV_POLICIES = "/apis/sriovnetwork.openshift.io/v1/sriovnetworknodepolicies"
NIC_POLICY = "nic-cluster-policy"
MELLANOX = "15b3"


def add_rdma(status: NodeStatus, node: Node, installed: Installed) -> None:
    """Advertises the shared RDMA devices of the NicClusterPolicy, and the virtual functions of the SR-IOV policies."""
    if not node.hardware.rdma_interfaces:
        return
    if NETWORK_OPERATOR not in installed.releases:
        raise Unavailable("the Network Operator is not installed")
    require_feature_discovery(node, installed)
    status.labels[f"feature.node.kubernetes.io/pci-{MELLANOX}.present"] = "true"
    # The operator ignores a policy of any other name.
    policies = [
        each for each in installed.custom_resources.get(NIC_POLICIES, ()) if each["metadata"]["name"] == NIC_POLICY
    ]
    spec = dig(policies[0], "spec", {}) if policies else {}
    node = replace(node, labels={**status.labels, **node.labels})
    if ("ofedDriver" in spec or "rdmaSharedDevicePlugin" in spec) and node.is_selected({}, spec.get("nodeAffinity")):
        node.require_tolerated([*spec.get("tolerations", []), GPU_TOLERATION], "the NicClusterPolicy")
        status.resources |= _shared_devices(node, dig(spec, "rdmaSharedDevicePlugin.config", "{}"))
    status.resources |= _virtual_functions(node, installed)


def _shared_devices(node: Node, config: str) -> dict[str, int]:
    try:
        return {
            f"{entry.get('resourcePrefix') or 'rdma'}/{entry['resourceName']}": entry["rdmaHcaMax"]
            for entry in json.loads(config).get("configList", [])
            if _interfaces(node, dig(entry, "selectors.ifNames"), dig(entry, "selectors.vendors"))
        }
    except (ValueError, KeyError) as error:
        raise Unavailable(f"the shared RDMA plugin cannot read its configuration: {error!r}") from error


def _virtual_functions(node: Node, installed: Installed) -> dict[str, int]:
    release = installed.releases[NETWORK_OPERATOR]
    if not dig(release.values, "sriovNetworkOperator.enabled", False):
        return {}
    prefix = dig(release.values, "sriov-network-operator.operator.resourcePrefix", "nvidia.com")
    resources: dict[str, int] = {}
    for policy in installed.custom_resources.get(SRIOV_POLICIES, ()):
        spec: Json = policy["spec"]
        if policy["metadata"]["namespace"] == release.namespace and node.is_selected(spec["nodeSelector"]):
            vendor = dig(spec, "nicSelector.vendor")
            interfaces = _interfaces(node, dig(spec, "nicSelector.pfNames"), vendor and [vendor])
            name = f"{prefix}/{spec['resourceName']}"
            resources[name] = resources.get(name, 0) + len(interfaces) * spec["numVfs"]
    return {name: count for name, count in resources.items() if count}


def _interfaces(node: Node, names: list[str] | None, vendors: list[str] | None) -> list[str]:
    if vendors and MELLANOX not in vendors:
        return []
    return [name for name in node.hardware.rdma_interfaces if not names or name in names]
