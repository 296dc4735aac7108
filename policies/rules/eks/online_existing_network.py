"""Whether new nodes in the subnets and security group of `existing.eks` could join the cluster and reach its DNS."""

from collections.abc import Callable, Collection, Iterable, Iterator
from ipaddress import IPv4Network
from typing import Any, NamedTuple, TypedDict

from gpuyard.spec.findings import Finding, Severity
from gpuyard.spec.sites.eks.existing import ADDED_BY_TAG

Clients = Callable[[str], Any]


class Wanted(TypedDict):
    """What a stack file needs of somebody else's EKS cluster. It is plain data, since it is also a resource's input."""

    name: str
    """The stack file's `name`, with which all that the stack adds is tagged."""
    context: str
    cluster: str
    version: str
    subnets: dict[str, str]
    securityGroup: str
    """Empty for the cluster security group."""
    createsNodes: bool
    installsKarpenter: bool
    mountsFileSystems: bool
    addons: list[str]
    """The controllers and drivers that the stack installs."""
    principals: dict[str, str]
    """A team that names each IAM principal in its `awsRoles`, by the principal's ARN."""
    identities: list[str]
    """The teams whose pods get an IAM role."""


class _Source(NamedTuple):
    """Where packets come from: interfaces with these security groups, in these address ranges."""

    groups: Collection[str]
    ranges: Collection[str]


def finding(key: str, message: str, fix: str, severity: Severity = "error") -> Finding:
    """A finding at a key of `existing.eks`."""
    return Finding("eks-cluster", severity, f"existing.eks.{key}", message, fix)


def network_findings(wanted: Wanted, live: Any, client: Clients) -> Iterator[Finding]:
    """The findings on the subnets, their routes, and the security groups. `live` is EKS's description."""
    ec2, vpc = client("ec2"), live["resourcesVpcConfig"]
    subnets = {each["SubnetId"]: each for each in _in_vpc(ec2, "describe_subnets", "Subnets", vpc["vpcId"])}
    groups = {
        each["GroupId"]: each for each in _in_vpc(ec2, "describe_security_groups", "SecurityGroups", vpc["vpcId"])
    }
    where, group = f"{vpc['vpcId']}, the VPC of {wanted['cluster']}", wanted["securityGroup"]
    wrong = []
    for zone, subnet in sorted(wanted["subnets"].items()):
        if subnet not in subnets:
            wrong.append(finding(f"subnets.{zone}", f"{subnet} is not in {where}.", "Name one of its private subnets."))
        elif (actual := subnets[subnet]["AvailabilityZone"]) != zone:
            wrong.append(finding(f"subnets.{zone}", f"{subnet} is in {actual}.", f"List it under {actual}."))
    if group and group not in groups:
        wrong.append(finding("securityGroup", f"{group} is not in {where}.", "Name the group of the cluster's nodes."))
    yield from wrong
    if wrong:
        return
    ours = [subnets[each] for each in wanted["subnets"].values()]
    nodes = _Source([group or vpc["clusterSecurityGroupId"]], [each["CidrBlock"] for each in ours])
    if wanted["createsNodes"]:
        yield from _routes(ec2, vpc["vpcId"], ours)
        plane = [subnets[each]["CidrBlock"] for each in vpc["subnetIds"] if each in subnets]
        yield from _control_plane(vpc, nodes, plane, groups)
    if wanted["createsNodes"] or wanted["mountsFileSystems"]:
        yield from _owners_nodes(wanted, ec2, nodes, groups)


def _in_vpc(ec2: Any, call: str, items: str, vpc: str) -> list[Any]:
    return list(ec2.get_paginator(call).paginate(Filters=[{"Name": "vpc-id", "Values": [vpc]}]).search(items))


def _routes(ec2: Any, vpc: str, subnets: Iterable[Any]) -> Iterator[Finding]:
    tables = {
        "main" if each.get("Main") else each.get("SubnetId"): table
        for table in _in_vpc(ec2, "describe_route_tables", "RouteTables", vpc)
        for each in table.get("Associations", [])
    }
    for subnet in subnets:
        name, key = subnet["SubnetId"], f"subnets.{subnet['AvailabilityZone']}"
        routes = (tables.get(name) or tables.get("main") or {}).get("Routes", [])
        out = [each for each in routes if each.get("DestinationCidrBlock") == "0.0.0.0/0"]
        if out and out[0].get("GatewayId", "").startswith("igw-"):
            if not subnet.get("MapPublicIpOnLaunch"):
                message = f"{name} leads to an internet gateway, but gives instances no public address."
                yield finding(key, f"{message} No node could join from it.", "Name a private subnet.")
        elif not out or out[0].get("State") == "blackhole":
            services = (each["ServiceName"] for each in _in_vpc(ec2, "describe_vpc_endpoints", "VpcEndpoints", vpc))
            if not any(each.endswith(".ecr.dkr") for each in services):
                message = f"{name} has no default route, and the VPC no endpoint for ECR."
                yield finding(key, message, "Unless nodes have a proxy, name a subnet with a NAT gateway.", "warning")


def _control_plane(vpc: Any, nodes: _Source, ranges: list[str], groups: dict[str, Any]) -> Iterator[Finding]:
    plane, (group,) = _Source([vpc["clusterSecurityGroupId"], *vpc.get("securityGroupIds", [])], ranges), nodes.groups
    fix = "Name the security group of the cluster's nodes, or ask its owner to add that rule."
    if not vpc["endpointPrivateAccess"]:
        if "0.0.0.0/0" not in vpc["publicAccessCidrs"]:
            message = "The API endpoint is only public, and admits only some addresses. Nodes must come from those."
            yield finding("subnets", message, "Use subnets behind the NAT gateways of the owner's nodes.", "warning")
    elif not _admit(plane.groups, nodes, "tcp", 443, groups):
        yield finding(
            "securityGroup", f"The control plane does not admit {group} on port 443: no node could join.", fix
        )
    if not _admit(nodes.groups, plane, "tcp", 10250, groups):
        message = f"{group} does not admit the control plane on port 10250, so nobody could read a pod's log."
        yield finding("securityGroup", message, fix)


def _owners_nodes(wanted: Wanted, ec2: Any, nodes: _Source, groups: dict[str, Any]) -> Iterator[Finding]:
    filters = [
        {"Name": "tag-key", "Values": [f"kubernetes.io/cluster/{wanted['cluster']}"]},
        {"Name": "instance-state-name", "Values": ["running"]},
    ]
    theirs = {
        each["InstanceId"]: [group["GroupId"] for group in each["SecurityGroups"]]
        for each in ec2.get_paginator("describe_instances")
        .paginate(Filters=filters)
        .search("Reservations[].Instances[]")
        if {"Key": ADDED_BY_TAG, "Value": wanted["name"]} not in each["Tags"]
    }
    (group,) = nodes.groups
    shared = sorted(set.intersection(*map(set, theirs.values())) - {group}) if theirs else []
    fix = f"Set it to {' or '.join(shared)}, which all the owner's nodes have." if shared else "Name a group of theirs."
    closed = [name for name, own in theirs.items() if not _admit(own, nodes, "udp", 53, groups)]
    if wanted["createsNodes"] and closed:
        message = (
            f"{len(closed)} of the cluster's {len(theirs)} nodes, such as {closed[0]}, do not admit {group} on "
            "port 53. Pods on new nodes could not reach CoreDNS there."
        )
        yield finding("securityGroup", message, fix, "error" if len(closed) == len(theirs) else "warning")
    elif wanted["mountsFileSystems"] and (outside := [name for name, own in theirs.items() if group not in own]):
        message = f"File systems admit {group}, which {len(outside)} of the cluster's nodes lack, such as {outside[0]}."
        yield finding("securityGroup", f"{message} Pods there could not mount them.", fix, "warning")


def _admit(targets: Iterable[str], source: _Source, protocol: str, port: int, groups: dict[str, Any]) -> bool:
    """Whether a rule of one of the security groups `targets` admits `source`. A prefix list is assumed to."""
    return any(
        rule.get("PrefixListIds")
        or any(pair["GroupId"] in source.groups for pair in rule.get("UserIdGroupPairs", []))
        or any(
            IPv4Network(each["CidrIp"]).overlaps(IPv4Network(own)) for each in rule["IpRanges"] for own in source.ranges
        )
        for target in targets
        for rule in groups.get(target, {}).get("IpPermissions", [])
        if rule["IpProtocol"] == "-1" or (rule["IpProtocol"] == protocol and rule["FromPort"] <= port <= rule["ToPort"])
    )
