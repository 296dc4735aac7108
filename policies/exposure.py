"""Decides whether a list of address ranges is as good as open to the internet, however it is split up."""

from collections.abc import Iterable
from ipaddress import IPv4Network, IPv6Network, collapse_addresses

# No organisation's own addresses come to more than an IPv4 /8 or an IPv6 /16.
_MOST_IPV4, _MOST_IPV6 = 2**24, 2**112
_NOT_PUBLIC = tuple(map(IPv4Network, ("10.0.0.0/8", "100.64.0.0/10", "172.16.0.0/12", "192.168.0.0/16")))
_PUBLIC_IPV6 = IPv6Network("2000::/3")


def admits_the_internet(ranges: Iterable[IPv4Network | IPv6Network]) -> bool:
    """Whether the ranges together hold more public addresses than one organisation has."""
    given = list(ranges)
    ipv4 = collapse_addresses(
        each for each in given if isinstance(each, IPv4Network) and not any(map(each.subnet_of, _NOT_PUBLIC))
    )
    ipv6 = collapse_addresses(each for each in given if isinstance(each, IPv6Network) and each.overlaps(_PUBLIC_IPV6))
    return (
        sum(each.num_addresses for each in ipv4) > _MOST_IPV4 or sum(each.num_addresses for each in ipv6) > _MOST_IPV6
    )
