"""EC2 instances as simulated hosts. Managed node groups and Karpenter's NodePools both use this."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from gpuyard.sandbox.cluster.nodes.hosts import Hardware, Host
from gpuyard.spec.catalog import InstanceType

POOL = "gpuyard.io/pool"
INSTANCE_TYPE, ZONE = "node.kubernetes.io/instance-type", "topology.kubernetes.io/zone"
# The EKS user guide, "Manage EFA devices": the EFA driver sets aside 5128 pages of 2 MiB.
EFA_HUGE_PAGES_MIB = 5128 * 2
DEFAULT_DISK_GIB = 20


@dataclass(frozen=True)
class Pool:
    """A managed node group or a Karpenter NodePool, and the hosts that the sandbox runs for it."""

    name: str
    instance_types: Sequence[str] = ()
    hosts: Sequence[Host] = ()
    """Its hosts, which all have the pool's name until `numbered` gives each its own."""
    from_zero: bool = False
    """Whether the hosts run only for the rehearsal. A real cluster would launch them when a pod needs them."""
    problem: str = ""
    """Why the pool cannot launch a node. Empty if it can."""


def nodes_from_zero(hardware: Hardware) -> int:
    """How many nodes an empty pool gets: one to check its GPUs, and a second to check its fabric."""
    return 0 if not hardware.gpus else 2 if hardware.efa_interfaces else 1


def numbered(pools: Iterable[Pool]) -> list[Host]:
    """The hosts of all pools, named POOL-0, POOL-1 and so on.

    They are counted by pool name, because two node groups share one while one replaces the other.
    """
    hosts, counts = [], Counter[str]()
    for pool in pools:
        for host in pool.hosts:
            hosts.append(replace(host, name=f"{pool.name}-{counts[pool.name]}"))
            counts[pool.name] += 1
    return hosts


def architecture(kind: InstanceType) -> str:
    """The instance type's value for the label `kubernetes.io/arch`."""
    return "amd64" if kind.architecture == "x86_64" else "arm64"


def instance_hardware(
    kind: InstanceType,
    *,
    ami_type: str,
    user_data: str,
    efa_cards: Iterable[int],
    root_gib: int,
    local_disks: bool,
    max_pods: int,
) -> Hardware:
    """The hardware of an instance of type `kind`.

    `efa_cards` holds the network card index of each EFA interface. With `local_disks`, pods use the NVMe disks, if any.
    """
    efa_interfaces = sum(card in kind.efa_cards for card in efa_cards)
    return Hardware(
        cpu=kind.vcpus,
        memory_mib=kind.memory_mib,
        gpu=kind.gpu,
        gpus=kind.gpus,
        efa_interfaces=efa_interfaces,
        architecture=architecture(kind),
        ami_type=ami_type,
        user_data=user_data,
        disk_gib=kind.nvme_gb * 10**9 // 2**30 if local_disks and kind.nvme_gb else root_gib or DEFAULT_DISK_GIB,
        max_pods=max_pods,
        huge_pages_mib=EFA_HUGE_PAGES_MIB if efa_interfaces and not ami_type.startswith("BOTTLEROCKET") else 0,
        # The CPU and memory that nodeadm reserves for the system.
        reserved_millicpu=int(60 + 10 * min(kind.vcpus - 1, 1) + 5 * min(max(kind.vcpus - 2, 0), 2))
        + int(2.5 * max(kind.vcpus - 4, 0)),
        reserved_mib=11 * max_pods + 255,
    )
