"""Simulates how NVIDIA's device plugin (v0.20.0) and MIG manager read their configuration files."""

import tomllib
from collections import Counter
from collections.abc import Mapping, Sequence

import yaml

from gpuyard.kube.client import Json
from gpuyard.sandbox.cluster.fields import dig
from gpuyard.sandbox.cluster.nodes.state import Unavailable
from gpuyard.spec.accelerators.nvidia.mig import layout_fits
from gpuyard.spec.catalog import GpuModel

GPU = "nvidia.com/gpu"

MigLayout = Sequence[Mapping[str, int] | None]
"""For each GPU of a node, its number of MIG instances by profile, or None if MIG is off."""


def parse(text: str) -> Json:
    """Parses a configuration file of the device plugin or the MIG manager."""
    try:
        config = yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise Unavailable(f"a configuration file is not YAML: {error}") from error
    if dig(config, "version", "v1") != "v1" or not isinstance(config, dict | None):
        raise Unavailable("a configuration file is not of version v1")
    return config or {}


def partition(gpu: GpuModel, count: int, name: str, custom: str | None) -> MigLayout:
    """The MIG layout called `name`, on `count` GPUs.

    A `custom` file replaces the layouts that the manager generates.
    """
    generated = {f"all-{profile.replace('+', '.')}": _filled_with(gpu, profile) for profile in gpu.mig}
    generated["all-disabled"] = [{"devices": "all", "mig-enabled": False}]
    layouts = generated if custom is None else parse(custom).get("mig-configs", {})
    if name not in layouts:
        raise Unavailable(f"the MIG manager has no layout {name}")
    layout: list[Mapping[str, int] | None] = [None] * count
    for entry in layouts[name]:
        instances = entry.get("mig-devices", {}) if entry.get("mig-enabled") else None
        if instances and not (instances.keys() <= gpu.mig.keys() and layout_fits(gpu.mig, instances)):
            raise Unavailable(f"the MIG layout {name} does not fit the {gpu.title}")
        for index in range(count):
            if entry["devices"] == "all" or index in entry["devices"]:
                layout[index] = instances
    return layout


def advertise(layout: MigLayout, config: Json, forced_strategy: str) -> dict[str, int]:
    """The resources that the device plugin advertises. `forced_strategy` overrides the MIG strategy in `config`."""
    strategy = forced_strategy or dig(config, "flags.migStrategy", "none")
    devices = _devices(layout, strategy)
    mps = dig(config, "sharing.mps.resources")
    if mps and strategy == "mixed":
        raise Unavailable("the device plugin refuses MPS under the mixed MIG strategy")
    if mps and any(layout):
        raise Unavailable("the device plugin refuses MPS on MIG devices")
    sharing = dig(config, "sharing.mps" if mps else "sharing.timeSlicing", {})
    for resource in sharing.get("resources", []):
        if resource.get("replicas", 0) < 2:
            raise Unavailable("the device plugin refuses fewer than 2 replicas")
        name = resource["name"] if "/" in resource["name"] else f"nvidia.com/{resource['name']}"
        if name in devices:
            count = devices.pop(name) * resource["replicas"]
            devices[f"{name}.shared" if sharing.get("renameByDefault") else name] = count
    return devices


def bottlerocket_config(user_data: str) -> Json:
    """The configuration of Bottlerocket's built-in device plugin, which comes from the instance's user data."""
    settings = dig(tomllib.loads(user_data), "settings.kubelet-device-plugins.nvidia", {})
    if settings.get("device-sharing-strategy") != "time-slicing":
        return {}
    resources = [{"name": GPU, "replicas": dig(settings, "time-slicing.replicas", 2)}]
    rename = dig(settings, "time-slicing.rename-by-default", True)
    return {"sharing": {"timeSlicing": {"renameByDefault": rename, "resources": resources}}}


def _devices(layout: MigLayout, strategy: str) -> dict[str, int]:
    whole = sum(instances is None for instances in layout)
    slices = sum((Counter(instances) for instances in layout if instances), Counter[str]())
    if strategy not in ("none", "single", "mixed"):
        raise Unavailable(f"the device plugin knows no MIG strategy {strategy}")
    if strategy == "none" or whole == len(layout):
        return {GPU: len(layout)}
    if strategy == "single":
        if whole or len(slices) != 1:
            raise Unavailable("the single MIG strategy needs one profile on every GPU of the node")
        return {GPU: slices.total()}
    named = {f"nvidia.com/mig-{profile.replace('+', '.')}": count for profile, count in slices.items()}
    return named | ({GPU: whole} if whole else {})


def _filled_with(gpu: GpuModel, profile: str) -> list[Json]:
    most = max(count for count in range(1, 8) if layout_fits(gpu.mig, {profile: count}))
    return [{"devices": "all", "mig-enabled": True, "mig-devices": {profile: most}}]
