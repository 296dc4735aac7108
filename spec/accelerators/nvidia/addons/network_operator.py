"""NVIDIA's Network Operator, for InfiniBand and RoCE. It uses the GPU Operator's node-feature-discovery."""

from typing import TYPE_CHECKING

from gpuyard.spec.addons.chart import Chart, Image
from gpuyard.spec.addons.opening import Opening
from gpuyard.spec.addons.record import Addon, Pods

if TYPE_CHECKING:
    from gpuyard.spec.resolved import Pool


def _serves(pool: "Pool") -> bool:
    return bool(pool.fabric and pool.fabric.spec.kind in ("infiniband", "roce"))


_CHART = Chart(
    key="network-operator",
    repository="https://helm.ngc.nvidia.com/nvidia",
    version="26.4.1",
    images=(
        Image("operator", "{repository=nvcr.io/nvidia/cloud-native}/{image=network-operator}:{tag=v26.4.1}"),
        Image(
            "operator.ofedDriver.initContainer",
            "{repository=nvcr.io/nvidia/mellanox}/{image=network-operator-init-container}:"
            "{version=network-operator-v26.4.1}",
        ),
        Image(
            "node-feature-discovery.image",
            "{repository=nvcr.io/nvidia/mellanox/node-feature-discovery}:{tag=network-operator-v26.4.1}",
            {"nfd.enabled": True},
        ),
        Image(
            "sriov-network-operator.images",
            "{operator=nvcr.io/nvidia/mellanox/sriov-network-operator:network-operator-v26.4.1}",
            {"sriovNetworkOperator.enabled": False},
        ),
        Image(
            "sriov-network-operator.images",
            "{sriovConfigDaemon=nvcr.io/nvidia/mellanox/sriov-network-operator-config-daemon:network-operator-v26.4.1}",
            {"sriovNetworkOperator.enabled": False},
        ),
        Image(
            "sriov-network-operator.images",
            "{sriovCni=nvcr.io/nvidia/mellanox/sriov-cni:network-operator-v26.4.1}",
            {"sriovNetworkOperator.enabled": False},
        ),
        Image(
            "sriov-network-operator.images",
            "{ibSriovCni=nvcr.io/nvidia/mellanox/ib-sriov-cni:network-operator-v26.4.1}",
            {"sriovNetworkOperator.enabled": False},
        ),
        Image(
            "sriov-network-operator.images",
            "{ovsCni=nvcr.io/nvidia/mellanox/ovs-cni-plugin:network-operator-v26.4.1}",
            {"sriovNetworkOperator.enabled": False},
        ),
        Image(
            "sriov-network-operator.images",
            "{rdmaCni=nvcr.io/nvidia/mellanox/rdma-cni:network-operator-v26.4.1}",
            {"sriovNetworkOperator.enabled": False},
        ),
        Image(
            "sriov-network-operator.images",
            "{sriovDevicePlugin=nvcr.io/nvidia/mellanox/sriov-network-device-plugin:network-operator-v26.4.1}",
            {"sriovNetworkOperator.enabled": False},
        ),
    ),
    pull_secrets={"imagePullSecrets": "names", "sriov-network-operator.imagePullSecrets": "names"},
    upgrade_crds=False,
    patch_priority=True,
)

ADDON = Addon(
    key="network-operator",
    component="gpuyard.components.nvidia.network_operator:NetworkOperator",
    stage="devices",
    when=lambda cluster: any(map(_serves, cluster.pools.values())),
    needs=("gpu-operator",),
    namespace="nvidia-network-operator",
    pod_security="privileged",
    charts=(_CHART,),
    pods=(Pods(1, 5, 64),),
    monitors=(),
    job_kinds=(),
    access=Opening(),
    serves=_serves,
)
