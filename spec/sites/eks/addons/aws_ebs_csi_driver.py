"""The EBS CSI driver, which is an EKS add-on, and the storage classes that use it."""

from gpuyard.spec.addons.opening import Opening
from gpuyard.spec.addons.record import Addon, Pods, always

ADDON = Addon(
    key="aws-ebs-csi-driver",
    component="gpuyard.components.aws.storage.ebs:EbsStorage",
    stage="site",
    when=always,
    needs=(),
    namespace="kube-system",
    pod_security=None,
    charts=(),
    pods=(Pods(2, 50, 200), Pods(None, 30, 120)),
    monitors=(),
    job_kinds=(),
    access=Opening(),
)
