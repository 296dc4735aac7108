"""How a VPC's addresses are divided."""

from ipaddress import IPv4Network
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from gpuyard.spec.sites.eks.settings import EksSpec

LARGEST_PREFIX, SMALLEST_SUBNET = 16, 28
"""AWS allows no VPC or subnet above a /16, and none below a /28."""
SMALLEST_PREFIX = 22
"""The smallest `eks.cidr`, since a public subnet is by default a 64th of it."""

WARM_ADDRESSES = 4
"""The number of spare addresses that the VPC CNI keeps on each node."""
PLATFORM_PODS = 16
"""gpuyard's allowance of pods on each node for DaemonSets, and for other pods that hold no device."""


class ZoneSubnets(NamedTuple):
    """The address ranges of one zone's subnets."""

    private: IPv4Network
    public: IPv4Network
    extra: tuple[IPv4Network, ...] = ()


def region_of(zone: str) -> str:
    """The region of an availability zone, such as us-west-2 for us-west-2a."""
    return zone[:-1]


def partition_of(region: str) -> str:
    """The AWS partition of a region, as ARNs spell it."""
    return "aws-cn" if region.startswith("cn-") else "aws-us-gov" if region.startswith("us-gov-") else "aws"


def zone_subnets(cidr: IPv4Network, zone: str) -> ZoneSubnets:
    """A zone's default subnets within `cidr`. Only the zone's letter picks them, so adding a zone moves no other's.

    Each private subnet is an eighth of the VPC, and the last eighth holds all the public subnets.
    """
    slot = ord(zone[-1]) - ord("a")
    eighths = list(cidr.subnets(prefixlen_diff=3))
    return ZoneSubnets(eighths[slot], list(eighths[-1].subnets(prefixlen_diff=3))[slot])


def subnets_of(eks: "EksSpec", zone: str) -> ZoneSubnets:
    """A zone's subnets: the ranges that the file gives, and the default for each that it does not."""
    default, own = zone_subnets(eks.cidr, zone), eks.subnets.get(zone)
    return ZoneSubnets(own.private or default.private, own.public or default.public, own.extra) if own else default


def secondary_blocks(eks: "EksSpec") -> list[IPv4Network]:
    """The extra subnets outside `cidr`. Each is a CIDR block of the VPC by itself, so that none depends on another."""
    return sorted({block for zone in eks.subnets.values() for block in zone.extra if not block.subnet_of(eks.cidr)})
