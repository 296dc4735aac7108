"""The machines of a pool on an existing cluster, as the stack file describes them."""

from typing import Annotated

from pydantic import AfterValidator, Field, NonNegativeInt, PositiveInt

from gpuyard.spec.base import Model, spelled
from gpuyard.spec.catalog import GPUS, GpuModel
from gpuyard.spec.size import Size

GpuName = Annotated[str, AfterValidator(lambda name: spelled(name, GPUS, "gpu-model", "GPU model"))]


class HardwareSpec(Model):
    """One machine of a pool on an existing cluster."""

    gpu: GpuName | None = Field(None, description="The GPU model. Without it, the pool is a CPU pool.")
    gpus: NonNegativeInt = Field(0, le=1024, description="The number of GPUs in each machine.")
    cpu: PositiveInt = Field(le=65536, description="The number of logical CPUs in each machine.")
    memory: Size = Field(description="The memory of each machine.")

    @property
    def gpu_model(self) -> GpuModel | None:
        """The card that `gpu` names. None for a CPU pool."""
        return GPUS[self.gpu] if self.gpu else None
