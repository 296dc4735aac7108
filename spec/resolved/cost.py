"""What a cluster's nodes cost."""

from collections.abc import Iterable
from dataclasses import dataclass

from gpuyard.spec.resolved.cluster import Cluster
from gpuyard.spec.resolved.pool import Pool
from gpuyard.spec.sites.eks.nodes import system_pool


@dataclass(frozen=True)
class PoolCost:
    """In US dollars an hour; None where the price is unknown."""

    pool: Pool
    per_node: float | None
    basis: str
    """Where `per_node` comes from."""
    reserved: int | None
    """The instances of a reservation that this pool pays for, whether they run or not."""

    @property
    def idle(self) -> float | None:
        return self._of(self.pool.min_nodes)

    @property
    def peak(self) -> float | None:
        return self._of(self.pool.max_nodes)

    def _of(self, running: int) -> float | None:
        return None if self.per_node is None else self.per_node * (running if self.reserved is None else self.reserved)


def billed_pools(cluster: Cluster) -> list[Pool]:
    """With EKS's system pool last."""
    return [*cluster.pools.values(), *([system_pool(cluster.spec.eks)] if cluster.spec.eks else [])]


def costs(cluster: Cluster) -> dict[str, PoolCost]:
    pools = billed_pools(cluster)
    reserved = _reserved_instances(pools)
    return {pool.name: PoolCost(pool, *_price(cluster, pool), reserved.get(pool.name)) for pool in pools}


def _reserved_instances(pools: Iterable[Pool]) -> dict[str, int]:
    """By pool. A reservation is taken to be just large enough for all its pools' minima, and for each one's maximum."""
    sharing: dict[str, list[Pool]] = {}
    for pool in pools:
        if (capacity := pool.spec.capacity).reserved and not capacity.fallback:
            sharing.setdefault(capacity.reserved, []).append(pool)
    instances: dict[str, int] = {}
    for group in sharing.values():
        largest = max(group, key=lambda pool: pool.max_nodes)
        instances |= {pool.name: pool.min_nodes for pool in group}
        instances[largest.name] += max(0, largest.max_nodes - sum(pool.min_nodes for pool in group))
    return instances


def _price(cluster: Cluster, pool: Pool) -> tuple[float | None, str]:
    price, own = cluster.spec.usd_per_node_hour(pool), cluster.spec.prices
    if price is None:
        return None, "unknown"
    if pool.name in own or all(each.name in own for each in pool.instance_types):
        return price, "yours"
    if pool.spec.capacity.block:
        # Each block has a price of its own, which may be above the on-demand one.
        return None, "unknown"
    return price, "spot ceiling" if pool.spec.capacity.market == "spot" else "on-demand"
