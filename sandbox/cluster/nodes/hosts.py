"""The simulated machines behind the Nodes, as they are before any chart is installed."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from gpuyard.kube.client import Json
from gpuyard.sandbox.layout import Machine
from gpuyard.spec.catalog import GpuModel
from gpuyard.spec.catalog.cards import gpu_model

SIMULATED = "gpuyard.io/simulated"
HUGE_PAGES = "hugepages-2Mi"
# The share of a machine's nominal memory that the firmware and the kernel leave. It is an estimate.
VISIBLE_MEMORY = 0.95
EVICTION_MIB = 100
# The EKS user guide, "Manage EFA devices": the EFA driver sets aside 5128 pages of 2 MiB.
EFA_HUGE_PAGES_MIB = 5128 * 2


@dataclass(frozen=True)
class Hardware:
    """A machine's hardware and operating system. If any field changes, its Node is replaced."""

    cpu: int
    memory_mib: int
    gpu: GpuModel | None = None
    gpus: int = 0
    efa_interfaces: int = 0
    rdma_interfaces: tuple[str, ...] = ()
    architecture: str = "amd64"
    ami_type: str = ""
    """The EKS AMI type, such as AL2023_x86_64_NVIDIA. Empty on an existing cluster."""
    user_data: str = ""
    disk_gib: int = 1024
    max_pods: int = 110
    huge_pages_mib: int = 0
    reserved_millicpu: int = 0
    reserved_mib: int = 0
    own_devices: tuple[tuple[str, int], ...] = ()
    """What a device plugin that the cluster has already advertises."""

    @property
    def ami_is_unknown(self) -> bool:
        """Whether the sandbox cannot tell what the machine has installed, and so believes the program that it has a
        driver.
        """
        return self.ami_type in ("", "CUSTOM")


@dataclass(frozen=True)
class Host:
    """A machine, with the labels and taints that its kubelet registers."""

    name: str
    hardware: Hardware
    labels: Mapping[str, str] = field(default_factory=dict)
    taints: tuple[Json, ...] = ()


def existing_hosts(machines: list[Machine]) -> list[Host]:
    """The hosts of an existing cluster: its machines, and an untainted `system-0` for pods that need no GPU."""
    hosts = {"system-0": Host("system-0", Hardware(cpu=16, memory_mib=64 * 1024))}
    for machine in machines:
        gpu = gpu_model(machine.gpu)
        interfaces = tuple(machine.rdma_interfaces)
        hardware = Hardware(machine.cpu, machine.memory_mib, gpu, machine.gpus, machine.efa_interfaces, interfaces)
        huge_pages = EFA_HUGE_PAGES_MIB if machine.efa_interfaces else 0
        hardware = replace(hardware, huge_pages_mib=huge_pages, own_devices=tuple(machine.own_devices.items()))
        hardware = replace(hardware, architecture="arm64") if gpu and gpu.arm else hardware
        hosts[machine.name] = Host(machine.name, hardware, machine.labels)
    return list(hosts.values())


def own_labels(host: Host) -> dict[str, str]:
    """The labels that the host's kubelet sets on its Node."""
    return {
        SIMULATED: "true",
        "kubernetes.io/hostname": host.name,
        "kubernetes.io/os": "linux",
        "kubernetes.io/arch": host.hardware.architecture,
        **host.labels,
    }


def capacity(hardware: Hardware) -> dict[str, str]:
    """The Node's `status.capacity`, without devices."""
    return _resources(hardware, 0, 0, hardware.disk_gib * 1024)


def allocatable(hardware: Hardware) -> dict[str, str]:
    """The Node's `status.allocatable`, without devices: its capacity less what the system reserves."""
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
