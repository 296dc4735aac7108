"""How a VPC's addresses are divided, and how many the nodes need."""

from collections.abc import Iterable
from ipaddress import IPv4Network
from typing import NamedTuple

from gpuyard.spec.resolved.pool import Pool

LARGEST_PREFIX, SMALLEST_PREFIX = 16, 22
"""The bounds of `eks.cidr`. AWS allows no VPC above a /16 and no subnet below a /28, and a public subnet is a 64th."""

WARM_ADDRESSES = 4
"""The number of spare addresses that the VPC CNI keeps on each node."""
PLATFORM_PODS = 16
"""gpuyard's allowance of pods on each node for DaemonSets, and for other pods that hold no device."""
_OVERHEAD = 5 + 27
"""Addresses of a subnet that nodes cannot use: five are AWS's, and the rest are for the control plane and stores."""


class ZoneSubnets(NamedTuple):
    """The address ranges of one zone's two subnets."""

    private: IPv4Network
    public: IPv4Network


def region_of(zone: str) -> str:
    """The region of an availability zone, such as us-west-2 for us-west-2a."""
    return zone[:-1]


def partition_of(region: str) -> str:
    """The AWS partition of a region, as ARNs spell it."""
    return "aws-cn" if region.startswith("cn-") else "aws-us-gov" if region.startswith("us-gov-") else "aws"


def zone_subnets(cidr: IPv4Network, zone: str) -> ZoneSubnets:
    """A zone's subnets within `cidr`. Only the zone's letter picks them, so adding a zone moves no other's.

    Each private subnet is an eighth of the VPC, and the last eighth holds all the public subnets.
    """
    slot = ord(zone[-1]) - ord("a")
    eighths = list(cidr.subnets(prefixlen_diff=3))
    return ZoneSubnets(eighths[slot], list(eighths[-1].subnets(prefixlen_diff=3))[slot])


def private_addresses(prefix: int) -> int:
    """How many addresses one zone has for nodes and pods, in a VPC of that prefix length."""
    return max((1 << (32 - prefix)) // 8 - _OVERHEAD, 0)


def node_addresses(pool: Pool) -> int:
    """How many addresses a node takes with a pod on every device, or on every vCPU of a CPU pool."""
    pods = sum(pool.devices.values()) + PLATFORM_PODS + WARM_ADDRESSES
    return max(
        (min(pods + each.interfaces, each.interfaces * each.addresses_per_interface) for each in pool.instance_types),
        default=0,
    )


def peak_addresses(pools: Iterable[Pool], zone: str) -> int:
    """How many addresses the pools take in `zone` at their maximum size.

    A pool without a zone counts in full in each, since scarce instances are often available in only one.
    """
    return sum(pool.max_nodes * node_addresses(pool) for pool in pools if pool.spec.zone in (None, zone))
