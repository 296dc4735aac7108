"""A pool's fabric, as nodes advertise it and pods ask for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from ipaddress import IPv4Network

from gpuyard.spec.accelerators.registry import DEFAULT
from gpuyard.spec.catalog import InstanceType
from gpuyard.spec.fabric import FabricSpec
from gpuyard.spec.names import EFA

SHARED_RDMA_PODS = 63
"""How many pods of a node may share its adapters."""

NETWORK_NAMESPACE = "gpuyard-fabric"


@dataclass(frozen=True)
class Fabric:
    """A pool's RDMA network, with the extended resources and Multus networks through which pods use it."""

    spec: FabricSpec
    devices: dict[str, int]
    """The extended resources that one node advertises."""
    request: dict[str, int]
    """The resources that a pod requests to use all of a node's fabric."""
    gbps: float | None
    """One node's bandwidth, over all interfaces."""
    networks: tuple[str, ...] = ()
    """Multus networks in `NETWORK_NAMESPACE`, one for each interface."""

    @property
    def subnets(self) -> list[IPv4Network]:
        """`addresses`, in equal parts: one for each network, or none if there are too few to divide."""
        bits = (len(self.networks) - 1).bit_length()
        if not self.spec.addresses or self.spec.addresses.prefixlen + bits > 30:
            return []
        return list(self.spec.addresses.subnets(bits))[: len(self.networks)]

    @property
    def addresses_per_node(self) -> int:
        """A node's addresses in each subnet: one for each pod that can hold a device. IPAM's minimum is 2."""
        return max([2, *self.devices.values()])

    @property
    def annotations(self) -> dict[str, str]:
        """The annotations that attach a pod to the networks."""
        attached = ",".join(f"{NETWORK_NAMESPACE}/{network}" for network in self.networks)
        return {"k8s.v1.cni.cncf.io/networks": attached} if attached else {}


def resolve_fabric(pool: str, spec: FabricSpec, instance_types: Sequence[InstanceType]) -> Fabric:
    """The fabric of the pool with that name. EFA's figures are the lowest among `instance_types`."""
    if spec.kind == "efa":
        devices = {EFA: min((len(each.efa_cards) for each in instance_types), default=spec.devices or 0)}
        return Fabric(spec, devices, devices, min((each.network_gbps for each in instance_types), default=None))

    # Both device plugins allow only letters, digits and underscores in a resource's name.
    stem = pool.replace("-", "_")
    rails = range(len(spec.interfaces))
    if spec.vfs:
        devices = {f"{DEFAULT.domain}/rdma_{stem}_{rail}": spec.vfs for rail in rails}
    else:
        devices = {f"rdma/{stem}": SHARED_RDMA_PODS}
    return Fabric(
        spec,
        devices,
        request=dict.fromkeys(devices, 1),
        gbps=spec.gbps * len(spec.interfaces) if spec.gbps else None,
        networks=tuple(f"{pool}-{rail}" for rail in rails) if spec.addresses else (),
    )
