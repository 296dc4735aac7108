"""The keys of a pool that only Karpenter reads. They are spelled as in its NodePool."""

import math
import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt, TypeAdapter, model_validator

from gpuyard.spec.base import Model, OneOrMore, refuse, spelled
from gpuyard.spec.schedule import Schedule
from gpuyard.spec.size import Size
from gpuyard.spec.thresholds import Duration

NEVER = "Never"
_MACROS = {"@hourly": "0 * * * *", "@weekly": "0 0 * * 0", "@monthly": "0 0 1 * *"}
_MACROS |= dict.fromkeys(("@daily", "@midnight"), "0 0 * * *") | dict.fromkeys(("@yearly", "@annually"), "0 0 1 1 *")


def _go_duration(value: Any) -> str:
    """A duration in the units that Karpenter takes, which do not include days."""
    if re.fullmatch(r"0+[smh]?", str(value).strip()):
        return "0s"
    seconds = math.ceil(TypeAdapter(Duration).validate_python(value))
    return next(f"{seconds // size}{unit}" for unit, size in (("h", 3600), ("m", 60), ("s", 1)) if seconds % size == 0)


def _or_never(value: Any) -> str:
    return NEVER if str(value).strip().lower() == "never" else _go_duration(value)


def _nodes(value: Any) -> str:
    text = str(value).replace(" ", "")
    if not re.fullmatch(r"(100|[0-9]{1,2})%|[0-9]{1,6}", text):
        refuse("disruption", f"{value!r} is not a number of nodes.", "Write a count or a percentage, such as 2 or 10%.")
    return text


def _spelled_out(value: Any) -> Any:
    return _MACROS.get(value.strip().lower(), value) if isinstance(value, str) else value


def _one_of(noun: str, *words: str) -> AfterValidator:
    return AfterValidator(lambda word: spelled(word, words, "disruption", noun))


_Time = Annotated[str, BeforeValidator(_go_duration)]
_TimeOrNever = Annotated[str, BeforeValidator(_or_never)]
_Reason = Annotated[str, _one_of("reason for a disruption", "Empty", "Underutilized", "Drifted")]
_Policy = Annotated[str, _one_of("consolidation policy", "WhenEmpty", "WhenEmptyOrUnderutilized", "Balanced")]


class SizeSpec(Model):
    """The settings of one instance type in a Karpenter pool."""

    weight: Annotated[int, Field(ge=1, le=100)] | None = Field(
        None, description="Karpenter launches the heaviest size that fits, whatever it costs. From 1 to 100."
    )
    disk: Size | None = Field(None, description="This size's root volume, in place of the pool's `disk`.")


class PoolLimitsSpec(Model):
    """The most that a Karpenter pool's nodes may have together, counted as EC2 sells them."""

    gpus: PositiveInt | None = Field(None, description="The most GPUs.")
    cpu: PositiveInt | None = Field(None, description="The most vCPUs.")
    memory: Size | None = Field(None, description="The most memory.")

    @model_validator(mode="after")
    def _limits_something(self) -> Self:
        if not (self.gpus or self.cpu or self.memory):
            refuse("limits", "`limits` is empty.", "Add `gpus`, `cpu` or `memory`.")
        return self


class DisruptionBudgetSpec(Model):
    """How many nodes Karpenter may remove at once. The lowest of the budgets that apply counts."""

    nodes: Annotated[str, BeforeValidator(_nodes, json_schema_input_type=str | int)] = Field(
        description="A count, or a percentage of the nodes."
    )
    reasons: Annotated[tuple[_Reason, ...], OneOrMore] = Field(
        (), description="Any of Empty, Underutilized and Drifted. By default, all."
    )
    schedule: Annotated[Schedule, BeforeValidator(_spelled_out)] | None = Field(
        None, description="When the budget starts to apply, as cron, in UTC."
    )
    duration: _Time | None = Field(None, description="How long it applies from then.")

    @model_validator(mode="after")
    def _window_is_whole(self) -> Self:
        if bool(self.schedule) != bool(self.duration):
            refuse("disruption", "A budget has both `schedule` and `duration`, or neither.", "Add the other one.")
        if self.duration and self.duration.endswith("s"):
            refuse("disruption", f"A budget cannot last {self.duration}.", "Write whole minutes or hours, such as 8h.")
        return self


class DisruptionSpec(Model):
    """When Karpenter removes or replaces a pool's nodes."""

    consolidation_policy: _Policy | None = Field(
        None, description="WhenEmpty, WhenEmptyOrUnderutilized or Balanced. With a queue or GPUs, WhenEmpty by default."
    )
    consolidate_after: _TimeOrNever = Field("5m", description="How long a node is left as it is first, or Never.")
    expire_after: _TimeOrNever = Field(NEVER, description="The age at which a node is drained, whatever runs on it.")
    termination_grace_period: _Time = Field(
        "15m", description="The longest that a node being deleted waits for its pods."
    )
    budgets: Annotated[tuple[DisruptionBudgetSpec, ...], Field(max_length=49)] = Field(
        (), description="Limits on how many nodes are removed at once, and when."
    )

    @model_validator(mode="after")
    def _nodes_live(self) -> Self:
        if self.expire_after == "0s":
            refuse("disruption", "With an `expireAfter` of 0, each node is deleted as it starts.", "Write Never.")
        return self
