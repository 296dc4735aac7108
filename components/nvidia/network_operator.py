"""NVIDIA's Network Operator, for InfiniBand and RoCE."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import pulumi

from gpuyard.components.addons.platform import Installed, Platform
from gpuyard.components.base import Component
from gpuyard.components.cluster.daemon_sets import on_pools
from gpuyard.components.cluster.namespaces import addon_namespace, platform_namespace
from gpuyard.components.cluster.priority import priority_class, priority_class_name
from gpuyard.components.kubernetes import Manifest, chart_pull_secret, declare, manifest, release
from gpuyard.components.nvidia.fabric_networks import address_pools, networks, sriov_policies
from gpuyard.components.nvidia.nodes import Nodes, node_software
from gpuyard.components.preflight import require
from gpuyard.spec.accelerators.nvidia.addons.network_operator import ADDON
from gpuyard.spec.accelerators.nvidia.images import DOCA_DRIVER, NETWORK_OPERANDS
from gpuyard.spec.addons.record import Addon
from gpuyard.spec.charts import ChartSettings
from gpuyard.spec.names import POOL_LABEL
from gpuyard.spec.resolved import Pool
from gpuyard.spec.resolved.fabric import NETWORK_NAMESPACE, Fabric
from gpuyard.spec.sites.profile import NodeSoftware

_MELLANOX = "nvcr.io/nvidia/mellanox"
# Pulumi waits for this part alone. The whole policy is never `ready` if a Mellanox node outside the pools has another
# kernel, nor while a node runs a driver pod from before the policy last changed.
_IPAM_READY = 'jsonpath={.status.appliedStates[?(@.name=="state-nv-ipam-cni")].state}=ready'


class NetworkOperator(Component):
    """Installs the Network Operator, and sets up each pool's RDMA devices and networks.

    Make it depend on the GPU Operator, whose node-feature-discovery it uses: two would overwrite each other's labels.
    """

    def __init__(
        self,
        name: str,
        pools: Sequence[Pool],
        existing: Nodes,
        *,
        settings: ChartSettings | None = None,
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        for pool in pools:
            require(pool)
        super().__init__("cluster:NetworkOperator", name, opts)
        settings, nodes = settings or ChartSettings(), node_software(existing)
        fabrics = {pool.name: pool.fabric for pool in pools if pool.fabric}
        namespace = declare(name, addon_namespace(ADDON), self.child())
        values = operator_values(list(fabrics.values()), nodes)
        if nodes.has_only_device_plugin:
            values["node-feature-discovery"] = {"worker": {"tolerations": on_pools(pools)}}
        priority = declare(name, priority_class(ADDON.key), self.child())
        self.release = release(name, ADDON.charts[0], values, settings, self.child(namespace, priority))
        policy = declare(name, nic_cluster_policy(pools, nodes, settings), self.child(self.release))

        for each, fabric in fabrics.items():
            for body in sriov_policies(each, fabric):
                self._declare(body, policy)
        if any(fabric.networks for fabric in fabrics.values()):
            network_namespace = declare(
                f"{name}-networks", platform_namespace(NETWORK_NAMESPACE, "restricted"), self.child()
            )
            for each, fabric in fabrics.items():
                for addresses, network in zip(address_pools(each, fabric), networks(fabric), strict=True):
                    self._declare(network, network_namespace, self._declare(addresses, policy))
        self.register_outputs({"namespace": self.release.namespace})

    @classmethod
    def for_addon(cls, addon: Addon, platform: Platform, opts: pulumi.ResourceOptions) -> Installed:
        cluster = platform.cluster
        pools, nodes = addon.pools_in(cluster), cluster.site.nodes
        operator = cls(f"{platform.name}-network-operator", pools, nodes, settings=cluster.spec, opts=opts)
        return Installed([operator], operator, priority_class_name(addon.key))

    def _declare(self, body: Manifest, *after: pulumi.Resource) -> pulumi.Resource:
        return declare(f"{self.component_name}-{body['metadata']['name']}", body, self.child(*after))


def operator_values(fabrics: Sequence[Fabric], nodes: NodeSoftware) -> dict[str, Any]:
    """The values of the Network Operator's chart."""
    operator: dict[str, Any] = {}
    sriov: dict[str, Any] = {}
    if nodes.distribution == "k3s":
        binaries = "/var/lib/rancher/k3s/data/cni"
        operator |= {"cniBinDirectory": binaries, "cniNetworkDirectory": "/var/lib/rancher/k3s/agent/etc/cni/net.d"}
        sriov["operator"] = {"cniBinPath": binaries}
    return {
        # The GPU Operator runs node-feature-discovery, if there is one.
        "nfd": {"enabled": nodes.has_only_device_plugin},
        "operator": operator,
        "sriovNetworkOperator": {"enabled": any(fabric.spec.vfs for fabric in fabrics)},
        "sriov-network-operator": sriov,
    }


def nic_cluster_policy(pools: Sequence[Pool], nodes: NodeSoftware, settings: ChartSettings) -> Manifest:
    """The NicClusterPolicy, which tells the operator what to run on the nodes of the pools that have a fabric."""

    def operand(image: str, version: str = NETWORK_OPERANDS) -> dict[str, Any]:
        secrets = {"imagePullSecrets": [chart_pull_secret("network-operator")]} if settings.pull_secrets else {}
        return {"image": image, "repository": settings.mirror.image(_MELLANOX), "version": version, **secrets}

    fabrics = {pool.name: pool.fabric for pool in pools if pool.fabric}
    in_pools = {"key": POOL_LABEL, "operator": "In", "values": sorted(fabrics)}
    spec: dict[str, Any] = {
        "tolerations": on_pools(pool for pool in pools if pool.fabric),
        # Loading the driver takes a node's Mellanox interfaces down, so it must stay off nodes outside the pools.
        "nodeAffinity": {
            "requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [{"matchExpressions": [in_pools]}]}
        },
    }
    if nodes.nic_driver == "operator":
        # rdma-core loads rpcrdma at boot, and without this setting the driver's container exits when it finds that.
        unloading = [{"name": "UNLOAD_STORAGE_MODULES", "value": "true"}]
        # No `upgradePolicy`: it would drain every fabric node at any change of this policy, such as a new pool.
        spec["ofedDriver"] = operand("doca-driver", DOCA_DRIVER) | {"env": unloading}
    if shared := _shared_devices(fabrics):
        config = json.dumps({"configList": shared})
        spec["rdmaSharedDevicePlugin"] = operand("k8s-rdma-shared-dev-plugin") | {"config": config}

    annotations = {}
    if attached := [fabric.spec for fabric in fabrics.values() if fabric.networks]:
        spec["nvIpam"] = operand("nvidia-k8s-ipam")
        spec["secondaryNetwork"] = {"multus": operand("multus-cni"), "cniPlugins": operand("plugins")}
        if any(each.kind == "infiniband" and not each.vfs for each in attached):
            spec["secondaryNetwork"]["ipoib"] = operand("ipoib-cni")
        # The CRD of address pools comes with the operand, not with the chart.
        annotations = {"pulumi.com/waitFor": _IPAM_READY, "pulumi.com/timeoutSeconds": "1800"}
    # The operator ignores a policy of any other name.
    return manifest(
        "mellanox.com/v1alpha1", "NicClusterPolicy", "nic-cluster-policy", annotations=annotations, spec=spec
    )


def _shared_devices(fabrics: Mapping[str, Fabric]) -> list[dict[str, Any]]:
    return [
        {
            "resourceName": resource.removeprefix("rdma/"),
            "rdmaHcaMax": pods,
            "selectors": {"ifNames": list(fabric.spec.interfaces)},
        }
        for _, fabric in sorted(fabrics.items())
        if not fabric.spec.vfs
        for resource, pods in fabric.devices.items()
    ]
