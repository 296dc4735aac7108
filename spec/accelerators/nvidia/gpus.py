"""NVIDIA's GPU models, by name."""

from gpuyard.spec.accelerators.gpu_model import GpuModel
from gpuyard.spec.accelerators.nvidia import data_center, desktop
from gpuyard.spec.accelerators.nvidia.cuda_gpu import CudaGpu

# Desktop cards come first, so that the driver's name for the workstation's RTX PRO 4500 means that card.
GPUS = {model.name: model for model in (*desktop.CARDS, *data_center.CARDS)}

_FEWER_GPUS_FLOOR = 100.0


def capability(gpu: GpuModel) -> float | None:
    """The model's CUDA compute capability, if it is known."""
    return gpu.capability if isinstance(gpu, CudaGpu) else None


def spans_nodes(gpu: GpuModel | None) -> bool:
    """Whether NVLink joins such GPUs across nodes."""
    return isinstance(gpu, CudaGpu) and gpu.multi_node_nvlink


def multi_node_environment(gpu: GpuModel) -> dict[str, str]:
    """Keeps NCCL off the NVLink between nodes. It would find that link, and stop for want of an IMEX channel."""
    return {"NCCL_MNNVL_ENABLE": "0"} if spans_nodes(gpu) else {}


def all_reduce_floor(gpu: GpuModel, count: int) -> float | None:
    """The lowest healthy all-reduce bandwidth over NVLink, in GB/s, in a node with `count` GPUs."""
    floor = gpu.all_reduce if isinstance(gpu, CudaGpu) else None
    return _FEWER_GPUS_FLOOR if floor and count < 8 else floor
