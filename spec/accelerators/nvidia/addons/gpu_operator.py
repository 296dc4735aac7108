"""NVIDIA's GPU Operator: the driver, container toolkit, device plugin, MIG manager and DCGM exporter."""

from typing import TYPE_CHECKING

from gpuyard.spec.accelerators.nvidia.names import is_nvidia, nvidia_pools
from gpuyard.spec.addons.chart import Chart, Image
from gpuyard.spec.addons.opening import Opening
from gpuyard.spec.addons.record import Addon, Monitor, Pods

if TYPE_CHECKING:
    from gpuyard.spec.resolved import Cluster

_COPY = {"action": "replace", "regex": "(.+)"}
_ENDPOINT = {
    "port": "gpu-metrics",
    # If the exporter's labels were honoured, a free GPU would look as if the exporter's own pod held it.
    "honorLabels": False,
    # The exporter's own label for the node is `Hostname` before 4.8.3 and `hostname` since.
    "relabelings": [{**_COPY, "sourceLabels": ["__meta_kubernetes_pod_node_name"], "targetLabel": "node"}],
    "metricRelabelings": [{**_COPY, "sourceLabels": ["exported_namespace"], "targetLabel": "team"}],
}
_DCGM = Monitor("dcgm", (_ENDPOINT,), labels={"app": "nvidia-dcgm-exporter"})
# Without an operator, the exporter comes from its own chart, whose Service has other names.
_DCGM_ALONE = Monitor("dcgm", (_ENDPOINT | {"port": "metrics"},), labels={"app.kubernetes.io/name": "dcgm-exporter"})


def _monitors(cluster: "Cluster") -> tuple[Monitor, ...]:
    exporter = _DCGM_ALONE if cluster.site.nodes.has_only_device_plugin else _DCGM
    return (exporter,) if nvidia_pools(cluster) else ()


_CHART = Chart(
    key="gpu-operator",
    repository="https://helm.ngc.nvidia.com/nvidia",
    version="v26.7.0",
    images=(
        Image("operator", "{repository=nvcr.io/nvidia}/{image=gpu-operator}:{version=v26.7.0}"),
        Image("validator", "{repository=nvcr.io/nvidia}/{image=gpu-operator}:{version=v26.7.0}"),
        Image(
            "nodeStatusExporter",
            "{repository=nvcr.io/nvidia}/{image=gpu-operator}:{version=v26.7.0}",
            {"nodeStatusExporter.enabled": False},
        ),
        # The operator appends the nodes' operating system to the tags of kernel modules' images.
        Image(
            "driver", "{repository=nvcr.io/nvidia}/{image=driver}:{version=595.91.07}-<os>", {"driver.enabled": True}
        ),
        Image(
            "gds",
            "{repository=nvcr.io/nvidia/cloud-native}/{image=nvidia-fs}:{version=2.29.4}-<os>",
            {"driver.enabled": True, "gds.enabled": False},
        ),
        Image(
            "gdrcopy",
            "{repository=nvcr.io/nvidia/cloud-native}/{image=gdrdrv}:{version=v2.6}-<os>",
            {"driver.enabled": True, "gdrcopy.enabled": False},
        ),
        Image(
            "driver.manager",
            "{repository=nvcr.io/nvidia/cloud-native}/{image=k8s-driver-manager}:{version=v0.12.0}",
            {"driver.enabled": True},
        ),
        Image(
            "toolkit",
            "{repository=nvcr.io/nvidia/k8s}/{image=container-toolkit}:{version=v1.20.0}",
            {"toolkit.enabled": True},
        ),
        Image(
            "devicePlugin",
            "{repository=nvcr.io/nvidia}/{image=k8s-device-plugin}:{version=v0.20.0}",
            {"devicePlugin.enabled": True},
        ),
        Image("gfd", "{repository=nvcr.io/nvidia}/{image=k8s-device-plugin}:{version=v0.20.0}", {"gfd.enabled": True}),
        Image(
            "dcgm",
            "{repository=nvcr.io/nvidia/cloud-native}/{image=dcgm}:{version=4.6.0-1-ubuntu24.04}",
            {"dcgm.enabled": False},
        ),
        Image(
            "dcgmExporter",
            "{repository=nvcr.io/nvidia/k8s}/{image=dcgm-exporter}:{version=4.6.0-4.8.3-distroless}",
            {"dcgmExporter.enabled": True},
        ),
        Image(
            "migManager",
            "{repository=nvcr.io/nvidia/cloud-native}/{image=k8s-mig-manager}:{version=v0.15.0}",
            {"migManager.enabled": True},
        ),
        Image(
            "ccManager",
            "{repository=nvcr.io/nvidia/cloud-native}/{image=k8s-cc-manager}:{version=v0.4.3}",
            {"ccManager.enabled": True, "sandboxWorkloads.enabled": False},
        ),
        Image(
            "node-feature-discovery.image",
            "{repository=registry.k8s.io/nfd/node-feature-discovery}:{tag=v0.19.0}",
            {"nfd.enabled": True},
        ),
    ),
    pull_secrets={
        "dcgm.imagePullSecrets": "names",
        "dcgmExporter.imagePullSecrets": "names",
        "devicePlugin.imagePullSecrets": "names",
        "driver.imagePullSecrets": "names",
        "gds.imagePullSecrets": "names",
        "gdrcopy.imagePullSecrets": "names",
        "gfd.imagePullSecrets": "names",
        "migManager.imagePullSecrets": "names",
        "node-feature-discovery.imagePullSecrets": "objects",
        "nodeStatusExporter.imagePullSecrets": "names",
        "operator.imagePullSecrets": "names",
        "toolkit.imagePullSecrets": "names",
        "validator.imagePullSecrets": "names",
    },
    upgrade_crds=False,
)

ADDON = Addon(
    key="gpu-operator",
    component="gpuyard.components.nvidia.gpu_operator:GpuOperator",
    stage="devices",
    when=lambda cluster: bool(nvidia_pools(cluster)),
    needs=(),
    namespace="gpu-operator",
    pod_security="privileged",
    charts=(_CHART,),
    pods=(Pods(1, 200, 100), Pods(1, 100, 128), Pods(1, 10, 128), Pods(None, 5, 64)),
    monitors=_monitors,
    job_kinds=(),
    access=Opening(),
    after=("gpu-isolation",),
    serves=is_nvidia,
    adoptable=True,
)
