"""The resource and the node labels that NVIDIA's software knows, and which pools have NVIDIA's GPUs."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gpuyard.spec.resolved import Cluster, Pool

KEY = "nvidia"
WHOLE_GPU = "nvidia.com/gpu"

PRODUCT_LABEL = "nvidia.com/gpu.product"
MIG_LAYOUT_LABEL = "nvidia.com/mig.config"
MIG_STATE_LABEL = "nvidia.com/mig.config.state"
PLUGIN_CONFIG_LABEL = "nvidia.com/device-plugin.config"
RUN_PLUGIN_LABEL = "nvidia.com/gpu.deploy.device-plugin"
UPGRADE_STATE_LABEL = "nvidia.com/gpu-driver-upgrade-state"


def is_nvidia(pool: "Pool") -> bool:
    """Whether the pool's GPUs are NVIDIA's."""
    return pool.accelerator is not None and pool.accelerator.key == KEY


def nvidia_pools(cluster: "Cluster") -> "list[Pool]":
    """The cluster's pools that have NVIDIA's GPUs."""
    return list(filter(is_nvidia, cluster.pools.values()))
