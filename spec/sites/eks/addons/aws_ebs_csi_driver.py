"""The EBS CSI driver, which is an EKS add-on, and the storage classes that use it."""

from typing import TYPE_CHECKING

from gpuyard.spec.addons.opening import Opening
from gpuyard.spec.addons.record import Addon, Pods
from gpuyard.spec.storage import EbsSpec

if TYPE_CHECKING:
    from gpuyard.spec.resolved import Cluster


def _is_wanted(cluster: "Cluster") -> bool:
    """Whether gpuyard adds a StorageClass: for the platform, unless the cluster has one, or for an `ebs` store."""
    existing = cluster.spec.existing
    return not (existing and existing.storage_class) or cluster.has_store(EbsSpec)


ADDON = Addon(
    key="aws-ebs-csi-driver",
    component="gpuyard.components.aws.storage.ebs:EbsStorage",
    stage="site",
    when=_is_wanted,
    needs=(),
    namespace="kube-system",
    pod_security=None,
    charts=(),
    pods=(Pods(2, 50, 200), Pods(None, 30, 120)),
    monitors=(),
    job_kinds=(),
    access=Opening(),
    after=("eks-pod-identity-agent",),
    adoptable=True,
)
