"""The keys of an EKS cluster's own parts: its system pool, and its EKS add-ons."""

import re
from collections.abc import Sequence
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from gpuyard.spec.base import Model, OneOrMore, refuse
from gpuyard.spec.deferred import BuiltOnUse
from gpuyard.spec.pool import NodesSpec, PoolSpec
from gpuyard.spec.sites.eks.ec2 import InstanceTypeName
from gpuyard.spec.sites.eks.zone import Zone
from gpuyard.spec.taints import LabelKey, LabelValue

_FEWEST_NODES = 2


class SystemNodesSpec(Model):
    """A count, or `{min, max}` for a system pool that Cluster Autoscaler sizes."""

    min: int = Field(_FEWEST_NODES, description="The fewest nodes: two or more.")
    max: int = Field(description="The most nodes.")

    @model_validator(mode="before")
    @classmethod
    def _count_alone(cls, value: Any) -> Any:
        return {"min": value, "max": value} if isinstance(value, int | float | str) else value

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if min(self.min, self.max) < _FEWEST_NODES:
            refuse("nodes", "The system pool needs two nodes, to keep controllers' replicas apart.", "Use 2 or more.")
        if self.min > self.max:
            refuse("nodes", f"min is {self.min}, which is above max, {self.max}.", "Lower min, or raise max.")
        return self


class SystemPoolSpec(Model):
    """The nodes that run the platform's own pods."""

    instance_type: InstanceTypeName = Field("m6i.xlarge", description="An EC2 instance type without GPUs.")
    nodes: Annotated[SystemNodesSpec | None, BuiltOnUse] = Field(
        None, description="A count, or `{min, max}`. At least two, and by default one for each of the pool's zones."
    )
    zone: Annotated[tuple[Zone, ...], OneOrMore] = Field(
        (), description="The zone of its nodes, or a list of zones. By default, all of the cluster's."
    )
    labels: Annotated[dict[LabelKey, LabelValue], BuiltOnUse] = Field({}, description="More node labels.")

    def bounds(self, zones: Sequence[str]) -> tuple[int, int]:
        """The fewest and most nodes. By default each zone has one, since an EBS volume cannot leave its zone."""
        default = max(_FEWEST_NODES, len(set(self.zone or zones)))
        return (self.nodes.min, self.nodes.max) if self.nodes else (default, default)

    def as_pool(self, zones: Sequence[str]) -> PoolSpec:
        """The same nodes in a pool's keys, for a cluster in `zones`. A pool's `zone` cannot list several."""
        least, most = self.bounds(zones)
        return PoolSpec(
            instance_type=(self.instance_type,),
            nodes=NodesSpec(min=least, max=most),
            zone=self.zone[0] if len(set(self.zone)) == 1 else None,
            labels=self.labels,
            queued=False,
        )


def _addon_version(version: str) -> str:
    if not re.fullmatch(r"v\d+\.\d+\.\d+-eksbuild\.\d+", version):
        refuse(
            "addon-version",
            f"{version!r} does not pin an EKS add-on.",
            "Write a version that `aws eks describe-addon-versions` lists, such as v1.23.0-eksbuild.1.",
        )
    return version


class EksAddonSpec(Model):
    """An EKS add-on's version alone, or a map."""

    version: Annotated[str, AfterValidator(_addon_version)] | None = Field(
        None, description="Its version, in place of gpuyard's."
    )
    values: dict[str, Any] = Field(
        {}, description="Its configuration values, merged over gpuyard's. Lists replace; maps merge."
    )

    @model_validator(mode="before")
    @classmethod
    def _version_alone(cls, value: Any) -> Any:
        return {"version": _addon_version(str(value))} if isinstance(value, str | float | int) else value
