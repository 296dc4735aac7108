"""How much of a node's CPU and memory is left for teams' pods."""

from gpuyard.spec.catalog import InstanceType
from gpuyard.spec.hardware import HardwareSpec
from gpuyard.spec.pool import PoolSpec
from gpuyard.spec.quantity import MIB, millicores

# The kernel and the hypervisor keep 7.5% of the nominal memory, as Karpenter also assumes.
_VISIBLE_MEMORY = 0.925
# The resources set aside for the DaemonSets on every node: CNI, proxy, storage drivers, exporters.
_DAEMON_MILLICORES = 300
_DAEMON_MIB = 512
# EKS's AMI sets 5,128 huge pages aside on a node with EFA.
_EFA_HUGE_PAGES_MIB = 5128 * 2


def kubelet_allocatable(instance: InstanceType, pool: PoolSpec | None = None) -> tuple[int, int]:
    """The millicores and MiB left after the kubelet's reservations: the pool's own, or else nodeadm's defaults."""
    visible, kubelet = int(instance.memory_mib * _VISIBLE_MEMORY), pool.kubelet if pool else None
    cpu = sum((60, 10, 5, 5)[: instance.vcpus]) + int(2.5 * max(instance.vcpus - 4, 0))
    # nodeadm reserves for the type's own number of pods, even if `maxPods` is lower.
    mib, free = 11 * max(instance.max_pods, (kubelet.max_pods if kubelet else 0) or 0) + 255, 100
    if kubelet and (own := kubelet.kube_reserved):
        cpu, mib = millicores(own.cpu) if own.cpu else cpu, own.memory // MIB if own.memory else mib
    if kubelet and (system := kubelet.system_reserved):
        cpu, mib = cpu + millicores(system.cpu or "0"), mib + (system.memory or 0) // MIB
    if kubelet and (threshold := kubelet.eviction_mib(visible)) is not None:
        free = threshold
    return instance.vcpus * 1000 - cpu, visible - mib - free


def on_eks(instance: InstanceType, efa: bool, pool: PoolSpec | None = None) -> tuple[int, int]:
    """The millicores and MiB that an EC2 node has for teams' pods."""
    cpu, mib = kubelet_allocatable(instance, pool)
    return _left(cpu, mib - (_EFA_HUGE_PAGES_MIB if efa else 0))


def on_existing(hardware: HardwareSpec) -> tuple[int, int]:
    """The millicores and MiB that a node of an existing cluster has for teams' pods."""
    return _left(hardware.cpu * 1000, int(hardware.memory * _VISIBLE_MEMORY) // MIB)


def _left(cpu: int, mib: int) -> tuple[int, int]:
    return max(cpu - _DAEMON_MILLICORES, 0), max(mib - _DAEMON_MIB, 0)
