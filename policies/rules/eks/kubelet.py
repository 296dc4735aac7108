"""Rules on a pool's kubelet settings."""

from gpuyard.policies.registry import Problem, Problems, pool_rule
from gpuyard.spec.quantity import GIB
from gpuyard.spec.resolved import Pool
from gpuyard.spec.sites.eks import nodes as eks_nodes

_DAEMON_PODS = 10


@pool_rule("kubelet")
def pods_have_room(pool: Pool) -> Problems:
    """A pool's kubelet settings leave each size of node some pods, CPU, memory and disk for teams."""
    if not (kubelet := pool.spec.kubelet) or not pool.created:
        return
    if kubelet.max_pods and kubelet.max_pods <= _DAEMON_PODS:
        message = f"The platform's DaemonSets can take {_DAEMON_PODS} of a node's pods."
        yield Problem("kubelet.maxPods", message, f"Allow more than {_DAEMON_PODS}.")
    if full := next((size for size in pool.sizes if size.cpu_millis < 1000 or size.memory_mib < 256), None):
        message = f"A {full.instance.name} has {full.cpu_millis}m of CPU and {full.memory_mib} MiB left for pods."
        yield Problem("kubelet", message, "Reserve less, or use larger nodes.")
    kept = sum(each.ephemeral_storage or 0 for each in (kubelet.kube_reserved, kubelet.system_reserved) if each) // GIB
    if kept >= (disk := eks_nodes.ephemeral_gib(pool)) * 0.9:
        yield Problem("kubelet", f"{kept}Gi of a node's {disk}Gi disk are reserved.", "Reserve less, or raise `disk`.")


@pool_rule("max-pods", "warning")
def pods_have_addresses(pool: Pool) -> Problems:
    """`kubelet.maxPods` is not above the number of pods that an instance type has addresses for."""
    most = pool.spec.kubelet.max_pods if pool.spec.kubelet else None
    fewest = min(pool.instance_types, key=lambda each: each.max_pods, default=None)
    if most and fewest and most > fewest.max_pods:
        message = f"A {fewest.name} has addresses for {fewest.max_pods} pods. More would be placed there and not start."
        yield Problem("kubelet.maxPods", message, "Lower it, or waive this if the VPC CNI delegates prefixes.")


@pool_rule("single-numa-node", "warning")
def whole_nodes_can_be_used(pool: Pool) -> Problems:
    """A pool with several GPUs in a node does not refuse the pods that need more than one NUMA node."""
    if pool.one_numa_node:
        yield Problem(
            "kubelet.topologyManagerPolicy",
            "The kubelet fails a pod that asks for more GPUs than one NUMA node has, which neither the scheduler nor "
            "gpuyard can foresee. Validation tests each GPU alone, and no collectives.",
            "Use `restricted`, or waive this if such jobs have another pool.",
        )
