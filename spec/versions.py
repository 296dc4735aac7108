"""The pinned images and versions that belong to no chart. Each chart's pin is in its add-on's record."""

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
