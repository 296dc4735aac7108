"""The EFS CSI driver, which is an EKS add-on. Its requests are not known, so only its pods are counted."""

from gpuyard.spec.addons.opening import Opening
from gpuyard.spec.addons.record import Addon, Pods
from gpuyard.spec.storage import EfsSpec

ADDON = Addon(
    key="aws-efs-csi-driver",
    component="gpuyard.components.aws.storage.efs:EfsDriver",
    stage="site",
    when=lambda cluster: cluster.has_store(EfsSpec),
    needs=(),
    namespace="kube-system",
    pod_security=None,
    charts=(),
    pods=(Pods(2), Pods(None)),
    monitors=(),
    job_kinds=(),
    access=Opening(),
    after=("eks-pod-identity-agent",),
    adoptable=True,
)
