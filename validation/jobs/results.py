"""What the probes say. Anything else that comes back is a failure with a reason."""

from dataclasses import dataclass
from typing import Annotated, Literal, Self, TypeVar

from pydantic import BaseModel, Field, PositiveInt, ValidationError, model_validator

Operation = Literal["all-reduce", "all-gather", "reduce-scatter"]
OPERATIONS: tuple[Operation, ...] = ("all-reduce", "all-gather", "reduce-scatter")

Figure = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Result = TypeVar("Result", bound=BaseModel)


@dataclass(frozen=True)
class EndedProbe:
    """How one pod ended: with its `output`, or with a `problem`."""

    node: str
    output: str = ""
    problem: str | None = None
    unplaced: bool = False
    """The scheduler found no room for it."""
    abandoned: bool = False
    """It was stopped, because another rank had failed."""
    pod_path: str | None = None
    """The pod's place in the API, if its container started."""
    log: str = ""
    """Of a probe that ran on this machine."""

    def read(self, model: type[Result]) -> Result | str:
        """The result, or why there is none."""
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


class Failure(BaseModel):
    error: str


class GpuMeasurements(BaseModel):
    name: str
    visible: int
    uuid: str = ""
    mib: int | None = None
    wrong: int
    changed: int
    tflops: Figure
    memory: Figure
    host: Figure | None = None


class GpuResult(BaseModel):
    cpu: bool
    gpus: list[Annotated[GpuMeasurements | Failure, Field(union_mode="left_to_right")]] = Field(min_length=1)
    memlock: int | None


class Timing(BaseModel):
    wrong: list[int]
    """The GPUs that got a wrong result."""
    seconds: Figure


class CollectivesResult(BaseModel):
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
    def _whole(self) -> Self:
        if self.error is None and (self.bytes <= 0 or len(self.operations) < len(OPERATIONS)):
            raise ValueError("an operation is missing")
        return self


class PlatformResult(BaseModel):
    error: str | None = None
    connected: bool | None = None
    devices: list[str] | None = None
