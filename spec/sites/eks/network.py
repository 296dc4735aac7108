"""How a VPC's addresses are divided, and how many the nodes need."""

from collections.abc import Iterable
from ipaddress import IPv4Network
from typing import NamedTuple

from gpuyard.spec.resolved.pool import Pool

LARGEST_PREFIX, SMALLEST_PREFIX = 16, 22
"""AWS allows no VPC above a /16 and no subnet below a /28. A public subnet is a 64th of the VPC."""

WARM_ADDRESSES = 4
"""What the VPC CNI keeps ready on a node, beyond its pods."""
PLATFORM_PODS = 16
"""Our allowance for the DaemonSets of a node, and for pods that hold no device."""
_OVERHEAD = 5 + 27
"""AWS keeps five addresses of a subnet. The rest is for the control plane, mount targets and file servers."""


class ZoneSubnets(NamedTuple):
    private: IPv4Network
    public: IPv4Network


def region_of(zone: str) -> str:
    return zone[:-1]


def partition_of(region: str) -> str:
    return "aws-cn" if region.startswith("cn-") else "aws-us-gov" if region.startswith("us-gov-") else "aws"


def zone_subnets(cidr: IPv4Network, zone: str) -> ZoneSubnets:
    """The zone's letter alone picks them, so no other zone matters. The last eighth holds the public subnets."""
    slot = ord(zone[-1]) - ord("a")
    eighths = list(cidr.subnets(prefixlen_diff=3))
    return ZoneSubnets(eighths[slot], list(eighths[-1].subnets(prefixlen_diff=3))[slot])


def private_addresses(prefix: int) -> int:
    """What one zone has for nodes and pods, in a VPC of that prefix length."""
    return max((1 << (32 - prefix)) // 8 - _OVERHEAD, 0)


def node_addresses(pool: Pool) -> int:
    """With a pod on every device, or on every vCPU of a CPU pool."""
    pods = sum(pool.devices.values()) + PLATFORM_PODS + WARM_ADDRESSES
    return max(
        (min(pods + each.interfaces, each.interfaces * each.addresses_per_interface) for each in pool.instance_types),
        default=0,
    )


def peak_addresses(pools: Iterable[Pool], zone: str) -> int:
    """A pool without a zone counts in full in each: scarce instances are often to be had in only one."""
    return sum(pool.max_nodes * node_addresses(pool) for pool in pools if pool.spec.zone in (None, zone))
