"""Rules on an EKS cluster's zones, VPC and API endpoint."""

from collections import Counter
from ipaddress import IPv4Network, collapse_addresses

from gpuyard.policies.exposure import admits_the_internet
from gpuyard.policies.registry import Problem, Problems, cluster_rule
from gpuyard.spec.resolved import Cluster
from gpuyard.spec.sites.eks import network
from gpuyard.spec.sites.eks.egress import PRIVATE_RANGES

_MOST_API_RANGES = 40


@cluster_rule("zones", as_written=True)
def zones_are_possible(cluster: Cluster) -> Problems:
    """A cluster has at least two zones of `aws:region`, each once, and its pools are in those."""
    if not (eks := cluster.spec.eks):
        return
    region = cluster.region or (network.region_of(eks.zones[0]) if eks.zones else "us-west-2")
    if len(set(eks.zones)) < 2:
        fix = f"List two or more, such as [{region}a, {region}b]. A pool can still keep to one, with `zone`."
        yield Problem("eks.zones", "EKS spreads its control plane over at least two zones.", fix)
    elif len(set(eks.zones)) < len(eks.zones):
        yield Problem("eks.zones", "A zone is listed twice.", "List each once.")
    if elsewhere := [zone for zone in eks.zones if network.region_of(zone) != region]:
        yield Problem("eks.zones", f"{elsewhere[0]} is not in {region}.", f"Use zones of {region}, or set aws:region.")
    named = [(f"pools.{pool.name}.zone", pool.spec.zone) for pool in cluster.pools.values()]
    named += [("eks.system.zone", zone) for zone in eks.system.zone]
    for path, zone in (*named, *((f"eks.subnets.{zone}", zone) for zone in sorted(eks.subnets))):
        if zone and eks.zones and zone not in eks.zones:
            fix = f"Use one of: {', '.join(eks.zones)}. Or add it to eks.zones."
            yield Problem(path, f"The cluster is not in {zone}.", fix)


@cluster_rule("own-vpc")
def own_subnets_fit(cluster: Cluster) -> Problems:
    """Your own VPC has one subnet for each of the cluster's zones, and takes no address ranges."""
    if not (eks := cluster.spec.eks) or not eks.vpc:
        return
    for zone in sorted(set(eks.zones) ^ eks.vpc.subnets.keys()):
        message = f"{zone} is in only one of eks.zones and eks.vpc.subnets."
        yield Problem("eks.vpc.subnets", message, "Remove eks.zones: the subnets say which zones there are.")
    for subnet, count in Counter(eks.vpc.subnets.values()).items():
        if count > 1:
            yield Problem("eks.vpc.subnets", f"{subnet} is given for {count} zones.", "Give each zone its own subnet.")
    if "cidr" in eks.model_fields_set:
        yield Problem(
            "eks.cidr", "`cidr` is only for a new VPC, and yours has its addresses already.", "Remove `cidr`."
        )
    if eks.subnets or eks.extra_subnets_for:
        yield Problem(
            "eks.subnets" if eks.subnets else "eks.extraSubnetsFor",
            "gpuyard makes no subnet in your own VPC.",
            "Remove it. For more room there, tag subnets of your own with kubernetes.io/role/cni=1.",
        )


@cluster_rule("api-access")
def api_ranges_fit_the_endpoint(cluster: Cluster) -> Problems:
    """A public endpoint admits at most 40 public ranges. A private one admits the networks that you list."""
    if not (eks := cluster.spec.eks):
        return
    if eks.private_endpoint:
        if not eks.api_access or sum(each.num_addresses for each in collapse_addresses(eks.api_access)) == 2**32:
            message = (
                "A private endpoint admits only the nodes and the networks listed here, so list where Pulumi runs."
            )
            yield Problem("eks.apiAccess", message, "List the networks of your people and CI, such as 10.0.0.0/8.")
        return
    for block in eks.api_access:
        if any(block.subnet_of(IPv4Network(private)) for private in PRIVATE_RANGES):
            message = f"EKS refuses {block}, which is private: the public endpoint sees only public addresses."
            yield Problem("eks.apiAccess", message, "Give the addresses of your NAT or VPN, or set privateEndpoint.")
    if len(set(eks.api_access)) > _MOST_API_RANGES:
        yield Problem("eks.apiAccess", f"EKS takes at most {_MOST_API_RANGES} ranges.", "Merge some into wider ranges.")


@cluster_rule("open-endpoint", "warning")
def endpoint_is_restricted(cluster: Cluster) -> Problems:
    """A public API endpoint admits chosen ranges, which together are no larger than a /8."""
    eks = cluster.spec.eks
    if eks and not eks.private_endpoint and (not eks.api_access or admits_the_internet(eks.api_access)):
        who = "These ranges let much or all of the internet" if eks.api_access else "Anybody on the internet can"
        message = f"{who} reach the API server, though not log in."
        yield Problem("eks.apiAccess", message, "List the ranges of your office and CI, or set privateEndpoint.")


@cluster_rule("private-network", "warning")
def private_cluster_is_reachable(cluster: Cluster) -> Problems:
    """A private endpoint or a proxy is in a network that Pulumi, the nodes and the controllers can reach."""
    if not (eks := cluster.spec.eks):
        return
    fix = "Use `vpc`, with one that is connected to your network. Or connect the new VPC first, and then add this."
    if eks.private_endpoint and not eks.vpc:
        yield Problem("eks.privateEndpoint", "Nothing routes into a new VPC, so a first `up` cannot finish.", fix)
    if eks.proxy and not eks.vpc:
        yield Problem("eks.proxy", "A new VPC has no route to a proxy in your network, so no node would join.", fix)
    elif eks.proxy and not eks.vpc_endpoints:
        message = "Only nodes use the proxy. The pod identity agent, the CNI and the drivers call AWS directly."
        yield Problem("eks.proxy", message, "Set `vpcEndpoints: true`, unless the VPC has endpoints or a NAT gateway.")
