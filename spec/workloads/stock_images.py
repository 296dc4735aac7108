"""The GPUs that the default workload images are built for. Check these when an image's pin changes."""

import math
from dataclasses import dataclass

from gpuyard.spec.catalog import GpuModel

_ARM_GPUS = ("T4G",)


@dataclass(frozen=True)
class Build:
    """The range of CUDA compute capabilities that an image has kernels for."""

    oldest: float
    oldest_on_arm: float | None
    """The lowest capability of the image's Arm build. None if there is no image for Arm."""
    newest: float = math.inf

    def why_not(self, gpu: GpuModel) -> str | None:
        """Why the image does not run on a GPU, as the end of a sentence about the image. None if it does run."""
        oldest = self.oldest_on_arm if gpu.name in _ARM_GPUS else self.oldest
        if oldest is None:
            return f"is not built for Arm, which nodes with the {gpu.title} have"
        if not oldest <= gpu.capability <= self.newest:
            build = " in its Arm build" if gpu.name in _ARM_GPUS else ""
            return f"has no kernels{build} for the {gpu.title}, whose compute capability is {gpu.capability:.1f}"
        return None


BUILDS = {
    # torch 2.10 for CUDA 12.8, whose Arm wheels begin with Ampere.
    "jupyter": Build(7.0, 8.0),
    # Its own kernels are built with CUDA 12.4, which is older than Blackwell, and its attention needs Turing.
    "tgi": Build(7.5, None, newest=9.0),
    # CUDA 13 has dropped Volta.
    "triton": Build(7.5, 7.5),
    "vllm": Build(7.5, 8.0),
}
