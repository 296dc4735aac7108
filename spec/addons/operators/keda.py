"""KEDA, which scales model servers with their load."""

from gpuyard.spec.addons.chart import Chart, Image
from gpuyard.spec.addons.opening import Kinds, Opening
from gpuyard.spec.addons.record import Addon, Monitor, Pods, Switch

_CHART = Chart(
    key="keda",
    repository="https://kedacore.github.io/charts",
    version="2.20.2",
    images=(
        Image("image.keda", "{registry=ghcr.io}/{repository=kedacore/keda}:{tag=2.20.2}"),
        Image("image.metricsApiServer", "{registry=ghcr.io}/{repository=kedacore/keda-metrics-apiserver}:{tag=2.20.2}"),
        Image("image.webhooks", "{registry=ghcr.io}/{repository=kedacore/keda-admission-webhooks}:{tag=2.20.2}"),
    ),
    pull_secrets={"imagePullSecrets": "objects"},
    upgrade_crds=False,
)

ADDON = Addon(
    key="keda",
    component="gpuyard.components.addons.keda:Keda",
    stage="operators",
    when=Switch("KEDA: servers that scale with their load."),
    needs=(),
    namespace="keda",
    pod_security="restricted",
    charts=(_CHART,),
    pods=(Pods(3, 100, 100),),
    monitors=(Monitor("keda", ({"port": "metrics"},)),),
    job_kinds=(),
    access=Opening(write={"engineer": [Kinds("keda.sh", ["scaledobjects"])]}),
    adoptable=True,
)
