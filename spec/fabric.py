"""The network between a pool's GPUs."""

from ipaddress import IPv4Network
from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints, model_validator

from gpuyard.spec.base import AnyCase, Model, OneOrMore

Interface = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_.-]{1,15}$")]


class FabricSpec(Model):
    """The RDMA network between a pool's nodes. Write `efa`, or a map for InfiniBand and RoCE."""

    kind: Annotated[Literal["efa", "infiniband", "roce"], AnyCase] = Field(description="The kind of network.")
    interfaces: Annotated[tuple[Interface, ...], OneOrMore] = Field((), description="Each node's RDMA interfaces.")
    devices: int | None = Field(
        None, ge=1, le=64, description="How many EFA devices each node has, for a pool that gpuyard does not create."
    )
    gbps: int | None = Field(
        None, gt=0, description="The speed of one interface, in Gb/s. Validation derives its floor from it."
    )
    vfs: int | None = Field(
        None, ge=1, le=127, description="SR-IOV virtual functions per interface. Without it, pods share the devices."
    )
    addresses: IPv4Network | None = Field(
        None,
        description="Addresses for pods on the fabric, divided among the interfaces. "
        "RoCE and SR-IOV need them; on shared InfiniBand they turn IPoIB on.",
    )
    mtu: int | None = Field(None, ge=1280, le=9216, description="The MTU of pods' fabric interfaces.")

    @model_validator(mode="before")
    @classmethod
    def _kind_alone(cls, value: Any) -> Any:
        return {"kind": value} if isinstance(value, str) else value
