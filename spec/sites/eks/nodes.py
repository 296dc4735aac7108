"""What a pool's machines are on EKS, whichever provisioner launches them."""

import math
from typing import NamedTuple

from gpuyard.spec.names import SYSTEM_POOL
from gpuyard.spec.pool import NodesSpec, PoolSpec
from gpuyard.spec.quantity import GIB
from gpuyard.spec.resolved.pool import Pool, resolve_pool
from gpuyard.spec.sites.eks.settings import EksSpec

EFA_NODES = {"vpc.amazonaws.com/efa.present": "true"}
LOCAL_DISKS_PATH = "/mnt/k8s-disks/0"
"""Where the EKS image mounts the array of a node's NVMe disks."""


class Interface(NamedTuple):
    card: int
    device: int
    kind: str


def system_pool(eks: EksSpec) -> Pool:
    nodes = NodesSpec(min=eks.system_nodes, max=eks.system_nodes)
    return resolve_pool(SYSTEM_POOL, PoolSpec(instance_type=(eks.system.instance_type,), nodes=nodes, queued=False))


def labels(pool: Pool) -> dict[str, str]:
    return pool.labels | (EFA_NODES if pool.fabric else {})


def own_ami(pool: Pool) -> str | None:
    return pool.spec.image if pool.spec.image and pool.spec.image.startswith("ami-") else None


def ami_type(pool: Pool) -> str:
    architecture = "ARM_64" if pool.instance_types[0].architecture == "arm64" else "x86_64"
    ami = pool.accelerator.ami if pool.accelerator else None
    return f"AL2023_{architecture}_{ami.variant if ami else 'STANDARD'}"


def disk_gib(pool: Pool) -> int:
    return math.ceil(pool.spec.disk / GIB) if pool.spec.disk else 200 if pool.gpu else 100


def root_throughput(pool: Pool) -> int:
    """MiB/s. At gp3's default of 125, writing out a 20 GB image alone takes three minutes."""
    return 500 if pool.gpu else 125


def nvme_gib(pool: Pool) -> int:
    return min((each.nvme_gb * 10**9 // GIB for each in pool.instance_types), default=0)


def uses_local_disks(pool: Pool) -> bool:
    """Disks smaller than the root volume would leave less room for images than the pool asks for."""
    return nvme_gib(pool) >= disk_gib(pool) if pool.spec.local_disks is None else pool.spec.local_disks


def ephemeral_gib(pool: Pool) -> int:
    """The size of the file system that holds a node's images and `emptyDir` volumes."""
    return nvme_gib(pool) if uses_local_disks(pool) else disk_gib(pool)


def drains_first(pool: Pool) -> bool:
    """A spare GPU node may not be for sale, and a full reservation has none."""
    return pool.spec.update == "drain-first" if pool.spec.update else bool(pool.gpu or pool.spec.capacity.reserved)


def has_efa(pool: Pool) -> bool:
    """Whether the pool has instance types and `fabric: efa`."""
    return bool(pool.instance_types and pool.fabric and pool.fabric.spec.kind == "efa")


def efa_interfaces(pool: Pool) -> list[Interface]:
    """AWS's layout: one interface for IP traffic, and one without addresses on each card that has EFA."""
    cards = pool.instance_types[0].efa_cards
    return [Interface(0, 0, "interface"), *(Interface(card, int(card == 0), "efa-only") for card in cards)]
