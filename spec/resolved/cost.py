"""What a cluster's nodes and its site's other resources cost."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from gpuyard.spec.resolved.cluster import Cluster
from gpuyard.spec.resolved.pool import Pool


@dataclass(frozen=True)
class PoolCost:
    """One pool's cost in US dollars an hour. A figure is None where the price is unknown."""

    pool: Pool
    per_node: float | None
    price_source: str
    """Where `per_node` comes from."""
    reserved: int | None
    """The instances of a reservation that this pool pays for, whether they run or not."""
    by_type: Mapping[str, float] = field(default_factory=dict)
    """The price of each instance type, in a pool of several sizes. `per_node` is the highest."""

    @property
    def idle(self) -> float | None:
        """The cost at the pool's minimum size."""
        return self._with_nodes(self.pool.min_nodes)

    @property
    def peak(self) -> float | None:
        """The cost at the pool's maximum size."""
        if self.by_type and self.per_node is not None and self.reserved is None:
            return self.pool.most(lambda size: self.by_type[size.instance.name])
        return self._with_nodes(self.pool.max_nodes)

    def _with_nodes(self, running: int) -> float | None:
        return None if self.per_node is None else self.per_node * (running if self.reserved is None else self.reserved)


@dataclass(frozen=True)
class Charge:
    """A cost other than nodes, in US dollars an hour. It is None where the price is unknown, or depends on use."""

    name: str
    """The charge's key in `prices`. It has a dot, so that it cannot be a pool's name."""
    what: str
    """What is billed, in a few words."""
    idle: float | None
    peak: float | None
    gib_month: float | None = None
    """The monthly price of a GiB, for something that is billed by how much it holds."""
    own: bool = False
    """Whether the price is from the stack file's `prices`."""

    @property
    def price_source(self) -> str:
        """Where the price comes from."""
        return "yours" if self.own else "list" if self.peak is not None else "by use" if self.gib_month else "unknown"


def bill(cluster: Cluster) -> dict[str, PoolCost | Charge]:
    """Every pool's cost and every other charge, by its key in `prices`."""
    return {**costs(cluster), **charges(cluster)}


def charges(cluster: Cluster) -> dict[str, Charge]:
    """The site's charges by name, with the stack file's `prices` in place of list prices."""
    listed, prices = [each for site in cluster.sites for each in site.charges(cluster)], cluster.spec.prices
    own = [Charge(c.name, c.what, prices[c.name], prices[c.name], own=True) for c in listed if c.name in prices]
    return {each.name: each for each in listed + own}


def billed_pools(cluster: Cluster) -> list[Pool]:
    """The stack file's pools, and then the site's system pool if it has one."""
    return [*cluster.pools.values(), *(pool for site in cluster.sites if (pool := site.system_pool))]


def costs(cluster: Cluster) -> dict[str, PoolCost]:
    """The cost of each of `billed_pools`, by the pool's name."""
    pools = billed_pools(cluster)
    reserved = _reserved_instances(pools)
    return {
        pool.name: PoolCost(pool, *_price(cluster, pool), reserved.get(pool.name), prices_by_type(cluster, pool))
        for pool in pools
    }


def prices_by_type(cluster: Cluster, pool: Pool) -> dict[str, float]:
    """The hourly price of each size of a mixed pool, where that is known. The pool's own price counts for each."""
    own = cluster.spec.prices
    prices = {each.name: own.get(pool.name, own.get(each.name, each.usd_per_hour)) for each in pool.instance_types}
    return {name: price for name, price in prices.items() if price is not None and pool.mixed}


def _reserved_instances(pools: Iterable[Pool]) -> dict[str, int]:
    """How many reserved instances each pool pays for, by the pool's name.

    A reservation is assumed to be just large enough for all its pools' minimums together, and for each one's maximum.
    """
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
        # Each Capacity Block has a price of its own, which may be above the on-demand one.
        return None, "unknown"
    return price, "spot ceiling" if pool.spec.capacity.market == "spot" else "on-demand"
