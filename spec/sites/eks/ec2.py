"""The keys of a pool that describe its EC2 instances. They mean something only on EKS."""

import re
from datetime import UTC, datetime
from importlib import import_module
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, StringConstraints, model_validator
from pydantic.alias_generators import to_camel

from gpuyard.spec.base import AnyCase, Model, refuse, spelled
from gpuyard.spec.catalog import instance_type_names
from gpuyard.spec.catalog.described_types import InstanceSpec, TypeEntry
from gpuyard.spec.deferred import BuiltOnUse, imported_on_use
from gpuyard.spec.size import Size

NO_NODE_LIMIT = 100_000
"""The `nodes.max` of a pool that has only `limits`."""

InstanceTypeName = Annotated[
    str, AfterValidator(lambda name: spelled(name, instance_type_names(), "instance-type", "instance type"))
]
InstanceTypeNames = Annotated[
    tuple[TypeEntry, ...],
    BeforeValidator(
        lambda value: [value] if isinstance(value, str | dict | InstanceSpec) else value,
        json_schema_input_type=TypeEntry | list[TypeEntry],
    ),
]

if TYPE_CHECKING:
    from gpuyard.spec.sites.eks.karpenter import DisruptionSpec, PoolLimitsSpec, SizeSpec
    from gpuyard.spec.sites.eks.kubelet import KubeletSpec

    _Sizes = dict[str, SizeSpec]
    _Limits = PoolLimitsSpec
    _Disruption = DisruptionSpec
    _Kubelet = KubeletSpec
else:
    _KARPENTER = "gpuyard.spec.sites.eks.karpenter"
    _Sizes = imported_on_use(lambda: dict[InstanceTypeName, import_module(_KARPENTER).SizeSpec])
    _Limits = imported_on_use(lambda: import_module(_KARPENTER).PoolLimitsSpec)
    _Disruption = imported_on_use(lambda: import_module(_KARPENTER).DisruptionSpec)
    _Kubelet = imported_on_use(lambda: import_module("gpuyard.spec.sites.eks.kubelet").KubeletSpec)

ReservationId = Annotated[str, StringConstraints(pattern=r"^cr-[0-9a-f]{8,17}$")]
_RELEASE = r"1\.\d+\.\d+-\d{8}"


def _release(image: str) -> str:
    if not re.fullmatch(_RELEASE, image):
        refuse(
            "node-image",
            f"{image!r} does not pin an AMI. An AMI that follows the newest release would replace nodes unasked.",
            "Write a release of EKS's Amazon Linux 2023 AMI, such as 1.36.2-20260714. "
            "A pool also takes the id of an AMI built from one.",
        )
    return image


NodeRelease = Annotated[str, AnyCase, AfterValidator(_release)]
ReleaseOrAmiId = Annotated[
    str, AnyCase, AfterValidator(lambda image: image if re.fullmatch(r"ami-[0-9a-f]{8,17}", image) else _release(image))
]


def _moment(value: Any) -> datetime:
    try:
        moment = datetime.fromisoformat(str(value))
    except ValueError:
        moment = None
    if not moment or not moment.tzinfo:
        refuse(
            "capacity-block",
            f"{value!r} is not a date with a time and a time zone.",
            'Write it in quotes, as AWS gives it: "2027-03-01T11:30:00Z".',
        )
    return moment.astimezone(UTC)


Moment = Annotated[datetime, BeforeValidator(_moment)]


class CapacitySpec(Model):
    """How a pool buys its instances: `on-demand`, `spot`, `{reservation: ID}` or `{block: ID}`."""

    market: Annotated[Literal["on-demand", "spot"], AnyCase] = Field(
        "on-demand", description="How the instances are bought."
    )
    reservation: ReservationId | None = Field(None, description="An on-demand capacity reservation to launch into.")
    block: ReservationId | None = Field(None, description="A Capacity Block for ML to launch into.")
    placement_group: Annotated[str, StringConstraints(pattern=r"^[ -~]{1,255}$")] | None = Field(
        None, description="The name of the placement group that the reservation was made in."
    )
    start: Moment | None = Field(None, description="When the block starts. Until then, the pool is not validated.")
    end: Moment | None = Field(None, description="When the block ends. From then on, the pool has no nodes.")
    fallback: bool = Field(False, description="Lets Karpenter buy on demand when spot or the reservation has none.")

    @model_validator(mode="before")
    @classmethod
    def _market_alone(cls, value: Any) -> Any:
        return {"market": value} if isinstance(value, str) else value

    @property
    def reserved(self) -> str | None:
        """The id of the reservation or Capacity Block, if the pool names one."""
        return self.reservation or self.block


def _nodes_or_limits(schema: dict[str, Any]) -> None:
    if "nodes" in schema.get("required", ()):
        schema["required"].remove("nodes")
        schema |= {"if": {"not": {"required": ["limits"]}}, "then": {"required": ["nodes"]}}


class Ec2Options(Model):
    """The part of `PoolSpec` that only EKS reads."""

    model_config = ConfigDict(json_schema_extra=_nodes_or_limits)

    instance_type: InstanceTypeNames = Field(
        (),
        description="One or more EC2 instance types, by name or described. Under Karpenter, their GPUs may differ.",
    )
    sizes: _Sizes = Field(
        {}, description="Under Karpenter, a weight or a disk by instance type. It can stand in for `instanceType`."
    )
    limits: _Limits | None = Field(
        None, description="Under Karpenter, the most GPUs, vCPUs or memory. It can stand in for `nodes`."
    )
    disruption: _Disruption | None = Field(None, description="When Karpenter removes or replaces nodes.")
    kubelet: _Kubelet | None = Field(None, description="Settings for each node's kubelet. A change replaces the nodes.")
    tags: dict[str, str] = Field({}, description="AWS tags for the pool's instances and volumes, over the cluster's.")
    zone: Annotated[str | None, AnyCase] = Field(None, description="Keeps the pool in one of the cluster's zones.")
    provisioner: Annotated[Literal["managed", "karpenter"], AnyCase] = Field(
        "managed", description="What launches the nodes: a managed node group, or Karpenter."
    )
    capacity: Annotated[CapacitySpec, BuiltOnUse] = Field(
        default_factory=CapacitySpec, description="How the instances are bought or reserved."
    )
    disk: Size | None = Field(
        None, description="The size of each node's root volume. By default 200Gi with GPUs, else 100Gi."
    )
    local_disks: bool | None = Field(
        None,
        description="Keeps images and `emptyDir` volumes on the instance's NVMe disks. "
        "By default, on where they hold at least as much as `disk`.",
    )
    image: ReleaseOrAmiId | None = Field(
        None, description="A release of the EKS AMI, or the id of an AMI built from one."
    )
    user_data: str | None = Field(None, description="A shell script or a `#cloud-config` for each node's first boot.")
    update: Annotated[Literal["drain-first", "launch-first"] | None, AnyCase] = Field(
        None, description="How a managed pool replaces a node. By default drain-first with GPUs or reserved capacity."
    )

    @model_validator(mode="before")
    @classmethod
    def _limits_alone(cls, value: Any) -> Any:
        limited = isinstance(value, dict) and value.get("limits") is not None and value.get("nodes") is None
        return value | {"nodes": {"max": NO_NODE_LIMIT}} if limited else value

    @property
    def type_names(self) -> tuple[str, ...]:
        """The names of the pool's instance types."""
        return tuple(each if isinstance(each, str) else each.name for each in self.types)

    @property
    def types(self) -> "tuple[str | InstanceSpec, ...]":
        """The pool's instance types, each as a name in the catalog or as a description."""
        return self.instance_type or tuple(sorted(self.sizes))

    @property
    def ec2_keys(self) -> list[str]:
        """Those of these keys whose value is not the default, as the stack file spells them."""
        defaults = {
            name: field.get_default(call_default_factory=True) for name, field in Ec2Options.model_fields.items()
        }
        return [to_camel(name) for name, default in defaults.items() if getattr(self, name) != default]
