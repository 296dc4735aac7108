"""NVIDIA's DRA driver, which takes the device plugin's place on pools with `dra: true`."""

from typing import TYPE_CHECKING

from gpuyard.spec.accelerators.nvidia.names import is_nvidia
from gpuyard.spec.addons.chart import Chart, Image
from gpuyard.spec.addons.opening import Opening
from gpuyard.spec.addons.record import Addon

if TYPE_CHECKING:
    from gpuyard.spec.resolved import Pool


def _serves(pool: "Pool") -> bool:
    return pool.spec.dra and is_nvidia(pool)


_CHART = Chart(
    key="nvidia-dra-driver",
    name="dra-driver-nvidia-gpu",
    repository="oci://registry.k8s.io/dra-driver-nvidia/charts/dra-driver-nvidia-gpu",
    version="0.4.1",
    images=(Image("image", "{repository=registry.k8s.io/dra-driver-nvidia/dra-driver-nvidia-gpu}:{tag=v0.4.1}"),),
    pull_secrets={"imagePullSecrets": "objects"},
    upgrade_crds=False,
)

ADDON = Addon(
    key="nvidia-dra-driver",
    component="gpuyard.components.nvidia.dra:DraDriver",
    stage="devices",
    when=lambda cluster: any(map(_serves, cluster.pools.values())),
    needs=("gpu-operator",),
    namespace="dra-driver-nvidia-gpu",
    pod_security="privileged",
    charts=(_CHART,),
    pods=(),
    monitors=(),
    job_kinds=(),
    access=Opening(),
    serves=_serves,
)
