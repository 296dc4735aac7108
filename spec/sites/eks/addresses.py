"""How many addresses the pools take in a zone, and whether its subnets have them.

A managed node group launches in one subnet of a zone, and each node's first network interface is filled from that
subnet. The VPC CNI puts further interfaces in whichever of the zone's subnets has most room, as Karpenter does nodes.
"""

import math
from collections.abc import Iterator, Sequence
from ipaddress import IPv4Network
from typing import NamedTuple

from gpuyard.spec.catalog import InstanceType
from gpuyard.spec.names import SYSTEM_POOL
from gpuyard.spec.resolved.pool import Pool
from gpuyard.spec.sites.eks.network import PLATFORM_PODS, WARM_ADDRESSES, subnets_of
from gpuyard.spec.sites.eks.settings import EksSpec

_AWS_RESERVES = 5
_OTHERS = 27
"""The addresses of a zone's private subnet that are left to the control plane, stores and endpoints."""


class Shortage(NamedTuple):
    """Subnets of one zone that have fewer addresses than some pools need."""

    zone: str
    subnets: tuple[IPv4Network, ...]
    has: int
    by_pool: dict[str, int]
    """The addresses that each pool needs there."""

    @property
    def need(self) -> int:
        return sum(self.by_pool.values())


def private_addresses(prefix: int) -> int:
    """How many addresses a zone's private subnet of that prefix length has for nodes and pods."""
    return max((1 << (32 - prefix)) - _AWS_RESERVES - _OTHERS, 0)


def node_addresses(kind: InstanceType, devices: int) -> int:
    """How many addresses a node takes with a pod on each of its `devices`, which in a CPU pool are vCPUs."""
    pods = devices + PLATFORM_PODS + WARM_ADDRESSES
    return min(pods + kind.interfaces, kind.interfaces * kind.addresses_per_interface)


def zones_of(pool: Pool, eks: EksSpec) -> Sequence[str]:
    """The zones in which a pool's nodes may launch."""
    chosen = eks.system.zone if pool.name == SYSTEM_POOL else [pool.spec.zone] if pool.spec.zone else ()
    return sorted(set(chosen or eks.zones))


def worst_shortage(pools: Sequence[Pool], eks: EksSpec, *, peak: bool) -> Shortage | None:
    """The largest lack of addresses in any zone, with the pools at their maximum or minimum size.

    At its minimum a pool is spread over its zones. At its peak it counts in full in each, since scarce instances are
    often available in only one.
    """
    found = (each for zone in sorted(set(eks.zones)) for each in _demands(pools, eks, zone, peak))
    return max((each for each in found if each.need > each.has), key=lambda each: each.need - each.has, default=None)


def _demands(pools: Sequence[Pool], eks: EksSpec, zone: str, peak: bool) -> Iterator[Shortage]:
    private, _, extra = subnets_of(eks, zone)
    room = {block: block.num_addresses - _AWS_RESERVES for block in extra}
    room[private] = private_addresses(private.prefixlen)
    here = [pool for pool in pools if zone in zones_of(pool, eks)]
    everything = {pool.name: _addresses(pool, eks, peak) for pool in here}
    yield Shortage(zone, (private, *extra), sum(room.values()), everything)
    for block, moved in ((private, False), (extra[0], True)) if extra else ():
        groups = [pool for pool in here if not pool.karpenter and (pool.name in eks.extra_subnets_for) == moved]
        first = {pool.name: _addresses(pool, eks, peak, first_interface=True) for pool in groups}
        yield Shortage(zone, (block,), room[block], first)


def _addresses(pool: Pool, eks: EksSpec, peak: bool, first_interface: bool = False) -> int:
    """The addresses that a pool takes in one of its zones: on all interfaces, or only on its nodes' first."""
    devices = sum(pool.devices.values())

    def one_node(kind: InstanceType, devices: int) -> int:
        whole = node_addresses(kind, devices)
        return min(whole, kind.addresses_per_interface) if first_interface else whole

    if peak and pool.karpenter and pool.instance_types:
        return math.ceil(pool.most(lambda size: one_node(size.instance, size.count)))
    nodes = pool.max_nodes if peak else math.ceil(pool.min_nodes / len(zones_of(pool, eks)))
    return nodes * max((one_node(kind, devices) for kind in pool.instance_types), default=0)
