"""Rules on overrides of the charts of NVIDIA's GPU Operator, Network Operator and DRA driver."""

from collections.abc import Iterator
from typing import Any

from gpuyard.policies.overrides import (
    UNSET,
    changed_values,
    dropped_tolerations,
    maps_in,
    override_at,
    override_problem,
)
from gpuyard.policies.registry import Problems, cluster_rule
from gpuyard.spec.accelerators.nvidia.names import is_nvidia, nvidia_pools
from gpuyard.spec.resolved import Cluster


def _has_fabric(cluster: Cluster, *kinds: str) -> bool:
    return any(pool.fabric and pool.fabric.spec.kind in kinds for pool in cluster.pools.values())


def _relied_on(cluster: Cluster) -> Iterator[tuple[str, Any, str]]:
    """Each value that must stay as it is: its path, the one override that is harmless, and the reason."""
    nodes, pools = cluster.site.nodes, nvidia_pools(cluster)
    for part, installer in (
        (("driver", nodes.driver), ("toolkit", nodes.toolkit)) if pools or cluster.spec.existing else ()
    ):
        why = nodes.decided_by.format(part=part, pool=pools[0].name if pools else "")
        yield f"gpu-operator.{part}.enabled", installer == "operator", why
    if nodes.toolkit == "host":
        yield "gpu-operator.cdi.nriPluginEnabled", False, "The chart refuses it without the operator's toolkit."
    else:
        yield "gpu-operator.cdi.enabled", True, "Without CDI, a pod that asks for no GPU can see them all."
    if any(not pool.spec.dra for pool in pools):
        why = "Without the device plugin no node offers a GPU, and Karpenter never removes such a node."
        yield "gpu-operator.devicePlugin.enabled", True, why
    yield "gpu-operator.devicePlugin.config", {}, "Each pool's `sharing` sets it, and quota counts on the result."
    yield "gpu-operator.mig.strategy", "", "It would replace each pool's own strategy, and rename the pools' resources."
    if any(pool.spec.sharing.mig for pool in pools):
        yield "gpu-operator.migManager.enabled", True, "Only the MIG manager makes the pools' slices."
        yield "gpu-operator.migManager.config", {}, "Each pool's `sharing.mig` sets it."
    yield "gpu-operator.operator.upgradeCRD", True, "Helm would keep the old CRD, which refuses a newer chart's fields."
    if not _has_fabric(cluster, "infiniband", "roce"):
        why = "The driver would wait for a Mellanox NIC driver, and no pool has InfiniBand or RoCE."
        yield "gpu-operator.driver.rdma.enabled", False, why
    if override_at(cluster, "gpu-operator.nfd.enabled") is not False and not nodes.has_only_device_plugin:
        why = "The GPU Operator runs node-feature-discovery, and two of them overwrite each other's labels."
        yield "network-operator.nfd.enabled", False, why
    if any(pool.fabric and pool.fabric.spec.vfs for pool in cluster.pools.values()):
        why = "Only the SR-IOV operator makes the virtual functions that `vfs` asks for."
        yield "network-operator.sriovNetworkOperator.enabled", True, why
    yield "nvidia-dra-driver.resources.gpus.enabled", True, "DRA pools would offer no GPU."
    yield "nvidia-dra-driver.gpuResourcesEnabledOverride", True, "The chart would refuse to hand out GPUs."


@cluster_rule("chart-override")
def derived_values_are_kept(cluster: Cluster) -> Problems:
    """An override changes no value that gpuyard derives from the pools and relies on."""
    yield from changed_values(cluster, _relied_on(cluster))
    rdma = "gpu-operator.driver.rdma"
    on_host = cluster.spec.existing and cluster.site.nodes.nic_driver == "host"
    if (
        on_host
        and override_at(cluster, f"{rdma}.enabled") is True
        and override_at(cluster, f"{rdma}.useHostMofed") is not True
    ):
        message = "With `nicDriver: host`, the GPU driver would wait for a NIC driver pod that never comes."
        yield override_problem(f"{rdma}.enabled", message, "Also set `useHostMofed: true`.")


def _variables(cluster: Cluster) -> Iterator[tuple[str, str, str, str]]:
    """Each environment variable that gpuyard sets: the operand, the name, the value, and what happens without it."""
    nodes = cluster.site.nodes
    if _has_fabric(cluster, "efa"):
        yield "devicePlugin", "MOFED_ENABLED", "false", "the plugin may mount every EFA device into each GPU pod"
    if not nodes.resets_gpus and any(pool.spec.sharing.mig for pool in nvidia_pools(cluster)):
        yield "migManager", "WITH_REBOOT", "true", "MIG mode may never change on EC2"
    if nodes.toolkit == "operator" and (paths := nodes.containerd):
        yield "toolkit", "CONTAINERD_SOCKET", paths.socket, "the toolkit cannot reach containerd"
        yield "toolkit", "CONTAINERD_CONFIG", paths.config, "the toolkit edits a file that containerd does not read"


@cluster_rule("chart-list")
def lists_are_repeated(cluster: Cluster) -> Problems:
    """Helm replaces lists whole, so an override of `env` or `tolerations` repeats what the pools need."""
    for part, name, needed, otherwise in _variables(cluster):
        if (value := override_at(cluster, path := f"gpu-operator.{part}.env")) is not UNSET:
            given = {each.get("value") == needed for each in maps_in(value) if each.get("name") == name}
            if given != {True}:
                message = f"This list replaces gpuyard's, and without {name}={needed}, {otherwise}."
                yield override_problem(path, message, f'Make it hold {{name: {name}, value: "{needed}"}}.')
    discovered = [pool for pool in cluster.pools.values() if is_nvidia(pool) or pool.fabric]
    served = {
        "gpu-operator.daemonsets.tolerations": nvidia_pools(cluster),
        "gpu-operator.node-feature-discovery.worker.tolerations": discovered,
        "nvidia-dra-driver.kubeletPlugin.tolerations": [pool for pool in discovered if pool.spec.dra],
    }
    for path, pools in served.items():
        yield from dropped_tolerations(cluster, path, pools)


@cluster_rule("gpu-isolation")
def gpus_are_passed_by_cdi(cluster: Cluster) -> Problems:
    """While `security.gpuIsolation` is on, no override makes the device plugin pass GPUs in NVIDIA_VISIBLE_DEVICES."""
    if not cluster.spec.security.gpu_isolation or not nvidia_pools(cluster) or cluster.spec.has_own("gpu-operator"):
        return
    cdi, variables = "gpu-operator.cdi.enabled", "gpu-operator.devicePlugin.env"
    strategies = [
        each for each in maps_in(override_at(cluster, variables)) if each.get("name") == "DEVICE_LIST_STRATEGY"
    ]
    without_cdi = {
        cdi: override_at(cluster, cdi) is False,
        variables: any("cdi-" not in str(each.get("value")) for each in strategies),
    }
    for path in filter(without_cdi.get, without_cdi):
        yield override_problem(
            path,
            "Without CDI, jobs would get no GPU: the nodes ignore NVIDIA_VISIBLE_DEVICES in unprivileged containers.",
            "Remove the override, or set security.gpuIsolation to false, which lets any container see every GPU.",
        )


@cluster_rule("monitoring-override")
def dcgm_fields_are_exported(cluster: Cluster) -> Problems:
    if not cluster.spec.monitoring.enabled:
        return
    if override_at(cluster, path := "gpu-operator.dcgmExporter.config") not in (UNSET, None):
        message = "This replaces the whole list of DCGM fields, and an alert whose field is not exported never fires."
        yield override_problem(path, message, "Add your fields to `monitoring.extraCounters` instead.")
    if override_at(cluster, path := "gpu-operator.dcgmExporter.enabled") is False:
        message = "Without the DCGM exporter, no alert about a GPU can fire."
        yield override_problem(path, message, "Remove this, or set `monitoring: false`.")
