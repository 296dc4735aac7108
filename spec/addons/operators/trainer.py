"""Kubeflow Trainer, for PyTorch and MPI jobs."""

from gpuyard.spec.addons.chart import Chart, Image
from gpuyard.spec.addons.opening import Kinds, Opening
from gpuyard.spec.addons.record import Addon, JobKind, Pods, Switch

_GROUP = "trainer.kubeflow.org"

_CHART = Chart(
    key="kubeflow-trainer",
    repository="oci://ghcr.io/kubeflow/charts/kubeflow-trainer",
    version="2.3.0",
    images=(
        Image("image", "{registry=ghcr.io}/{repository=kubeflow/trainer/trainer-controller-manager}:{tag=v2.3.0}"),
    ),
    pull_secrets={"image.pullSecrets": "objects"},
    upgrade_crds=False,
    patch_priority=True,
)

ADDON = Addon(
    key="trainer",
    component="gpuyard.components.addons.trainer:Trainer",
    stage="operators",
    when=Switch("Kubeflow Trainer, for PyTorch and MPI. Brings JobSet."),
    needs=("jobset",),
    namespace="kubeflow-system",
    pod_security="restricted",
    charts=(_CHART,),
    pods=(Pods(1),),
    monitors=(),
    job_kinds=(JobKind(_GROUP, "trainjobs", f"{_GROUP}/trainjob"),),
    access=Opening(
        write={"scientist": [Kinds(_GROUP, ["trainjobs", "trainingruntimes"])]},
        queued=[Kinds(_GROUP, ["trainjobs"])],
        controllers=["kubeflow-system:kubeflow-trainer-controller-manager"],
    ),
)
