"""The pinned images that are built for NVIDIA's GPUs, and the GPU models that each has kernels for."""

import math
from typing import TYPE_CHECKING, NamedTuple

from gpuyard.spec.accelerators.gpu_model import GpuModel
from gpuyard.spec.accelerators.nvidia.gpus import capability
from gpuyard.spec.accelerators.record import StockImage

if TYPE_CHECKING:
    from gpuyard.spec.resolved import Pool

# The Network Operator's chart creates no NicClusterPolicy, so gpuyard must give the versions of its operands.
NETWORK_OPERANDS = "network-operator-v26.4.1"
DOCA_DRIVER = "doca3.4.1-26.04-1.1.0.0-1"

AWS_TORCH_IMAGE = "public.ecr.aws/deep-learning-containers/pytorch-training:2.10.0-gpu-py313-cu130-ubuntu22.04-ec2"
NVIDIA_TORCH_IMAGE = "nvcr.io/nvidia/pytorch:25.12-py3"


def probe_image(pool: "Pool") -> str:
    """Validation's image. AWS's has the OFI plugin that NCCL needs on EFA, and NVIDIA's is also built for Arm."""
    on_aws_x86 = bool(pool.instance_types) and pool.instance_types[0].architecture != "arm64"
    return AWS_TORCH_IMAGE if on_aws_x86 else NVIDIA_TORCH_IMAGE


class _Build(NamedTuple):
    """The range of CUDA compute capabilities that an image has kernels for."""

    oldest: float
    oldest_on_arm: float | None
    """The lowest capability of the image's Arm build. None if there is no image for Arm."""
    newest: float = math.inf

    def why_not(self, gpu: GpuModel) -> str | None:
        oldest = self.oldest_on_arm if gpu.arm else self.oldest
        if oldest is None:
            return f"is not built for Arm, which nodes with the {gpu.title} have"
        if (has := capability(gpu)) and not oldest <= has <= self.newest:
            build = " in its Arm build" if gpu.arm else ""
            return f"has no kernels{build} for the {gpu.title}, whose compute capability is {has:.1f}"
        return None


# CUDA 13 has dropped Volta, and NVIDIA builds its Arm image for Ampere and later.
PROBE_BUILD = _Build(7.5, 8.0)

# Check an image's range again whenever its pin changes.
STOCK_IMAGES = {
    # It has torch 2.10 for CUDA 12.8, whose Arm wheels begin with Ampere.
    "jupyter": StockImage("quay.io/jupyter/pytorch-notebook:cuda12-2026-02-09", _Build(7.0, 8.0).why_not),
    # TGI's own kernels are built with CUDA 12.4, which is older than Blackwell, and its attention needs Turing.
    "tgi": StockImage("ghcr.io/huggingface/text-generation-inference:3.3.5", _Build(7.5, None, newest=9.0).why_not),
    # CUDA 13 has dropped Volta.
    "triton": StockImage("nvcr.io/nvidia/tritonserver:26.07-py3", _Build(7.5, 7.5).why_not),
    "vllm": StockImage("docker.io/vllm/vllm-openai:v0.35.0", _Build(7.5, 8.0).why_not),
}
