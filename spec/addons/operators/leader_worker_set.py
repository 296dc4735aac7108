"""LeaderWorkerSet, for model servers that span nodes."""

from gpuyard.spec.addons.chart import Chart, Image
from gpuyard.spec.addons.opening import Kinds, Opening
from gpuyard.spec.addons.record import Addon, JobKind, Pods, Switch

_GROUP = "leaderworkerset.x-k8s.io"

_CHART = Chart(
    key="lws",
    repository="oci://registry.k8s.io/lws/charts/lws",
    version="0.10.0",
    images=(Image("image.manager", "{repository=registry.k8s.io/lws/lws}:{tag=v0.10.0}"),),
    pull_secrets={"imagePullSecrets": "objects"},
    upgrade_crds=True,
)

ADDON = Addon(
    key="leader-worker-set",
    component="gpuyard.components.addons.leader_worker_set:LeaderWorkerSet",
    stage="operators",
    when=Switch("LeaderWorkerSet: servers that span nodes."),
    needs=(),
    namespace="lws-system",
    pod_security="baseline",
    charts=(_CHART,),
    pods=(Pods(1, 1000, 1024),),
    monitors=(),
    job_kinds=(JobKind(_GROUP, "leaderworkersets", f"{_GROUP}/leaderworkerset", backed_up=True),),
    access=Opening(write={"engineer": [Kinds(_GROUP, ["leaderworkersets"])]}),
)
