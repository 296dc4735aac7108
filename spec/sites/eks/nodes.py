"""A pool's labels, AMI, disks and network interfaces on EKS, for managed node groups and Karpenter alike."""

import math
from collections.abc import Callable
from typing import NamedTuple

from gpuyard.spec.names import SYSTEM_POOL
from gpuyard.spec.quantity import GIB
from gpuyard.spec.resolved.pool import Pool, resolve_pool
from gpuyard.spec.sites.eks.settings import EksSpec

EFA_NODES = {"vpc.amazonaws.com/efa.present": "true"}
LOCAL_DISKS_PATH = "/mnt/k8s-disks/0"
"""Where the EKS AMI mounts the array of a node's NVMe disks."""


class Interface(NamedTuple):
    """A network interface of an instance: its network card, its device index on that card, and its type."""

    card: int
    device: int
    kind: str


def system_pool(eks: EksSpec) -> Pool:
    """The pool that runs the platform's own pods."""
    return resolve_pool(SYSTEM_POOL, eks.system.as_pool(eks.zones))


def labels(pool: Pool) -> dict[str, str]:
    """The labels of the pool's nodes, with the one by which the EFA device plugin selects them."""
    return pool.labels | (EFA_NODES if pool.fabric else {})


def own_ami(pool: Pool) -> str | None:
    """The id of the user's own AMI, if the pool's `image` is one."""
    return pool.spec.image if pool.spec.image and pool.spec.image.startswith("ami-") else None


def ami_type(pool: Pool) -> str:
    """EKS's name for the kind of AMI that suits the pool's architecture and GPUs."""
    architecture = "ARM_64" if pool.instance_types[0].architecture == "arm64" else "x86_64"
    ami = pool.accelerator.ami if pool.accelerator else None
    return f"AL2023_{architecture}_{ami.variant if ami else 'STANDARD'}"


def disk_gib(pool: Pool) -> int:
    """The size of a node's root volume: the smallest, if the pool's sizes have their own."""
    spec = pool.spec
    disks = [(spec.sizes[name].disk if name in spec.sizes else None) or spec.disk for name in spec.type_names]
    return min(math.ceil(disk / GIB) if disk else 200 if pool.gpu else 100 for disk in disks or [spec.disk])


def peak_disk_cost(pool: Pool, price: Callable[[Pool], float]) -> float:
    """What the root volumes cost with the most nodes that the pool can have. `price` gives that of one."""
    return sum(price(part) * part.max_nodes for part in pool.parts.values())


def root_throughput(pool: Pool) -> int:
    """The root volume's throughput in MiB/s. At gp3's default of 125, writing a 20 GB image takes three minutes."""
    return 500 if pool.gpu else 125


def nvme_gib(pool: Pool) -> int:
    """The total size of a node's NVMe disks, on the instance type that has the least."""
    return min((each.nvme_gb * 10**9 // GIB for each in pool.instance_types), default=0)


def uses_local_disks(pool: Pool) -> bool:
    """Whether images and `emptyDir` volumes are on the NVMe disks. By default they are, unless `disk` is larger."""
    by_default = all(nvme_gib(part) >= disk_gib(part) for part in pool.parts.values())
    return by_default if pool.spec.local_disks is None else pool.spec.local_disks


def ephemeral_gib(pool: Pool) -> int:
    """The size of the file system that holds a node's images and `emptyDir` volumes."""
    return min(nvme_gib(part) if uses_local_disks(part) else disk_gib(part) for part in pool.parts.values())


def drains_first(pool: Pool) -> bool:
    """Whether an update drains a node before it launches the replacement.

    That is the default where a spare node may not be available: with GPUs, or on a reservation.
    """
    return pool.spec.update == "drain-first" if pool.spec.update else bool(pool.gpu or pool.spec.capacity.reserved)


def has_efa(pool: Pool) -> bool:
    """Whether the pool has instance types and `fabric: efa`."""
    return bool(pool.instance_types and pool.fabric and pool.fabric.spec.kind == "efa")


def efa_interfaces(pool: Pool) -> list[Interface]:
    """A node's interfaces in AWS's layout: one for IP traffic, and an EFA-only one on each network card with EFA."""
    cards = pool.instance_types[0].efa_cards
    return [Interface(0, 0, "interface"), *(Interface(card, int(card == 0), "efa-only") for card in cards)]
