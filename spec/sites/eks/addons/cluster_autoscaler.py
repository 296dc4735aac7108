"""Cluster Autoscaler, which resizes managed node groups."""

from typing import TYPE_CHECKING

from gpuyard.spec.addons.chart import Chart, Image
from gpuyard.spec.addons.opening import Opening
from gpuyard.spec.addons.record import Addon, Monitor, Pods

if TYPE_CHECKING:
    from gpuyard.spec.resolved import Cluster


def _is_wanted(cluster: "Cluster") -> bool:
    """Whether a node group that gpuyard creates has a range of sizes. The owner resizes a pool with a selector."""
    system = cluster.spec.eks.system.nodes if cluster.spec.eks else None
    return bool(system and system.min < system.max) or any(
        pool.created and pool.autoscaled for pool in cluster.pools.values()
    )


_CHART = Chart(
    key="cluster-autoscaler",
    repository="https://kubernetes.github.io/autoscaler",
    version="9.59.0",
    images=(Image("image", "{repository=registry.k8s.io/autoscaling/cluster-autoscaler}:{tag=v1.35.0}"),),
    pull_secrets={"image.pullSecrets": "names"},
    upgrade_crds=False,
)

ADDON = Addon(
    key="cluster-autoscaler",
    component="gpuyard.components.aws.autoscaler:ClusterAutoscaler",
    stage="site",
    when=_is_wanted,
    needs=(),
    namespace="kube-system",
    pod_security=None,
    charts=(_CHART,),
    pods=(Pods(1, 100, 600),),
    monitors=(
        Monitor("cluster-autoscaler", ({"port": "http"},), labels={"app.kubernetes.io/instance": "cluster-autoscaler"}),
    ),
    job_kinds=(),
    access=Opening(),
    after=("eks-pod-identity-agent",),
    adoptable=True,
)
