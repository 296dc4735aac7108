"""Rules on the address ranges of a VPC that gpuyard creates, and on whether the pools fit in them."""

from ipaddress import IPv4Network
from itertools import combinations

from gpuyard.policies.registry import Problem, Problems, cluster_rule
from gpuyard.spec.findings import suggest
from gpuyard.spec.names import SYSTEM_POOL
from gpuyard.spec.resolved import Cluster
from gpuyard.spec.sites.eks import nodes as eks_nodes
from gpuyard.spec.sites.eks.addresses import Shortage, private_addresses, worst_shortage, zones_of
from gpuyard.spec.sites.eks.egress import PRIVATE_RANGES
from gpuyard.spec.sites.eks.network import (
    LARGEST_PREFIX,
    SMALLEST_PREFIX,
    SMALLEST_SUBNET,
    secondary_blocks,
    subnets_of,
)
from gpuyard.spec.sites.eks.settings import EksSpec

_SHARED = IPv4Network("100.64.0.0/10")
_MOST_BLOCKS = 5
_POOLS_NAMED = 3


def _new_vpc(cluster: Cluster) -> EksSpec | None:
    eks = cluster.spec.eks
    return eks if eks and not eks.vpc and eks.zones else None


def _cidr_problems(cidr: IPv4Network) -> Problems:
    if cidr.prefixlen < LARGEST_PREFIX:
        yield Problem("eks.cidr", "AWS has no VPC larger than a /16.", "Use a /16.")
    elif cidr.prefixlen > SMALLEST_PREFIX:
        yield Problem("eks.cidr", f"{cidr} is too small to divide into subnets.", "Use a /22 or larger, ideally a /16.")
    elif cidr.is_loopback or cidr.is_link_local or cidr.is_multicast or not int(cidr[0]) >> 24:
        yield Problem("eks.cidr", f"A VPC cannot use {cidr}.", "Use a private range, such as 10.40.0.0/16.")


def _may_join(block: IPv4Network, cidr: IPv4Network) -> bool:
    """Whether AWS adds `block` to a VPC of `cidr`. Public ranges are left out: teams' pods may reach those."""
    barred = block.overlaps(IPv4Network("172.31.0.0/16")) or (
        block.overlaps(IPv4Network("10.0.0.0/16")) and cidr.overlaps(IPv4Network("10.0.0.0/15"))
    )
    alike = any(block.subnet_of(each) and cidr.subnet_of(each) for each in map(IPv4Network, PRIVATE_RANGES))
    return not block.overlaps(cidr) and (block.subnet_of(_SHARED) or (alike and not barred))


def _range_problems(eks: EksSpec) -> Problems:
    ranges: list[tuple[bool, str, IPv4Network]] = []
    for zone in sorted(set(eks.zones)):
        private, public, extra = subnets_of(eks, zone)
        for key, block in (("private", private), ("public", public), *(("extra", each) for each in extra)):
            given, path = bool(getattr(eks.subnets.get(zone), key, None)), f"eks.subnets.{zone}.{key}"
            ranges.append((given, path, block))
            if not LARGEST_PREFIX <= block.prefixlen <= SMALLEST_SUBNET:
                yield Problem(path, f"AWS has no subnet of the size of {block}.", "Use a /16 to a /28.")
            elif block.subnet_of(eks.cidr):
                continue
            elif key != "extra":
                yield Problem(path, f"{block} is not within eks.cidr, {eks.cidr}.", "Use a part of that range.")
            elif not _may_join(block, eks.cidr):
                fix = f"Use an unused part of eks.cidr, or a part of {_SHARED}, such as 100.64.0.0/16."
                yield Problem(path, f"{block} cannot be added to a VPC of {eks.cidr}.", fix)
    # Sorted, the second of a pair is one that the file gives.
    for (given, other_path, other), (_, path, block) in combinations(sorted(ranges), 2):
        if block.overlaps(other):
            whose = other_path if given else f"the default of {other_path}"
            yield Problem(path, f"{block} overlaps {other}, which is {whose}.", "Give each subnet a range of its own.")


@cluster_rule("subnets")
def subnets_are_possible(cluster: Cluster) -> Problems:
    """Subnets are of a size and in a range that the VPC can have, and do not overlap. Pools name ones that exist."""
    if not (eks := _new_vpc(cluster)) or any(_cidr_problems(eks.cidr)):
        return
    yield from _range_problems(eks) if eks.subnets else ()
    path, pools = "eks.extraSubnetsFor", {**cluster.pools, SYSTEM_POOL: eks_nodes.system_pool(eks)}
    for name in eks.extra_subnets_for:
        if name not in pools:
            yield Problem(path, f"There is no pool {name}.", suggest(name, pools))
        elif pools[name].karpenter:
            yield Problem(path, f"Karpenter uses every extra subnet for {name} already.", f"Remove {name} here.")
        elif bare := [zone for zone in zones_of(pools[name], eks) if not subnets_of(eks, zone).extra]:
            message = f"{name} may launch in {bare[0]}, which has no extra subnet."
            yield Problem(path, message, f"Add eks.subnets.{bare[0]}.extra, or give the pool another `zone`.")


def _shortage(cluster: Cluster, eks: EksSpec, *, peak: bool) -> Shortage | None:
    if any(_cidr_problems(eks.cidr)) or (eks.subnets and any(_range_problems(eks))):
        return None
    return worst_shortage([eks_nodes.system_pool(eks), *cluster.pools.values()], eks, peak=peak)


def _problem(cluster: Cluster, eks: EksSpec, short: Shortage, when: str, otherwise: str) -> Problem:
    largest = sorted(filter(short.by_pool.get, short.by_pool), key=lambda name: (-short.by_pool[name], name))
    shares = ", ".join(f"{name} {short.by_pool[name]:,}" for name in largest[:_POOLS_NAMED])
    have = f"{' and '.join(map(str, short.subnets))} {'has' if len(short.subnets) == 1 else 'have'} {short.has:,}"
    message = f"{when} the pools need {short.need:,} addresses in {short.zone} ({shares}), and {have}."
    path = f"eks.subnets.{short.zone}" if short.zone in eks.subnets else "eks.cidr"
    return Problem(path, message, f"{_more_room(cluster, eks, short, largest)} Or {otherwise}.")


def _more_room(cluster: Cluster, eks: EksSpec, short: Shortage, largest: list[str]) -> str:
    private, _, extra = subnets_of(eks, short.zone)
    managed = [name for name in largest if name in cluster.pools and not cluster.pools[name].karpenter]
    if extra and short.subnets == extra[:1]:
        return "List a larger subnet first in `extra`, which replaces the groups of eks.extraSubnetsFor."
    if extra and short.subnets == (private,):
        return f"List {(managed or largest)[0]} in eks.extraSubnetsFor, which replaces its node group."
    taken = [eks.cidr, *secondary_blocks(eks)]
    free = next((each for each in _SHARED.subnets(new_prefix=16) if not any(map(each.overlaps, taken))), _SHARED)
    fix = f"Add a subnet, which replaces nothing: list {free} in eks.subnets.{short.zone}.extra, and so for each zone."
    prefixes = range(LARGEST_PREFIX, SMALLEST_PREFIX + 1)
    enough = [prefix for prefix in prefixes if private_addresses(prefix + 3) >= short.need]
    return f"{fix} A new cluster can use a /{enough[-1]} or larger." if enough and not eks.subnets else fix


@cluster_rule("addresses")
def minimums_fit(cluster: Cluster) -> Problems:
    """Each zone's subnets hold the pools' nodes and pods: at their minimum size, or with a warning, their maximum."""
    if eks := _new_vpc(cluster):
        yield from _cidr_problems(eks.cidr)
        if short := _shortage(cluster, eks, peak=False):
            yield _problem(cluster, eks, short, "At their minimum sizes", "lower those minimums")


@cluster_rule("addresses", "warning")
def peaks_fit(cluster: Cluster) -> Problems:
    eks = _new_vpc(cluster)
    if eks and (short := _shortage(cluster, eks, peak=True)) and not _shortage(cluster, eks, peak=False):
        yield _problem(cluster, eks, short, "If all peak at once,", "waive `addresses`, if they never will")


@cluster_rule("eks-quota", "warning")
def blocks_are_within_the_quota(cluster: Cluster) -> Problems:
    if (eks := _new_vpc(cluster)) and (blocks := len(secondary_blocks(eks)) + 1) > _MOST_BLOCKS:
        message = f"With its extra subnets the VPC has {blocks} CIDR blocks, and AWS's default quota is {_MOST_BLOCKS}."
        yield Problem("eks.subnets", message, "Ask AWS to raise the quota, or use fewer and larger subnets.")
