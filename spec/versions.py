"""The pinned versions of charts and images. Chosen for Kubernetes 1.34."""

from typing import NamedTuple


class ChartPin(NamedTuple):
    repository: str
    """An `oci://` repository is the chart's whole reference."""
    chart: str
    version: str
    namespace: str


_ARGO = "https://argoproj.github.io/argo-helm"
_ISTIO = "https://blob.istio.io/istio-release/charts"

CHARTS = {
    "argo-cd": ChartPin(_ARGO, "argo-cd", "10.1.1", "argocd"),
    "argo-workflows": ChartPin(_ARGO, "argo-workflows", "1.0.18", "argo"),
    "external-secrets": ChartPin("https://charts.external-secrets.io", "external-secrets", "2.6.0", "external-secrets"),
    "falco": ChartPin("https://falcosecurity.github.io/charts", "falco", "9.1.0", "falco"),
    "fluid": ChartPin("https://fluid-cloudnative.github.io/charts", "fluid", "1.0.8", "fluid-system"),
    "istio-base": ChartPin(_ISTIO, "base", "1.30.3", "istio-system"),
    "istio-cni": ChartPin(_ISTIO, "cni", "1.30.3", "istio-system"),
    "istiod": ChartPin(_ISTIO, "istiod", "1.30.3", "istio-system"),
    "kyverno": ChartPin("https://kyverno.github.io/kyverno/", "kyverno", "3.9.0", "kyverno"),
    "opencost": ChartPin("https://opencost.github.io/opencost-helm-chart", "opencost", "2.5.17", "opencost"),
    "velero": ChartPin("https://vmware-tanzu.github.io/helm-charts", "velero", "12.1.0", "velero"),
    "aws-efa-k8s-device-plugin": ChartPin(
        "https://aws.github.io/eks-charts", "aws-efa-k8s-device-plugin", "v0.5.30", "kube-system"
    ),
    "aws-fsx-csi-driver": ChartPin(
        "https://kubernetes-sigs.github.io/aws-fsx-csi-driver", "aws-fsx-csi-driver", "1.17.0", "kube-system"
    ),
    "cluster-autoscaler": ChartPin(
        "https://kubernetes.github.io/autoscaler", "cluster-autoscaler", "9.59.0", "kube-system"
    ),
    "gpu-operator": ChartPin("https://helm.ngc.nvidia.com/nvidia", "gpu-operator", "v26.7.0", "gpu-operator"),
    "karpenter": ChartPin("oci://public.ecr.aws/karpenter/karpenter", "karpenter", "1.14.1", "kube-system"),
    "karpenter-crd": ChartPin("oci://public.ecr.aws/karpenter/karpenter-crd", "karpenter-crd", "1.14.1", "kube-system"),
    "kube-prometheus-stack": ChartPin(
        "https://prometheus-community.github.io/helm-charts", "kube-prometheus-stack", "88.5.3", "monitoring"
    ),
    "kueue": ChartPin("oci://registry.k8s.io/kueue/charts/kueue", "kueue", "0.19.2", "kueue-system"),
    "network-operator": ChartPin(
        "https://helm.ngc.nvidia.com/nvidia", "network-operator", "26.4.1", "nvidia-network-operator"
    ),
    "nvidia-dra-driver": ChartPin(
        "oci://registry.k8s.io/dra-driver-nvidia/charts/dra-driver-nvidia-gpu",
        "dra-driver-nvidia-gpu",
        "0.4.1",
        "dra-driver-nvidia-gpu",
    ),
}

CHARTS |= {
    "cert-manager": ChartPin("oci://quay.io/jetstack/charts/cert-manager", "cert-manager", "v1.21.1", "cert-manager"),
    "jobset": ChartPin("oci://registry.k8s.io/jobset/charts/jobset", "jobset", "0.12.0", "jobset-system"),
    "keda": ChartPin("https://kedacore.github.io/charts", "keda", "2.20.2", "keda"),
    "kserve": ChartPin("oci://ghcr.io/kserve/charts/kserve-resources", "kserve-resources", "v0.20.0", "kserve"),
    "kserve-crd": ChartPin("oci://ghcr.io/kserve/charts/kserve-crd", "kserve-crd", "v0.20.0", "kserve"),
    "kubeflow-trainer": ChartPin(
        "oci://ghcr.io/kubeflow/charts/kubeflow-trainer", "kubeflow-trainer", "2.3.0", "kubeflow-system"
    ),
    "kuberay-operator": ChartPin(
        "https://ray-project.github.io/kuberay-helm/", "kuberay-operator", "1.7.0", "ray-system"
    ),
    "lws": ChartPin("oci://registry.k8s.io/lws/charts/lws", "lws", "0.10.0", "lws-system"),
    "volcano": ChartPin("https://volcano-sh.github.io/helm-charts", "volcano", "1.15.1", "volcano-system"),
}

# What workloads run unless they name an image.
WORKLOAD_IMAGES = {
    "aws-cli": "public.ecr.aws/aws-cli/aws-cli:2.36.43",
    "jupyter": "quay.io/jupyter/pytorch-notebook:cuda12-2026-02-09",
    "tgi": "ghcr.io/huggingface/text-generation-inference:3.3.5",
    "triton": "nvcr.io/nvidia/tritonserver:26.07-py3",
    "vllm": "docker.io/vllm/vllm-openai:v0.35.0",
}

# The Network Operator's chart creates no policy, so the versions of its operands are ours to give.
NETWORK_OPERANDS = "network-operator-v26.4.1"
DOCA_DRIVER = "doca3.4.1-26.04-1.1.0.0-1"

# For the Job that upgrades the monitoring CRDs. The chart's own tag is `latest`.
BUSYBOX = "1.37.0"

# Only the full image has PostgreSQL's and S3's clients.
MLFLOW_IMAGE = "ghcr.io/mlflow/mlflow:v3.10.1-full"
POSTGRES = "17"
VELERO_PLUGIN = "docker.io/velero/velero-plugin-for-aws:v1.14.0"
ISTIO_HUB = "docker.io/istio"
# Its default is the cluster's own patch version, which no mirror could hold in advance.
KUBECTL = "v1.34.3"

# Validation's stock images. AWS's has the OFI plugin that NCCL needs on EFA; NVIDIA's is also built for Arm.
AWS_TORCH_IMAGE = "public.ecr.aws/deep-learning-containers/pytorch-training:2.10.0-gpu-py313-cu130-ubuntu22.04-ec2"
NVIDIA_TORCH_IMAGE = "nvcr.io/nvidia/pytorch:25.12-py3"
PYTHON_IMAGE = "public.ecr.aws/docker/library/python:3.12.11-slim"

LOCAL_PATH_PROVISIONER = "docker.io/rancher/local-path-provisioner:v0.0.37"
LOCAL_PATH_HELPER = "docker.io/library/busybox:1.37.0"
