"""The resource names and node labels with which NVIDIA's device plugin and MIG manager carry out a pool's `sharing`."""

from typing import TYPE_CHECKING

from gpuyard.spec.accelerators.nvidia import names

if TYPE_CHECKING:
    from gpuyard.spec.resolved import Pool
    from gpuyard.spec.sharing import SharingSpec


def resource(profile: str | None, shared: bool = False) -> str:
    """The resource name of a MIG profile, or of a whole GPU if there is none. With `shared`, that of a share of it."""
    name = f"nvidia.com/mig-{profile.replace('+', '.')}" if profile else names.WHOLE_GPU
    return f"{name}.shared" if shared else name


def mig_layout(sharing: "SharingSpec") -> str:
    """The name of the MIG layout. It lists the slices, so an edit changes the label that the MIG manager watches."""
    parts = (f"{count}x{profile.replace('+', '.')}" for profile, count in sorted(sharing.mig.items()))
    return "-".join(parts) or "all-disabled"


def plugin_config(sharing: "SharingSpec") -> str:
    """The name of the device plugin's configuration. Pools that share their GPUs in the same way have the same one."""
    kind = "mps" if sharing.mps else "time-slicing" if sharing.time_slicing else ""
    shares = f"{kind}-{sharing.replicas}" if kind else ""
    return "-".join(filter(None, ("mig" if sharing.mig else "", shares))) or "whole"


def node_labels(pool: "Pool") -> dict[str, str]:
    """The labels that select a node's device plugin configuration and MIG layout, or switch the plugin off for DRA."""
    # A GPU Operator that the cluster has already lacks gpuyard's configurations, and by default serves whole GPUs.
    configured = not (pool.own_operator and (pool.whole_gpus or pool.spec.sharing.existing))
    labels = {}
    if pool.spec.dra:
        labels[names.RUN_PLUGIN_LABEL] = "false"
    elif configured:
        labels[names.PLUGIN_CONFIG_LABEL] = plugin_config(pool.spec.sharing)
    if pool.gpu and pool.gpu.mig and configured:
        labels[names.MIG_LAYOUT_LABEL] = mig_layout(pool.spec.sharing)
    return labels
