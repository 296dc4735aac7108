"""The device plugin that advertises a node's Elastic Fabric Adapters."""

from typing import TYPE_CHECKING

from gpuyard.spec.addons.chart import Chart, Image
from gpuyard.spec.addons.opening import Opening
from gpuyard.spec.addons.record import Addon

if TYPE_CHECKING:
    from gpuyard.spec.resolved import Pool


def _serves(pool: "Pool") -> bool:
    return bool(pool.fabric and pool.fabric.spec.kind == "efa")


_CHART = Chart(
    key="aws-efa-k8s-device-plugin",
    repository="https://aws.github.io/eks-charts",
    version="v0.5.30",
    images=(
        Image(
            "image",
            "{repository=602401143452.dkr.ecr.us-west-2.amazonaws.com/eks/aws-efa-k8s-device-plugin}:{tag=v0.5.20}",
        ),
    ),
    pull_secrets={"imagePullSecrets": "objects"},
    upgrade_crds=False,
    awaited=False,
)

ADDON = Addon(
    key="aws-efa-k8s-device-plugin",
    component="gpuyard.components.aws.efa:EfaPlugin",
    stage="site",
    when=lambda cluster: any(_serves(pool) for pool in cluster.pools.values()),
    needs=(),
    namespace="kube-system",
    pod_security=None,
    charts=(_CHART,),
    pods=(),
    monitors=(),
    job_kinds=(),
    access=Opening(),
    serves=_serves,
    adoptable=True,
)
