"""What NVIDIA's device plugin (v0.20.0) and MIG manager make of their configuration files."""

import tomllib
from collections import Counter
from collections.abc import Mapping, Sequence

import yaml

from gpuyard.kube.client import Json
from gpuyard.sandbox.cluster.fields import dig
from gpuyard.sandbox.cluster.nodes.state import Absent
from gpuyard.spec.catalog import GpuModel, layout_fits

GPU = "nvidia.com/gpu"

Cards = Sequence[Mapping[str, int] | None]
"""For each card, its MIG instances by profile, or None with MIG off."""


def parse(text: str) -> Json:
    try:
        config = yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise Absent(f"a configuration file is not YAML: {error}") from error
    if dig(config, "version", "v1") != "v1" or not isinstance(config, dict | None):
        raise Absent("a configuration file is not of version v1")
    return config or {}


def partition(gpu: GpuModel, count: int, name: str, custom: str | None) -> Cards:
    """The cards under the layout of this name. A custom file replaces the layouts that the manager generates."""
    generated = {f"all-{profile.replace('+', '.')}": _filled_with(gpu, profile) for profile in gpu.mig}
    generated["all-disabled"] = [{"devices": "all", "mig-enabled": False}]
    layouts = generated if custom is None else parse(custom).get("mig-configs", {})
    if name not in layouts:
        raise Absent(f"the MIG manager has no layout {name}")
    cards: list[Mapping[str, int] | None] = [None] * count
    for entry in layouts[name]:
        instances = entry.get("mig-devices", {}) if entry.get("mig-enabled") else None
        if instances and not (instances.keys() <= gpu.mig.keys() and layout_fits(gpu.mig, instances)):
            raise Absent(f"the MIG layout {name} does not fit the {gpu.title}")
        for index in range(count):
            if entry["devices"] == "all" or index in entry["devices"]:
                cards[index] = instances
    return cards


def advertise(cards: Cards, config: Json, forced_strategy: str) -> dict[str, int]:
    strategy = forced_strategy or dig(config, "flags.migStrategy", "none")
    devices = _devices(cards, strategy)
    mps = dig(config, "sharing.mps.resources")
    if mps and strategy == "mixed":
        raise Absent("the device plugin refuses MPS under the mixed MIG strategy")
    if mps and any(cards):
        raise Absent("the device plugin refuses MPS on MIG devices")
    sharing = dig(config, "sharing.mps" if mps else "sharing.timeSlicing", {})
    for resource in sharing.get("resources", []):
        if resource.get("replicas", 0) < 2:
            raise Absent("the device plugin refuses fewer than 2 replicas")
        name = resource["name"] if "/" in resource["name"] else f"nvidia.com/{resource['name']}"
        if name in devices:
            count = devices.pop(name) * resource["replicas"]
            devices[f"{name}.shared" if sharing.get("renameByDefault") else name] = count
    return devices


def bottlerocket_config(user_data: str) -> Json:
    """Bottlerocket runs a device plugin of its own, which it configures from user data."""
    settings = dig(tomllib.loads(user_data), "settings.kubelet-device-plugins.nvidia", {})
    if settings.get("device-sharing-strategy") != "time-slicing":
        return {}
    resources = [{"name": GPU, "replicas": dig(settings, "time-slicing.replicas", 2)}]
    rename = dig(settings, "time-slicing.rename-by-default", True)
    return {"sharing": {"timeSlicing": {"renameByDefault": rename, "resources": resources}}}


def _devices(cards: Cards, strategy: str) -> dict[str, int]:
    whole = sum(card is None for card in cards)
    slices = sum((Counter(card) for card in cards if card), Counter[str]())
    if strategy not in ("none", "single", "mixed"):
        raise Absent(f"the device plugin knows no MIG strategy {strategy}")
    if strategy == "none" or whole == len(cards):
        return {GPU: len(cards)}
    if strategy == "single":
        if whole or len(slices) != 1:
            raise Absent("the single MIG strategy needs one profile on every GPU of the node")
        return {GPU: slices.total()}
    named = {f"nvidia.com/mig-{profile.replace('+', '.')}": count for profile, count in slices.items()}
    return named | ({GPU: whole} if whole else {})


def _filled_with(gpu: GpuModel, profile: str) -> list[Json]:
    most = max(count for count in range(1, 8) if layout_fits(gpu.mig, {profile: count}))
    return [{"devices": "all", "mig-enabled": True, "mig-devices": {profile: most}}]
