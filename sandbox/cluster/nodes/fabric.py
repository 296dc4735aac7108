"""What the EFA device plugin (v0.5.30) and the Network Operator (26.4.1) make of one node."""

import json
from dataclasses import replace

from gpuyard.kube.client import Json
from gpuyard.sandbox.cluster.fields import dig
from gpuyard.sandbox.cluster.nodes.gpus import NETWORK_OPERATOR, require_feature_discovery
from gpuyard.sandbox.cluster.nodes.state import GPU_TOLERATION, Absent, Advert, Installed, Node

EFA_PLUGIN = "aws-efa-k8s-device-plugin"
NIC_POLICY = "nic-cluster-policy"
MELLANOX = "15b3"


def add_efa(advert: Advert, node: Node, installed: Installed) -> None:
    if not node.hardware.efa_interfaces:
        return
    if EFA_PLUGIN not in installed.releases:
        raise Absent("the EFA device plugin is not installed")
    values = installed.releases[EFA_PLUGIN].values
    node.require_tolerated(dig(values, "tolerations", []), "the EFA device plugin")
    types = dig(values, "supportedInstanceLabels.values")
    listed = types is None or node.labels["node.kubernetes.io/instance-type"] in types
    if not listed or not node.is_selected(dig(values, "nodeSelector", {})):
        raise Absent("the EFA device plugin does not select this node")
    advert.resources["vpc.amazonaws.com/efa"] = node.hardware.efa_interfaces


def add_rdma(advert: Advert, node: Node, installed: Installed) -> None:
    if not node.hardware.rdma_interfaces:
        return
    if NETWORK_OPERATOR not in installed.releases:
        raise Absent("the Network Operator is not installed")
    require_feature_discovery(node, installed)
    advert.labels[f"feature.node.kubernetes.io/pci-{MELLANOX}.present"] = "true"
    # The operator ignores a policy of any other name.
    policies = [policy for policy in installed.nic_policies if policy["metadata"]["name"] == NIC_POLICY]
    spec = dig(policies[0], "spec", {}) if policies else {}
    node = replace(node, labels={**advert.labels, **node.labels})
    if ("ofedDriver" in spec or "rdmaSharedDevicePlugin" in spec) and node.is_selected({}, spec.get("nodeAffinity")):
        node.require_tolerated([*spec.get("tolerations", []), GPU_TOLERATION], "the NicClusterPolicy")
        advert.resources |= _shared_devices(node, dig(spec, "rdmaSharedDevicePlugin.config", "{}"))
    advert.resources |= _virtual_functions(node, installed)


def _shared_devices(node: Node, config: str) -> dict[str, int]:
    try:
        return {
            f"{entry.get('resourcePrefix') or 'rdma'}/{entry['resourceName']}": entry["rdmaHcaMax"]
            for entry in json.loads(config).get("configList", [])
            if _interfaces(node, dig(entry, "selectors.ifNames"), dig(entry, "selectors.vendors"))
        }
    except (ValueError, KeyError) as error:
        raise Absent(f"the shared RDMA plugin cannot read its configuration: {error!r}") from error


def _virtual_functions(node: Node, installed: Installed) -> dict[str, int]:
    release = installed.releases[NETWORK_OPERATOR]
    if not dig(release.values, "sriovNetworkOperator.enabled", False):
        return {}
    prefix = dig(release.values, "sriov-network-operator.operator.resourcePrefix", "nvidia.com")
    resources: dict[str, int] = {}
    for policy in installed.sriov_policies:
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
