"""Mountpoint for S3, which is an EKS add-on. Its requests are not known, so only its pods are counted."""

from gpuyard.spec.addons.opening import Opening
from gpuyard.spec.addons.record import Addon, Pods
from gpuyard.spec.storage import S3Spec

ADDON = Addon(
    key="aws-mountpoint-s3-csi-driver",
    component="gpuyard.components.aws.storage.s3:S3Driver",
    stage="site",
    when=lambda cluster: cluster.has_store(S3Spec),
    needs=(),
    namespace="kube-system",
    pod_security=None,
    charts=(),
    pods=(Pods(1), Pods(None)),
    monitors=(),
    job_kinds=(),
    access=Opening(),
    after=("eks-pod-identity-agent",),
    adoptable=True,
)
