"""KubeRay, for Ray jobs and clusters."""

from gpuyard.spec.addons.chart import Chart, Image
from gpuyard.spec.addons.opening import Kinds, Opening
from gpuyard.spec.addons.record import Addon, JobKind, Monitor, Pods, Switch
from gpuyard.spec.team import PeerSpec

_NAMESPACE = "ray-system"
_JOBS = Kinds("ray.io", ["rayjobs", "rayclusters"])

_CHART = Chart(
    key="kuberay-operator",
    repository="https://ray-project.github.io/kuberay-helm/",
    version="1.7.0",
    images=(Image("image", "{repository=quay.io/kuberay/operator}:{tag=v1.7.0}"),),
    pull_secrets={"imagePullSecrets": "objects"},
    upgrade_crds=True,
)

ADDON = Addon(
    key="ray",
    component="gpuyard.components.addons.ray:Ray",
    stage="operators",
    when=Switch("KubeRay: Ray jobs and clusters."),
    needs=(),
    namespace=_NAMESPACE,
    pod_security="restricted",
    charts=(_CHART,),
    pods=(Pods(1, 100, 512),),
    monitors=(Monitor("kuberay-operator", ({"port": "http"},)),),
    job_kinds=(JobKind("ray.io", "rayjobs", "ray.io/rayjob"), JobKind("ray.io", "rayclusters", "ray.io/raycluster")),
    access=Opening(
        write={"scientist": [_JOBS]},
        queued=[_JOBS],
        controllers=[f"{_NAMESPACE}:kuberay-operator"],
        pod_owners=["RayCluster"],
        # KubeRay asks the dashboard of each head pod for the state of its job.
        ingress=[PeerSpec(namespace=_NAMESPACE, ports=(8265,))],
    ),
)
