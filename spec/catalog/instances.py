"""EC2 instance types. `scripts/generate_catalog.py` writes instances.csv; prices.csv holds AWS's published prices."""

import csv
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from gpuyard.spec.accelerators.gpu_model import GpuModel
from gpuyard.spec.accelerators.registry import GPUS

PRICES_REGION = "us-east-1"
PRICES_DATE = "2026-07-20"


@dataclass(frozen=True)
class InstanceType:
    """One EC2 instance type, as the catalog describes it."""

    name: str
    architecture: str
    """The CPU architecture: x86_64 or arm64."""
    vcpus: int
    memory_mib: int
    gpu: GpuModel | None
    gpus: int
    unsupported_accelerator: str
    """The accelerator that the type has, if that is not a GPU of a model in the catalog. Otherwise empty."""
    efa_cards: tuple[int, ...]
    """The indexes of the network cards that take an EFA interface."""
    network_gbps: float
    """The sustained bandwidth, over all network cards."""
    interfaces: int
    """The number of network interfaces on the default network card, which is the one that the VPC CNI uses."""
    addresses_per_interface: int
    nvme_disks: int
    nvme_gb: int
    usage_classes: tuple[str, ...]
    """The ways in which it is sold: any of on-demand, spot and capacity-block."""
    usd_per_hour: float | None

    @property
    def max_pods(self) -> int:
        """How many pods the VPC CNI has addresses for, plus two that use the node's own network."""
        return self.interfaces * (self.addresses_per_interface - 1) + 2


@cache
def _table(file: str) -> tuple[str, dict[str, str]]:
    """A CSV file's header, and each type's line. A stack uses few types, so a line is parsed only when it is needed."""
    header, *lines = Path(__file__).with_name(file).read_text(encoding="utf-8").splitlines()
    return header, {line.partition(",")[0]: line for line in lines}


def _row(file: str, name: str) -> dict[str, str]:
    header, lines = _table(file)
    return next(csv.DictReader((header, lines[name])))


_ADDED: dict[str, InstanceType] = {}


def add_instance_types(types: Iterable[InstanceType]) -> None:
    """Adds types to this process's catalog. It is for the sandbox, which plays EC2 and is given only types' names."""
    _ADDED.update({each.name: each for each in types})
    instance_type.cache_clear()


def instance_type_names() -> Collection[str]:
    """The name of every instance type in the catalog."""
    names = _table("instances.csv")[1].keys()
    return [*names, *(name for name in _ADDED if name not in names)] if _ADDED else names


@cache
def instance_type(name: str) -> InstanceType:
    """The instance type of that name, with its on-demand price if that is known."""
    if name in _ADDED:
        return _ADDED[name]
    row = _row("instances.csv", name)
    price = _row("prices.csv", name) if name in _table("prices.csv")[1] else None
    return InstanceType(
        name=name,
        architecture=row["architecture"],
        vcpus=int(row["vcpus"]),
        memory_mib=int(row["memory_mib"]),
        gpu=GPUS[row["gpu"]] if row["gpu"] else None,
        gpus=int(row["gpus"]),
        unsupported_accelerator=row["unsupported_accelerator"],
        efa_cards=tuple(int(card) for card in row["efa_cards"].split()),
        network_gbps=float(row["network_gbps"]),
        interfaces=int(row["interfaces"]),
        addresses_per_interface=int(row["addresses_per_interface"]),
        nvme_disks=int(row["nvme_disks"]),
        nvme_gb=int(row["nvme_gb"]),
        usage_classes=tuple(row["usage_classes"].split()),
        usd_per_hour=float(price["usd_per_hour"]) if price else None,
    )
