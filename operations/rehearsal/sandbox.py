"""Starts a sandbox that suits a stack file."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import UTC, datetime

from gpuyard.operations.rehearsal.existing_resources import existing_resources_of
from gpuyard.sandbox.layout import FaultKind, Machine
from gpuyard.sandbox.runtime import Sandbox, start_sandbox
from gpuyard.spec.resolved import Cluster


@contextmanager
def sandbox_for(
    cluster: Cluster | None, faults: dict[str, FaultKind] | None = None, upstream: bool = False
) -> Iterator[Sandbox]:
    """Runs a sandbox that has the AWS resources, nodes and operators which the stack file says exist already."""
    with _start(cluster, faults, upstream) as sandbox:
        if cluster and (existing := cluster.spec.existing):
            # `installed_operators` imports Pulumi's SDK, which is slow, and which most rehearsals do not need here.
            if cluster.spec.monitoring.enabled and cluster.spec.monitoring.existing:
                from gpuyard.operations.rehearsal.installed_operators import add_prometheus_operator

                add_prometheus_operator(sandbox, cluster.spec.monitoring.namespace)
            if existing.installed:
                from gpuyard.operations.rehearsal.installed_operators import install

                install(sandbox, cluster, existing)
        yield sandbox


def gpu_nodes(cluster: Cluster) -> list[str]:
    """The names of the GPU nodes that the sandbox will have, and that validation will check."""
    nodes: list[str] = []
    for pool in cluster.gpu_pools:
        if not pool.idle_reason(datetime.now(UTC)):
            count = pool.min_nodes or min(2 if pool.fabric else 1, pool.max_nodes)
            nodes += pool.spec.nodes.names or [f"{pool.name}-{index}" for index in range(count)]
    return nodes


def _start(
    cluster: Cluster | None, faults: dict[str, FaultKind] | None, upstream: bool
) -> AbstractContextManager[Sandbox]:
    """Tells the sandbox only what exists before the update: resources in the AWS account, or a cluster's machines."""
    if not cluster or not cluster.spec.existing:
        existing = existing_resources_of(cluster, cluster.spec.eks) if cluster and cluster.spec.eks else None
        return start_sandbox(faults=faults, upstream=upstream, existing=existing)
    machines = [
        Machine(
            name=node,
            cpu=hardware.cpu,
            memory_mib=hardware.memory // 2**20,
            gpu=hardware.gpu,
            gpus=hardware.gpus,
            rdma_interfaces=list(pool.spec.fabric.interfaces) if pool.spec.fabric else [],
        )
        for pool in cluster.pools.values()
        if (hardware := pool.spec.hardware)
        for node in pool.spec.nodes.names
    ]
    context = cluster.spec.existing.context
    return start_sandbox(aws=False, machines=machines, faults=faults, upstream=upstream, context=context)
