"""The machines behind the nodes, before any chart has touched them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from gpuyard.kube.client import Json
from gpuyard.sandbox.layout import Machine
from gpuyard.spec.catalog import GpuModel, gpu_model

SIMULATED = "gpuyard.io/simulated"
HUGE_PAGES = "hugepages-2Mi"
# Firmware and the kernel keep some of the memory on the label. This share is an estimate.
VISIBLE_MEMORY = 0.95
EVICTION_MIB = 100


@dataclass(frozen=True)
class Hardware:
    """A change of any of this makes a new node."""

    cpu: int
    memory_mib: int
    gpu: GpuModel | None = None
    gpus: int = 0
    efa_interfaces: int = 0
    rdma_interfaces: tuple[str, ...] = ()
    architecture: str = "amd64"
    image: str = ""
    """An EKS AMI type. Empty on an existing cluster."""
    user_data: str = ""
    disk_gib: int = 1024
    max_pods: int = 110
    huge_pages_mib: int = 0
    reserved_millicpu: int = 0
    reserved_mib: int = 0

    @property
    def image_is_unknown(self) -> bool:
        """Then what the program says of it, such as that it has a driver of its own, is believed."""
        return self.image in ("", "CUSTOM")


@dataclass(frozen=True)
class Host:
    name: str
    hardware: Hardware
    labels: Mapping[str, str] = field(default_factory=dict)
    taints: tuple[Json, ...] = ()


def existing_hosts(machines: list[Machine]) -> list[Host]:
    """The given machines, and an untainted one for everything that needs no GPU."""
    hosts = {"system-0": Host("system-0", Hardware(cpu=16, memory_mib=64 * 1024))}
    for machine in machines:
        gpu = gpu_model(machine.gpu) if machine.gpu else None
        interfaces = tuple(machine.rdma_interfaces)
        hardware = Hardware(machine.cpu, machine.memory_mib, gpu, machine.gpus, rdma_interfaces=interfaces)
        hosts[machine.name] = Host(machine.name, hardware)
    return list(hosts.values())


def own_labels(host: Host) -> dict[str, str]:
    return {
        SIMULATED: "true",
        "kubernetes.io/hostname": host.name,
        "kubernetes.io/os": "linux",
        "kubernetes.io/arch": host.hardware.architecture,
        **host.labels,
    }


def capacity(hardware: Hardware) -> dict[str, str]:
    return _resources(hardware, 0, 0, hardware.disk_gib * 1024)


def allocatable(hardware: Hardware) -> dict[str, str]:
    held_mib = hardware.reserved_mib + hardware.huge_pages_mib + EVICTION_MIB
    # The kubelet evicts when less than a tenth of the disk is free.
    return _resources(hardware, hardware.reserved_millicpu, held_mib, hardware.disk_gib * 1024 * 9 // 10)


def _resources(hardware: Hardware, held_millicpu: int, held_mib: int, disk_mib: int) -> dict[str, str]:
    return {
        "cpu": f"{hardware.cpu * 1000 - held_millicpu}m",
        "memory": f"{int(hardware.memory_mib * VISIBLE_MEMORY) - held_mib}Mi",
        "ephemeral-storage": f"{disk_mib}Mi",
        HUGE_PAGES: f"{hardware.huge_pages_mib}Mi",
        "pods": str(hardware.max_pods),
    }
