"""Karpenter, which launches the nodes of pools with `provisioner: karpenter`."""

from gpuyard.spec.addons.chart import Chart, Image
from gpuyard.spec.addons.opening import Opening
from gpuyard.spec.addons.record import Addon, Monitor, Pods

_KARPENTER_CRD = Chart(
    key="karpenter-crd",
    repository="oci://public.ecr.aws/karpenter/karpenter-crd",
    version="1.14.1",
    images=(),
    pull_secrets={},
    upgrade_crds=False,
)
_KARPENTER = Chart(
    key="karpenter",
    repository="oci://public.ecr.aws/karpenter/karpenter",
    version="1.14.1",
    images=(Image("controller.image", "{repository=public.ecr.aws/karpenter/controller}:{tag=1.14.1}"),),
    pull_secrets={"imagePullSecrets": "objects"},
    upgrade_crds=False,
)

ADDON = Addon(
    key="karpenter",
    component="gpuyard.components.aws.karpenter:Karpenter",
    stage="site",
    when=lambda cluster: any(pool.karpenter for pool in cluster.pools.values()),
    needs=(),
    namespace="kube-system",
    pod_security=None,
    charts=(_KARPENTER_CRD, _KARPENTER),
    pods=(Pods(2, 500, 1024),),
    monitors=(Monitor("karpenter", ({"port": "http-metrics"},), labels={"app.kubernetes.io/instance": "karpenter"}),),
    job_kinds=(),
    access=Opening(),
    after=("eks-pod-identity-agent",),
    adoptable=True,
)
