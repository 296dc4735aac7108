"""JobSet, for jobs whose pods restart together."""

from gpuyard.spec.addons.chart import Chart, Image
from gpuyard.spec.addons.opening import Kinds, Opening
from gpuyard.spec.addons.record import HTTPS_WITH_TOKEN, Addon, JobKind, Monitor, Pods, Switch

_JOBS = Kinds("jobset.x-k8s.io", ["jobsets"])

_CHART = Chart(
    key="jobset",
    repository="oci://registry.k8s.io/jobset/charts/jobset",
    version="0.12.0",
    images=(Image("image", "{repository=registry.k8s.io/jobset/jobset}:{tag=v0.12.0}"),),
    pull_secrets={"image.pullSecrets": "objects"},
    upgrade_crds=True,
    patch_priority=True,
)

ADDON = Addon(
    key="jobset",
    component="gpuyard.components.addons.jobset:JobSet",
    stage="operators",
    when=Switch("JobSet: jobs whose pods restart together."),
    needs=(),
    namespace="jobset-system",
    pod_security="restricted",
    charts=(_CHART,),
    pods=(Pods(1, 500, 128),),
    monitors=(Monitor("jobset", ({"port": "https", **HTTPS_WITH_TOKEN},)),),
    job_kinds=(JobKind(_JOBS.group, "jobsets", "jobset.x-k8s.io/jobset"),),
    access=Opening(write={"scientist": [_JOBS]}, queued=[_JOBS], controllers=["jobset-system:jobset-controller"]),
)
