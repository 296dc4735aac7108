"""gpuyard's DaemonSet that keeps NVIDIA's container toolkit from giving GPUs to containers that asked for none."""

from typing import TYPE_CHECKING

from gpuyard.spec.accelerators.nvidia.names import nvidia_pools
from gpuyard.spec.addons.opening import Opening
from gpuyard.spec.addons.record import Addon

if TYPE_CHECKING:
    from gpuyard.spec.resolved import Cluster


def _is_wanted(cluster: "Cluster") -> bool:
    """Whether the nodes bring their own container toolkit. The GPU Operator's is set up through its chart instead.

    A GPU Operator that the cluster has already may not pass GPUs by CDI, so the DaemonSet is not run beside one.
    """
    spec = cluster.spec
    own_toolkit = cluster.site.nodes.toolkit == "host"
    return (
        spec.security.gpu_isolation and bool(nvidia_pools(cluster)) and own_toolkit and not spec.has_own("gpu-operator")
    )


ADDON = Addon(
    key="gpu-isolation",
    component="gpuyard.components.nvidia.gpu_isolation:GpuIsolation",
    stage="devices",
    when=_is_wanted,
    needs=(),
    namespace="gpuyard-gpu-isolation",
    pod_security="privileged",
    charts=(),
    pods=(),
    monitors=(),
    job_kinds=(),
    access=Opening(),
)
