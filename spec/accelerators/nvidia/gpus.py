"""NVIDIA's GPU models and its figures for them.

TFLOP/s are dense tensor-core figures. Sources:
- A100, H100, H200, B200, B300 and L40S: stas00/ml-engineering, compute/accelerator/README.md (2026-08-22).
- T4, L4 and V100, and the A100 40GB's memory: NVIDIA's data sheets, as public tables quote them.
"""

from dataclasses import dataclass

from gpuyard.spec.accelerators.gpu_model import GpuModel
from gpuyard.spec.accelerators.nvidia.mig import RTX_PRO_4500, RTX_PRO_6000, four_slices, seven_slices


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class CudaGpu(GpuModel):
    """A GPU model with its CUDA compute capability, which decides whether an image has kernels for it."""

    capability: float


_MIG_40 = seven_slices(5, 10, 20, 40)
_MIG_80 = seven_slices(10, 20, 40, 80)

GPUS = {
    model.name: model
    for model in (
        CudaGpu("T4", "T4", 16, 65, 300, bf16=False, capability=7.5),
        CudaGpu("T4G", "T4G", 16, None, None, bf16=False, capability=7.5),
        CudaGpu("V100-SXM-32GB", "V100 32GB", 32, 125, 900, bf16=False, linked=True, capability=7.0),
        CudaGpu("A10G", "A10G", 24, None, 600, capability=8.6),
        CudaGpu("A30", "A30", 24, None, None, mig=four_slices(6), capability=8.0),
        CudaGpu("A100-PCIe-40GB", "A100 40GB PCIe", 40, 312, 1555, mig=_MIG_40, capability=8.0),
        CudaGpu("A100-PCIe-80GB", "A100 80GB PCIe", 80, 312, 1940, mig=_MIG_80, capability=8.0),
        CudaGpu("A100-SXM-40GB", "A100 40GB", 40, 312, 1555, linked=True, mig=_MIG_40, capability=8.0),
        CudaGpu("A100-SXM-80GB", "A100 80GB", 80, 312, 2000, linked=True, mig=_MIG_80, capability=8.0),
        CudaGpu("L4", "L4", 24, 121, 300, capability=8.9),
        CudaGpu("L40", "L40", 48, 181, 864, capability=8.9),
        CudaGpu("L40S", "L40S", 48, 362, 864, capability=8.9),
        CudaGpu("H100-PCIe-80GB", "H100 80GB PCIe", 80, 756, 2000, mig=_MIG_80, capability=9.0),
        CudaGpu("H100-SXM-80GB", "H100 80GB", 80, 989, 3350, linked=True, mig=_MIG_80, capability=9.0),
        CudaGpu(
            "H200-SXM-141GB", "H200", 141, 989, 4800, linked=True, mig=seven_slices(18, 35, 71, 141), capability=9.0
        ),
        CudaGpu("B200", "B200", 180, 2250, 8000, linked=True, mig=seven_slices(23, 45, 90, 180), capability=10.0),
        CudaGpu("B300", "B300", 288, 2250, 8000, linked=True, mig=seven_slices(34, 67, 135, 269), capability=10.3),
        CudaGpu("RTX-PRO-4500", "RTX PRO 4500", 32, None, None, mig=RTX_PRO_4500, capability=12.0),
        CudaGpu("RTX-PRO-6000", "RTX PRO 6000", 96, None, None, mig=RTX_PRO_6000, capability=12.0),
    )
}

# In GB/s, for an all-reduce of 4 GiB inside one node of 8 GPUs. They lie under 80% of the figures published without
# NVLink SHARP. docs/validation.md gives the sources.
_NVLINK_FLOORS = {"A100": 180.0, "H100": 290.0, "H200": 290.0, "B200": 500.0, "B300": 500.0}
_FEWER_GPUS_FLOOR = 100.0


def all_reduce_floor(gpu: GpuModel, count: int) -> float | None:
    """The lowest healthy all-reduce bandwidth over NVLink, in a node with `count` GPUs."""
    floor = _NVLINK_FLOORS.get(gpu.name.partition("-")[0])
    return _FEWER_GPUS_FLOOR if floor and count < 8 else floor
