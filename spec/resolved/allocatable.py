"""How much of a node's CPU and memory is left for teams' pods."""

from gpuyard.spec.catalog import InstanceType
from gpuyard.spec.hardware import HardwareSpec
from gpuyard.spec.quantity import MIB

# The kernel and the hypervisor keep 7.5% of the nominal memory, as Karpenter also assumes.
_VISIBLE_MEMORY = 0.925
# The resources set aside for the DaemonSets on every node: CNI, proxy, storage drivers, exporters.
_DAEMON_MILLICORES = 300
_DAEMON_MIB = 512
# EKS's AMI sets 5,128 huge pages aside on a node with EFA.
_EFA_HUGE_PAGES_MIB = 5128 * 2


def kubelet_allocatable(instance: InstanceType) -> tuple[int, int]:
    """The millicores and MiB left after the kubelet's reservation, as nodeadm in EKS's AMI computes it."""
    reserved_millicores = sum((60, 10, 5, 5)[: instance.vcpus]) + int(2.5 * max(instance.vcpus - 4, 0))
    reserved_mib = 11 * instance.max_pods + 255 + 100
    return instance.vcpus * 1000 - reserved_millicores, int(instance.memory_mib * _VISIBLE_MEMORY) - reserved_mib


def on_eks(instance: InstanceType, efa: bool) -> tuple[int, int]:
    """The millicores and MiB that an EC2 node has for teams' pods."""
    millicores, mib = kubelet_allocatable(instance)
    return _left(millicores, mib - (_EFA_HUGE_PAGES_MIB if efa else 0))


def on_existing(hardware: HardwareSpec) -> tuple[int, int]:
    """The millicores and MiB that a node of an existing cluster has for teams' pods."""
    return _left(hardware.cpu * 1000, int(hardware.memory * _VISIBLE_MEMORY) // MIB)


def _left(millicores: int, mib: int) -> tuple[int, int]:
    return max(millicores - _DAEMON_MILLICORES, 0), max(mib - _DAEMON_MIB, 0)
