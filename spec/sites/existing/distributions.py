"""What each Kubernetes distribution brings with it. docs/distributions.md gives the sources."""

from typing import Literal, NamedTuple

from gpuyard.spec.sites.profile import Containerd, Installer

DistributionName = Literal["kubeadm", "k3s", "rke2", "openshift", "eks", "gke", "aks", "other"]

GPU_OPERATOR = "gpu-operator"
DEVICE_PLUGIN = "device-plugin"
"""The entry of `existing.installed` for nodes that offer their GPUs without a GPU Operator."""


class Distribution(NamedTuple):
    """A distribution's defaults, which the stack file's `existing` section can override."""

    title: str
    installer: Installer = "operator"
    """Who installs the GPU driver, the container toolkit and the RDMA adapters' driver."""
    gpu_software: str | None = None
    """The entry of `existing.installed` that is implied, because gpuyard's GPU Operator is not the usual way there."""
    namespaces: tuple[tuple[str, str], ...] = ()
    """The namespaces of the vendor's builds of operators, by add-on, where they differ from gpuyard's."""
    containerd: Containerd | None = None
    """None if containerd's paths are its defaults, or the nodes do not run it."""
    resets_gpus: bool = True
    """False on virtual machines."""


def _rancher(name: str) -> Containerd:
    return Containerd(
        "/run/k3s/containerd/containerd.sock", f"/var/lib/rancher/{name}/agent/etc/containerd/config.toml"
    )


DISTRIBUTIONS: dict[str, Distribution] = {
    "kubeadm": Distribution("kubeadm"),
    "k3s": Distribution("k3s", containerd=_rancher("k3s")),
    "rke2": Distribution("RKE2", containerd=_rancher("rke2")),
    "openshift": Distribution(
        "OpenShift",
        gpu_software=GPU_OPERATOR,
        namespaces=(
            (GPU_OPERATOR, "nvidia-gpu-operator"),
            ("kueue", "openshift-kueue-operator"),
            ("keda", "openshift-keda"),
        ),
    ),
    "eks": Distribution("EKS", "host", resets_gpus=False),
    "gke": Distribution("GKE", "host", gpu_software=DEVICE_PLUGIN, resets_gpus=False),
    "aks": Distribution("AKS", "host", resets_gpus=False),
    "other": Distribution("this distribution"),
}
