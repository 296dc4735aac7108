"""The operators that turn a pool's hardware into resources that pods can ask for."""

import pulumi

from gpuyard.components.dynamic.chart_priority import ChartPriority
from gpuyard.components.nvidia.dcgm import exporter_values
from gpuyard.components.nvidia.dra import DraDriver
from gpuyard.components.nvidia.gpu_isolation import GpuIsolation, needs_gpu_isolation
from gpuyard.components.nvidia.gpu_operator import GpuOperator
from gpuyard.components.nvidia.network_operator import NetworkOperator
from gpuyard.spec.resolved import Cluster
from gpuyard.stacks.sites.site import Site


def build_operators(
    name: str, cluster: Cluster, site: Site, parent: pulumi.Resource
) -> dict[str, list[pulumi.Resource]]:
    """By pool: the operators that it needs before its nodes advertise their devices."""
    spec, pools = cluster.spec, list(cluster.pools.values())
    needs: dict[str, list[pulumi.Resource]] = {pool.name: [] for pool in pools}
    on_rdma = [pool for pool in pools if pool.fabric and spec.existing]
    on_dra = [pool for pool in pools if pool.spec.dra]
    if not cluster.gpu_pools and not on_rdma:
        return needs

    # The operator labels any GPU node that it finds, so on an existing cluster our own labels should be there first.
    marked = [mark for marks in site.pools.values() for mark in marks] if spec.existing else []
    before = [*site.running, *marked]
    if not spec.has_own("gpu-operator"):
        if needs_gpu_isolation(cluster):
            before.append(GpuIsolation(f"{name}-gpu-isolation", cluster, site.options(parent, *before)).daemon_set)
        gpu_operator = GpuOperator(
            f"{name}-gpu-operator",
            pools,
            existing=spec.existing,
            exporter=exporter_values(cluster),
            system_selector=site.system_selector,
            isolate=spec.security.gpu_isolation,
            settings=spec,
            opts=site.options(parent, *before),
        )
        before = [gpu_operator.release]
        for pool in cluster.gpu_pools:
            needs[pool.name].append(gpu_operator.release)

    after = site.options(parent, *before)
    if on_dra:
        driver = DraDriver(f"{name}-dra", on_dra, existing=spec.existing, settings=spec, opts=after)
        for pool in on_dra:
            needs[pool.name].append(driver.release)
    if on_rdma and spec.existing:
        network = NetworkOperator(f"{name}-network-operator", on_rdma, spec.existing, settings=spec, opts=after)
        key = "network-operator"
        ChartPriority(f"{name}-{key}", key, key, site.access, site.options(parent, network.release))
        for pool in on_rdma:
            needs[pool.name].append(network)
    return needs
