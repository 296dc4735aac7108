"""A pool as the stack file declares it."""

import re
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, NonNegativeInt, StringConstraints, model_validator

from gpuyard.spec.base import AnyCase, Model, OneOrMore, refuse
from gpuyard.spec.deferred import BuiltOnUse
from gpuyard.spec.fabric import FabricSpec
from gpuyard.spec.hardware import HardwareSpec
from gpuyard.spec.sharing import SharingSpec
from gpuyard.spec.sites.eks.ec2 import Ec2Options
from gpuyard.spec.taints import LabelKey, LabelValue, TaintText
from gpuyard.spec.thresholds import Duration

NodeName = Annotated[str, StringConstraints(pattern=r"^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$")]


class NodesSpec(Model):
    """A count, `{min, max}`, or on an existing cluster the nodes' names."""

    min: NonNegativeInt = Field(0, description="The fewest nodes.")
    max: NonNegativeInt = Field(description="The most nodes.")
    names: tuple[NodeName, ...] = Field((), description="The names of the pool's nodes, on an existing cluster.")

    @model_validator(mode="before")
    @classmethod
    def _count_or_names(cls, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return {"min": len(value), "max": len(value), "names": value}
        if isinstance(value, str) and re.search(r"[a-z].*[0-9]|[0-9]\s*(-|\.\.|to)\s*[0-9]", value):
            fix = "Write a count such as 4, a range as {min: 0, max: 4}, or each name in a list, as [gpu-01, gpu-02]."
            refuse("value", f"{value!r} is not a count, a map or a list, which `nodes` needs.", fix)
        if isinstance(value, int | float | str):
            return {"min": value, "max": value}
        return value


class IdleGpusSpec(Model):
    """When a pool takes back the GPUs of a job or notebook that uses none of them."""

    warn_after: Duration = Field(description="How long all of a job's GPUs must be idle before it is warned.")
    stop_after: Duration = Field(1800, description="How long after the warning a job that stays idle is stopped.")

    @model_validator(mode="before")
    @classmethod
    def _warning_time_alone(cls, value: Any) -> Any:
        return {"warnAfter": value} if isinstance(value, int | float | str) else value


def _nodes_or_limits(schema: dict[str, Any]) -> None:
    """A pool that has `limits` may leave out `nodes`."""
    del schema["required"]
    schema |= {"if": {"required": ["limits"]}, "else": {"required": ["nodes"]}}


class PoolSpec(Ec2Options):
    """A group of identical nodes."""

    model_config = ConfigDict(json_schema_extra=_nodes_or_limits)

    hardware: Annotated[HardwareSpec | None, BuiltOnUse] = Field(
        None, description="On an existing cluster, each node's GPUs, CPUs and memory."
    )
    nodes: Annotated[NodesSpec, BuiltOnUse] = Field(
        description="A count, `{min, max}`, or on an existing cluster a list of node names. Required without `limits`."
    )
    selector: dict[LabelKey, LabelValue] = Field(
        {}, description="On an existing cluster, the labels by which the pool's nodes are found, as they come and go."
    )
    maintenance: Annotated[tuple[NodeName, ...], OneOrMore] = Field(
        (), description="Nodes to cordon, leave out of validation and take off the quota."
    )
    sharing: Annotated[SharingSpec, BuiltOnUse] = Field(
        default_factory=SharingSpec, description="How each GPU is divided among pods."
    )
    dra: bool = Field(False, description="Allocates whole GPUs through the vendor's DRA driver, not its device plugin.")
    fabric: FabricSpec | None = Field(None, description="The network between the pool's GPUs.")
    taints: Annotated[tuple[TaintText, ...], OneOrMore] = Field(
        (), description="More node taints, as `key=value:Effect`."
    )
    tainted: bool = Field(True, description="False leaves out gpuyard's own taint, so that any pod may use the nodes.")
    labels: dict[LabelKey, LabelValue] = Field({}, description="More node labels.")
    queued: bool = Field(True, description="False opens the pool and its GPUs to every pod, without quota.")
    scheduler: Annotated[Literal["kueue", "volcano"], AnyCase] = Field(
        "kueue", description="The system that enforces teams' quota in this pool. `volcano` installs Volcano."
    )
    packed: bool | None = Field(
        None, description="Fills one node before the next. By default, on for a fixed-size pool of whole GPUs."
    )
    topology: Annotated[tuple[LabelKey, ...], OneOrMore] = Field(
        (), description="Node labels that name a packed pool's network levels, widest first."
    )
    idle_gpus: Annotated[IdleGpusSpec | None, BuiltOnUse] = Field(
        None, description="Warns and then stops a job whose GPUs are all idle. A duration alone sets `warnAfter`."
    )
