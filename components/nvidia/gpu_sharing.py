"""The configuration files of NVIDIA's device plugin and MIG manager."""

from collections.abc import Sequence
from typing import Any

import yaml

from gpuyard.spec.accelerators.nvidia.sharing import mig_layout, plugin_config, resource
from gpuyard.spec.sharing import SharingSpec


def plugin_configs(layouts: Sequence[SharingSpec]) -> dict[str, str]:
    """The device plugin's configuration file for each way of sharing, by the name in the nodes' label."""
    groups: dict[str, list[SharingSpec]] = {}
    for sharing in (SharingSpec(), *layouts):
        groups.setdefault(plugin_config(sharing), []).append(sharing)
    return {name: yaml.safe_dump(_plugin_file(alike)) for name, alike in sorted(groups.items())}


def _plugin_file(alike: Sequence[SharingSpec]) -> dict[str, Any]:
    sharing = alike[0]
    # The strategy `mixed` names slices by profile. It is set per node because MPS refuses to start under it.
    config: dict[str, Any] = {"version": "v1", "flags": {"migStrategy": "mixed" if sharing.mig else "none"}}
    if sharing.replicas > 1:
        profiles = sorted({profile for each in alike for profile in each.mig}) or [""]
        config["sharing"] = {
            "mps" if sharing.mps else "timeSlicing": {
                "renameByDefault": True,
                # Two shares may be on one GPU, and give a pod no more of its time than one share does.
                "failRequestsGreaterThanOne": True,
                "resources": [{"name": resource(each), "replicas": sharing.replicas} for each in profiles],
            }
        }
    return config


def mig_layouts(layouts: Sequence[SharingSpec]) -> str:
    """The MIG manager's configuration file, with each pool's layout."""
    # This file replaces the operator's own, so it must hold the layout that nodes without MIG select.
    configs: dict[str, Any] = {"all-disabled": [{"devices": "all", "mig-enabled": False}]}
    for sharing in layouts:
        if sharing.mig:
            configs[mig_layout(sharing)] = [{"devices": "all", "mig-enabled": True, "mig-devices": dict(sharing.mig)}]
    return yaml.safe_dump({"version": "v1", "mig-configs": configs})
