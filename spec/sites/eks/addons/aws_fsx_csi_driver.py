"""The CSI driver of FSx for Lustre."""

from gpuyard.spec.addons.chart import Chart, Image
from gpuyard.spec.addons.opening import Opening
from gpuyard.spec.addons.record import Addon, Pods
from gpuyard.spec.storage import LustreSpec

_CHART = Chart(
    key="aws-fsx-csi-driver",
    repository="https://kubernetes-sigs.github.io/aws-fsx-csi-driver",
    version="1.17.0",
    images=(
        Image("image", "{repository=public.ecr.aws/fsx-csi-driver/aws-fsx-csi-driver}:{tag=v1.9.0}"),
        Image(
            "sidecars.livenessProbe.image",
            "{repository=public.ecr.aws/csi-components/livenessprobe}:{tag=v2.18.0-eksbuild.3}",
        ),
        Image(
            "sidecars.nodeDriverRegistrar.image",
            "{repository=public.ecr.aws/csi-components/csi-node-driver-registrar}:{tag=v2.16.0-eksbuild.3}",
        ),
        Image(
            "sidecars.provisioner.image",
            "{repository=public.ecr.aws/csi-components/csi-provisioner}:{tag=v6.2.0-eksbuild.2}",
        ),
        Image(
            "sidecars.resizer.image", "{repository=public.ecr.aws/csi-components/csi-resizer}:{tag=v2.1.0-eksbuild.3}"
        ),
    ),
    pull_secrets={"imagePullSecrets": "names"},
    upgrade_crds=False,
    awaited=False,
)

ADDON = Addon(
    key="aws-fsx-csi-driver",
    component="gpuyard.components.aws.storage.lustre:LustreDriver",
    stage="site",
    when=lambda cluster: cluster.has_store(LustreSpec),
    needs=(),
    namespace="kube-system",
    pod_security=None,
    charts=(_CHART,),
    pods=(Pods(None, 30, 104),),
    monitors=(),
    job_kinds=(),
    access=Opening(),
    adoptable=True,
)
