"""The JSON results that the probe scripts write. Output of any other shape counts as a failure."""

from dataclasses import dataclass
from typing import Annotated, Literal, Self, TypeVar

from pydantic import BaseModel, Field, PositiveInt, ValidationError, model_validator

Operation = Literal["all-reduce", "all-gather", "reduce-scatter"]
OPERATIONS: tuple[Operation, ...] = ("all-reduce", "all-gather", "reduce-scatter")

Figure = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Result = TypeVar("Result", bound=BaseModel)


@dataclass(frozen=True)
class EndedProbe:
    """How one probe ended: with its `output`, or with a `problem`."""

    node: str
    output: str = ""
    problem: str | None = None
    unscheduled: bool = False
    """Whether the scheduler could not place the pod."""
    abandoned: bool = False
    """Whether the pod was given up on, because another pod of its job had long since ended."""
    pod_path: str | None = None
    """The pod's URL path, if its container started, for reading its log."""
    log: str = ""
    """What the probe printed, if it ran on this machine and not in a pod."""

    def read(self, model: type[Result]) -> Result | str:
        """The output parsed as `model`, or a string that says why there is no valid result."""
        if self.problem:
            return self.problem
        if not self.output.strip():
            return "the probe ended without a result"
        try:
            return model.model_validate_json(self.output)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"]))
            return (
                f"the probe's result is malformed ({f'{place}: ' if place else ''}{first['msg']}): {self.output[:80]!r}"
            )


class GpuError(BaseModel):
    """Why one GPU could not be tested."""

    error: str


class GpuMeasurements(BaseModel):
    """What probes/gpu.py found on one GPU or MIG slice."""

    name: str
    visible: int
    """How many GPUs CUDA sees in the container."""
    uuid: str = ""
    mib: int | None = None
    wrong: int
    """How many elements of an exact matrix product were wrong."""
    changed: int
    """How many elements differed between two runs of one product."""
    tflops: Figure
    memory: Figure
    """The bandwidth of the GPU's memory, in GB/s."""
    host: Figure | None = None
    """The bandwidth between the host and the GPU in the slower direction, in GB/s."""


class GpuResult(BaseModel):
    """The result of probes/gpu.py."""

    cpu: bool
    gpus: list[Annotated[GpuMeasurements | GpuError, Field(union_mode="left_to_right")]] = Field(min_length=1)
    memlock: int | None
    """The container's limit on locked memory in bytes, or None if it has none."""


class Timing(BaseModel):
    """How one collective operation went on one node."""

    wrong: list[int]
    """The GPUs that got a wrong result."""
    seconds: Figure


class CollectivesResult(BaseModel):
    """One node's result of probes/collectives.py: an `error` with its `gpu`, or a timing of every operation."""

    cpu: bool
    ranks: PositiveInt
    error: str | None = None
    gpu: int | None = None
    bytes: int = 0
    operations: dict[Operation, Timing] = Field(default_factory=dict)
    networks: list[str]
    providers: list[str]
    warning: str | None

    @model_validator(mode="after")
    def _has_every_operation(self) -> Self:
        if self.error is None and (self.bytes <= 0 or len(self.operations) < len(OPERATIONS)):
            raise ValueError("an operation is missing")
        return self


class PlatformResult(BaseModel):
    """The result of probes/platform_probes.py. Which field is set depends on the action."""

    error: str | None = None
    connected: bool | None = None
    devices: list[str] | None = None
