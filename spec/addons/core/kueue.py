"""Kueue, which queues teams' jobs and holds each team to its quota."""

from gpuyard.spec.addons.chart import Chart, Image
from gpuyard.spec.addons.opening import Opening
from gpuyard.spec.addons.record import HTTPS_WITH_TOKEN, Addon, Monitor, Pods, always

FRAMEWORKS = """
    jobset.x-k8s.io/jobset kubeflow.org/jaxjob kubeflow.org/mpijob kubeflow.org/paddlejob kubeflow.org/pytorchjob
    kubeflow.org/tfjob kubeflow.org/xgboostjob leaderworkerset.x-k8s.io/leaderworkerset ray.io/raycluster ray.io/rayjob
    ray.io/rayservice trainer.kubeflow.org/trainjob workload.codeflare.dev/appwrapper"""
"""The integrations for operators' kinds that this Kueue has without a feature gate. It will not start with another."""

_MONITOR = Monitor(
    "kueue",
    # Kueue's own `namespace` label names the team of a LocalQueue, so Prometheus must keep it.
    ({"port": "https", **HTTPS_WITH_TOKEN, "honorLabels": True},),
    labels={"app.kubernetes.io/instance": "kueue", "app.kubernetes.io/component": "metrics-service"},
)

_CHART = Chart(
    key="kueue",
    repository="oci://registry.k8s.io/kueue/charts/kueue",
    version="0.19.2",
    images=(Image("controllerManager.manager.image", "{repository=registry.k8s.io/kueue/kueue}:{tag=v0.19.2}"),),
    pull_secrets={"controllerManager.imagePullSecrets": "objects"},
    upgrade_crds=False,
)

ADDON = Addon(
    key="kueue",
    component="gpuyard.components.cluster.kueue:Kueue",
    stage="queues",
    when=always,
    needs=(),
    namespace="kueue-system",
    pod_security="restricted",
    charts=(_CHART,),
    pods=(Pods(2, 500, 512),),
    monitors=(_MONITOR,),
    job_kinds=(),
    access=Opening(),
    adoptable=True,
)
