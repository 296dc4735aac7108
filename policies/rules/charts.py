"""Overrides of chart values that would break what gpuyard derives, and mirrors."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from pydantic.alias_generators import to_camel

from gpuyard.policies.overrides import (
    UNSET,
    changed_values,
    dropped_tolerations,
    maps_in,
    override_at,
    override_problem,
)
from gpuyard.policies.registry import Problem, Problems, cluster_rule
from gpuyard.spec.addons.catalog import addon_of_chart
from gpuyard.spec.addons.record import Switch
from gpuyard.spec.charts import REGISTRY
from gpuyard.spec.resolved import Cluster, Pool


def _on_fabric(cluster: Cluster, *kinds: str) -> list[Pool]:
    return [pool for pool in cluster.pools.values() if pool.fabric and pool.fabric.spec.kind in kinds]


def _derived(cluster: Cluster) -> Iterator[tuple[str, Any, str]]:
    """Each value that must stay as it is: its path, the one override that is harmless, and the reason."""
    existing, pools = cluster.spec.existing, cluster.gpu_pools
    for part in ("driver", "toolkit"):
        if existing:
            yield f"gpu-operator.{part}.enabled", getattr(existing, part) == "operator", f"`existing.{part}` sets it."
        elif pools:
            why = f"The pool {pools[0].name} runs EKS's Amazon Linux NVIDIA AMI, which has its own {part}."
            yield f"gpu-operator.{part}.enabled", False, why
    if not existing or existing.toolkit == "host":
        yield "gpu-operator.cdi.nriPluginEnabled", False, "The chart refuses it without the operator's toolkit."
    else:
        yield "gpu-operator.cdi.enabled", True, "Without CDI, a pod that asks for no GPU can see them all."
    if any(not pool.spec.dra for pool in pools):
        why = "Without the device plugin no node offers a GPU, and Karpenter never removes such a node."
        yield "gpu-operator.devicePlugin.enabled", True, why
    yield "gpu-operator.devicePlugin.config", {}, "Each pool's `sharing` sets it, and quota counts on the result."
    yield "gpu-operator.mig.strategy", "", "It would beat each pool's own strategy, and rename the pools' resources."
    if any(pool.spec.sharing.mig for pool in pools):
        yield "gpu-operator.migManager.enabled", True, "Only the MIG manager makes the pools' slices."
        yield "gpu-operator.migManager.config", {}, "Each pool's `sharing.mig` sets it."
    yield "gpu-operator.operator.upgradeCRD", True, "Helm would keep the old CRD, which refuses a newer chart's fields."
    if not _on_fabric(cluster, "infiniband", "roce"):
        why = "The driver would wait for a Mellanox NIC driver, and no pool has InfiniBand or RoCE."
        yield "gpu-operator.driver.rdma.enabled", False, why
    if override_at(cluster, "gpu-operator.nfd.enabled") is not False:
        yield "network-operator.nfd.enabled", False, "The GPU Operator runs node-feature-discovery, and two fight."
    if any(pool.fabric and pool.fabric.spec.vfs for pool in cluster.pools.values()):
        yield "network-operator.sriovNetworkOperator.enabled", True, "Only it makes the functions that `vfs` asks for."
    yield "nvidia-dra-driver.resources.gpus.enabled", True, "DRA pools would offer no GPU."
    yield "nvidia-dra-driver.gpuResourcesEnabledOverride", True, "The chart would refuse to hand out GPUs."


@cluster_rule("chart-override")
def derived_values_stand(cluster: Cluster) -> Problems:
    """An override changes no value that gpuyard derives from the pools and relies on."""
    yield from changed_values(cluster, _derived(cluster))
    rdma = "gpu-operator.driver.rdma"
    on_host = cluster.spec.existing and cluster.spec.existing.nic_driver == "host"
    if (
        on_host
        and override_at(cluster, f"{rdma}.enabled") is True
        and override_at(cluster, f"{rdma}.useHostMofed") is not True
    ):
        message = "With `nicDriver: host`, the GPU driver would wait for a NIC driver pod that never comes."
        yield override_problem(f"{rdma}.enabled", message, "Also set `useHostMofed: true`.")


def _variables(cluster: Cluster) -> Iterator[tuple[str, str, str, str]]:
    existing = cluster.spec.existing
    if _on_fabric(cluster, "efa"):
        yield "devicePlugin", "MOFED_ENABLED", "false", "the plugin may mount every EFA device into each GPU pod"
    if not existing and any(pool.spec.sharing.mig for pool in cluster.gpu_pools):
        yield "migManager", "WITH_REBOOT", "true", "MIG mode may never change on EC2"
    if existing and existing.toolkit == "operator" and (paths := existing.containerd_paths):
        yield "toolkit", "CONTAINERD_SOCKET", paths.socket, "the toolkit cannot reach containerd"
        yield "toolkit", "CONTAINERD_CONFIG", paths.config, "the toolkit edits a file that containerd does not read"


@cluster_rule("chart-list")
def variables_are_repeated(cluster: Cluster) -> Problems:
    """Helm replaces lists whole, so an override of `env` or `tolerations` repeats what the pools need."""
    for part, name, needed, otherwise in _variables(cluster):
        if (value := override_at(cluster, path := f"gpu-operator.{part}.env")) is not UNSET:
            given = {each.get("value") == needed for each in maps_in(value) if each.get("name") == name}
            if given != {True}:
                message = f"This list replaces gpuyard's, and without {name}={needed}, {otherwise}."
                yield override_problem(path, message, f'Make it hold {{name: {name}, value: "{needed}"}}.')


@cluster_rule("chart-list")
def tolerations_are_repeated(cluster: Cluster) -> Problems:
    with_devices = [pool for pool in cluster.pools.values() if pool.gpu or pool.fabric]
    served: dict[str, Iterable[Pool]] = {
        "gpu-operator.daemonsets.tolerations": cluster.gpu_pools,
        "gpu-operator.node-feature-discovery.worker.tolerations": with_devices,
        "nvidia-dra-driver.kubeletPlugin.tolerations": [pool for pool in with_devices if pool.spec.dra],
        "kube-prometheus-stack.prometheus-node-exporter.tolerations": cluster.pools.values(),
    }
    for path, pools in served.items():
        yield from dropped_tolerations(cluster, path, pools)


def _leaves(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(item, f"{path}.{key}")
    else:
        yield path, value


@cluster_rule("chart-value")
def values_mean_what_they_say(cluster: Cluster) -> Problems:
    """An override uses no `latest` tag, and no text for a switch: Helm takes `no` and `"false"` for true."""
    for chart, spec in sorted(cluster.spec.charts.items()):
        for path, value in _leaves(spec.values, f"charts.{chart}.values"):
            if not isinstance(value, str):
                continue
            if (path.endswith((".tag", ".version")) and value == "latest") or value.endswith(":latest"):
                yield Problem(path, "`latest` can change under a running cluster.", "Give a version or a digest.")
            elif path.lower().endswith(("enabled", ".create")) and value.lower() in ("no", "n", "off", "false"):
                message = f"Pulumi hands on {value!r} as text, and to Helm any text is true."
                yield Problem(path, message, "Write false, without quotes.")


@cluster_rule("no-effect", "warning")
def overridden_charts_are_installed(cluster: Cluster) -> Problems:
    installed = {chart.key for addon in cluster.addons.values() for chart in addon.charts}
    for key in sorted(cluster.spec.charts.keys() - installed):
        addon = addon_of_chart(key)
        # An override of an operator that `existing.installed` names is another rule's to point out.
        if not (addon.adoptable and cluster.spec.has_own(addon.key)):
            switch = f", or set `{addon.stage}.{to_camel(addon.field)}`" if isinstance(addon.when, Switch) else ""
            yield Problem(f"charts.{key}", f"Nothing in this cluster installs {key}.", f"Remove the override{switch}.")


@cluster_rule("mirror")
def mirrors_are_addresses(cluster: Cluster) -> Problems:
    """`mirror.charts` is an `https://`, `http://` or `oci://` address or a folder; `mirror.images` is a registry."""
    charts, images = cluster.spec.mirror.charts, cluster.spec.mirror.images
    if charts and "://" in charts and not re.fullmatch(r"(https?|oci)://[^\s@]+", charts):
        fix = "Give an https:// or oci:// address without credentials, or a folder's path."
        yield Problem("mirror.charts", "This address has credentials, spaces or a scheme that Helm does not take.", fix)
    if images and not re.fullmatch(REGISTRY, images):
        fix = "Write a host and an optional path, without https://, such as registry.example/cache."
        yield Problem("mirror.images", "This is not a registry, so no image's name can begin with it.", fix)
