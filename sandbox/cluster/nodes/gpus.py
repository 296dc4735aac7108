"""What the GPU Operator (v26.7.0) and NVIDIA's DRA driver (0.4.1) make of one node, given their values."""

from collections.abc import Mapping
from dataclasses import replace

from gpuyard.kube.client import Json
from gpuyard.sandbox.cluster.fields import dig
from gpuyard.sandbox.cluster.helm import Release
from gpuyard.sandbox.cluster.nodes import device_plugin
from gpuyard.sandbox.cluster.nodes.state import GPU_TOLERATION, Absent, Advert, Installed, Node
from gpuyard.spec.catalog import GpuModel

OPERATOR, NETWORK_OPERATOR, DRA_DRIVER = "gpu-operator", "network-operator", "dra-driver-nvidia-gpu"
MIG_CONFIG, MIG_STATE = "nvidia.com/mig.config", "nvidia.com/mig.config.state"
PLUGIN_CONFIG = "nvidia.com/device-plugin.config"
DEPLOY = "nvidia.com/gpu.deploy."
CONTROL_PLANE_TOLERATION = {"key": "node-role.kubernetes.io/control-plane", "operator": "Exists"}
PRODUCTS = {
    "T4": "Tesla-T4",
    "A100-SXM-40GB": "NVIDIA-A100-SXM4-40GB",
    "A100-SXM-80GB": "NVIDIA-A100-SXM4-80GB",
    "H100-SXM-80GB": "NVIDIA-H100-80GB-HBM3",
    "H200-SXM-141GB": "NVIDIA-H200",
}


def product(gpu: GpuModel) -> str:
    return PRODUCTS.get(gpu.name, f"NVIDIA-{gpu.name}")


def require_feature_discovery(node: Node, installed: Installed) -> None:
    """Both operators find their nodes by the labels of Node Feature Discovery, which either chart may bring."""
    releases = [installed.releases[chart] for chart in (OPERATOR, NETWORK_OPERATOR) if chart in installed.releases]
    bringing = [release for release in releases if dig(release.values, "nfd.enabled", True)]
    if not bringing and node.hardware.image:  # an existing cluster may run its own
        raise Absent("nothing runs Node Feature Discovery")
    for release in bringing[:1]:
        worker = dig(release.values, "node-feature-discovery.worker", {})
        tolerations = dig(worker, "tolerations", [GPU_TOLERATION, CONTROL_PLANE_TOLERATION])
        node.require_tolerated(tolerations, "the worker of Node Feature Discovery")
        if not node.is_selected(dig(worker, "nodeSelector", {}), dig(worker, "affinity.nodeAffinity")):
            raise Absent("the worker of Node Feature Discovery does not select this node")


def add_gpus(advert: Advert, node: Node, installed: Installed, partitioned: bool) -> None:
    """`partitioned` is false while the MIG manager has yet to act."""
    hardware, release = node.hardware, installed.releases.get(OPERATOR)
    if hardware.gpu is None:
        return
    whole: device_plugin.Cards = [None] * hardware.gpus
    if hardware.image.startswith("BOTTLEROCKET") and "NVIDIA" in hardware.image:
        advert.resources |= device_plugin.advertise(whole, device_plugin.bottlerocket_config(hardware.user_data), "")
        return
    if release is None:
        raise Absent("the GPU Operator is not installed")
    require_feature_discovery(node, installed)
    advert.labels |= {"feature.node.kubernetes.io/pci-10de.present": "true", "nvidia.com/gpu.present": "true"}
    if not dig(release.values, "clusterPolicy.deployCR", True) or node.labels.get(DEPLOY + "operands") == "false":
        raise Absent("the GPU Operator's operands are switched off")
    advert.default_labels |= {DEPLOY + "device-plugin": "true"}
    node.require_tolerated(dig(release.values, "daemonsets.tolerations") or [GPU_TOLERATION], "the GPU Operator")
    _require_driver(node)

    discovers = _runs(node, release, "gfd", "gpu-feature-discovery")
    if discovers:
        advert.labels |= {
            "nvidia.com/gpu.product": product(hardware.gpu),
            "nvidia.com/gpu.count": str(hardware.gpus),
            "nvidia.com/mig.capable": str(bool(hardware.gpu.mig)).lower(),
        }
    cards = whole
    # The MIG manager and the MPS daemon follow labels of GPU feature discovery.
    if discovers and hardware.gpu.mig and _runs(node, release, "migManager", "mig-manager"):
        cards = _manage_mig(advert, node, hardware.gpu, installed, partitioned) or whole
    if _runs(node, release, "devicePlugin", "device-plugin"):
        config = _plugin_config(node, release, installed)
        if dig(config, "sharing.mps.resources") and not discovers:
            raise Absent("the MPS daemon needs GPU feature discovery")
        advert.resources |= device_plugin.advertise(cards, config, _forced_strategy(release.values))


def add_dra_gpus(advert: Advert, node: Node, installed: Installed) -> None:
    release, operator = installed.releases.get(DRA_DRIVER), installed.releases.get(OPERATOR)
    if release is None or node.hardware.gpu is None or not serves_dra_gpus(release):
        return
    plugin = dig(release.values, "kubeletPlugin", {})
    node = replace(node, labels={**advert.labels, **node.labels})
    affinity = dig(plugin, "affinity.nodeAffinity")
    found = affinity or "nvidia.com/gpu.present" in node.labels  # the chart's default affinity
    if not found or not node.is_selected(dig(plugin, "nodeSelector", {}), affinity):
        return
    node.require_tolerated(dig(plugin, "tolerations", [GPU_TOLERATION]), "the DRA driver")
    _require_driver(node)
    root = "/"
    if operator and "NVIDIA" not in node.hardware.image and _runs(node, operator, "driver", "driver"):
        node.require_tolerated(dig(operator.values, "daemonsets.tolerations") or [GPU_TOLERATION], "the driver")
        root = dig(operator.values, "hostPaths.driverInstallDir", "/run/nvidia/driver")
    if dig(release.values, "nvidiaDriverRoot", "/") != root:
        raise Absent(f"the DRA driver's nvidiaDriverRoot is not {root}, where the driver is")
    advert.dra_gpus = node.hardware.gpus


def serves_dra_gpus(release: Release) -> bool:
    enabled = dig(release.values, "resources.gpus.enabled", True)
    return bool(enabled and dig(release.values, "gpuResourcesEnabledOverride", False))


def _runs(node: Node, release: Release, values_key: str, label: str) -> bool:
    enabled = dig(release.values, f"{values_key}.enabled", True)
    return bool(enabled) and node.labels.get(DEPLOY + label, "true") == "true"


def _require_driver(node: Node) -> None:
    if "NVIDIA" not in node.hardware.image and not node.hardware.image_is_unknown:
        raise Absent(f"{node.hardware.image} has no NVIDIA driver, and the GPU Operator has none for it")


def _forced_strategy(values: Json) -> str:
    """The environment beats the node's file, and the operator sets it from `mig.strategy`."""
    environment = {entry["name"]: entry.get("value") for entry in dig(values, "devicePlugin.env", [])}
    return str(environment.get("MIG_STRATEGY") or values.get("mig", {}).get("strategy", "single") or "")


def config_map(installed: Installed, operand: str) -> tuple[tuple[str, str], Mapping[str, str] | None]:
    """The namespace and name of the ConfigMap that the operand is told to mount, and its files if it exists."""
    release = installed.releases[OPERATOR]
    config = dig(release.values, f"{operand}.config", {})
    name = (release.namespace, dig(config, "name", ""))
    return name, installed.config_maps.get(name, dig(config, "data") if dig(config, "create") else None)


def _files(installed: Installed, operand: str) -> Mapping[str, str] | None:
    (namespace, name), files = config_map(installed, operand)
    if name and files is None:
        raise Absent(f"{operand} waits for the ConfigMap {namespace}/{name}")
    return files if name else None


def _plugin_config(node: Node, release: Release, installed: Installed) -> Json:
    files = _files(installed, "devicePlugin")
    key = node.labels.get(PLUGIN_CONFIG) or dig(release.values, "devicePlugin.config.default")
    if files is None or not key:
        return {}
    if key not in files:
        raise Absent(f"the device plugin's ConfigMap has no key {key}")
    return device_plugin.parse(files[key])


def _manage_mig(
    advert: Advert, node: Node, gpu: GpuModel, installed: Installed, partitioned: bool
) -> device_plugin.Cards | None:
    release = installed.releases[OPERATOR]
    if dig(release.values, "migManager.config.default", "all-disabled") == "all-disabled":
        advert.default_labels[MIG_CONFIG] = "all-disabled"
    name = node.labels.get(MIG_CONFIG) or advert.default_labels.get(MIG_CONFIG)
    if not name:
        return None
    try:
        files = _files(installed, "migManager")
        custom = None if files is None else files.get("config.yaml", "")
        cards = device_plugin.partition(gpu, node.hardware.gpus, name, custom)
    except Absent as reason:
        advert.labels[MIG_STATE] = "failed"
        advert.reasons.append(str(reason))
        return None
    done = partitioned or all(card is None for card in cards)
    advert.labels[MIG_STATE] = "success" if done else "pending"
    return cards if done else None
