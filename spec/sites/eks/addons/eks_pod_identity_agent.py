"""The Pod Identity agent in somebody else's EKS cluster. One that gpuyard creates gets it before it has nodes."""

from gpuyard.spec.addons.opening import Opening
from gpuyard.spec.addons.record import Addon

ADDON = Addon(
    key="eks-pod-identity-agent",
    component="gpuyard.components.aws.pod_identity:PodIdentityAgent",
    stage="site",
    when=lambda cluster: cluster.spec.existing is not None,
    needs=(),
    namespace="kube-system",
    pod_security=None,
    charts=(),
    pods=(),
    monitors=(),
    job_kinds=(),
    access=Opening(),
    adoptable=True,
)
