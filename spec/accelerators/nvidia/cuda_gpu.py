"""An NVIDIA GPU model, with the facts that decide which drivers and images work on it."""

from dataclasses import dataclass
from typing import Any

from gpuyard.spec.accelerators.gpu_model import GpuModel

FIRST_WITH_BF16 = 8.0


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class CudaGpu(GpuModel):
    """A GPU model of NVIDIA's."""

    capability: float | None
    """The CUDA compute capability. None if a stack file describes the card without it."""
    oldest_branch: int | None = None
    """The first branch of the driver that supports it, if that is later than its generation's first."""
    all_reduce: float | None = None
    """The lowest healthy bandwidth in GB/s of an all-reduce of 4 GiB inside a node of 8 such GPUs."""
    multi_node_nvlink: bool = False
    """Whether NVLink also joins the GPUs of different nodes, as in an NVL72 rack."""


def card(name: str, products: str, capability: float, memory_gb: int, gb_per_s: float | None, **more: Any) -> CudaGpu:
    """A row of the catalog. `products` holds the driver's names for the model, with `|` between them."""
    return CudaGpu(
        name,
        more.pop("title", name.replace("-", " ")),
        memory_gb,
        more.pop("tflops", None),
        gb_per_s,
        bf16=capability >= FIRST_WITH_BF16,
        products=tuple(filter(None, products.split("|"))),
        capability=capability,
        **more,
    )
