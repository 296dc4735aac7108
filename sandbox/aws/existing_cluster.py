"""The EKS cluster that a stack file says somebody else made, which the sandbox creates before the first update."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from gpuyard.sandbox.aws import EXISTING_ID_TAG

VPC = "vpc-0e0e0e0e0e0e0e0e0"
"""The id of its VPC, which the stack file does not give."""
_CONFIGURATION = {"vpc-cni": '{"enableNetworkPolicy": "true"}'}


@dataclass(frozen=True)
class OwnersCluster:
    """What the stack file tells of that cluster."""

    name: str
    version: str
    security_group: str | None = None
    """The id of its nodes' security group, if that is not the one that EKS makes."""
    addons: Sequence[str] = ()
    """Its EKS add-ons, besides those for networking."""


def create_owners_cluster(aws: Callable[[str], Any], cluster: OwnersCluster, subnets: dict[str, str]) -> None:
    """Creates the cluster in `VPC`, with a node group of two nodes. `subnets` holds the subnets' ids by zone."""
    eks, ec2 = aws("eks"), aws("ec2")
    # A control plane needs two zones, though a stack file may name only one.
    zone = next(f"{min(subnets)[:-1]}{letter}" for letter in "ab" if f"{min(subnets)[:-1]}{letter}" != min(subnets))
    other = ec2.create_subnet(VpcId=VPC, AvailabilityZone=zone, CidrBlock="10.0.240.0/20")["Subnet"]["SubnetId"]
    gateway = ec2.create_nat_gateway(SubnetId=other)["NatGateway"]["NatGatewayId"]
    (table,) = ec2.describe_route_tables(Filters=[{"Name": "vpc-id", "Values": [VPC]}])["RouteTables"]
    ec2.create_route(RouteTableId=table["RouteTableId"], DestinationCidrBlock="0.0.0.0/0", NatGatewayId=gateway)
    created = eks.create_cluster(
        name=cluster.name,
        version=cluster.version,
        roleArn=_role(aws("iam"), "owners-cluster", "eks.amazonaws.com"),
        resourcesVpcConfig={"subnetIds": [*subnets.values(), other], "endpointPrivateAccess": True},
        accessConfig={"authenticationMode": "API_AND_CONFIG_MAP"},
    )
    if cluster.security_group:
        _node_security_group(ec2, cluster.security_group, created["cluster"]["resourcesVpcConfig"])
    for addon in ("vpc-cni", "kube-proxy", "coredns", *cluster.addons):
        eks.create_addon(clusterName=cluster.name, addonName=addon, configurationValues=_CONFIGURATION.get(addon, "{}"))
    eks.create_nodegroup(
        clusterName=cluster.name,
        nodegroupName="owners",
        nodeRole=_role(aws("iam"), "owners-nodes", "ec2.amazonaws.com"),
        subnets=list(subnets.values()),
        instanceTypes=["m6i.4xlarge"],
        scalingConfig={"minSize": 2, "desiredSize": 2, "maxSize": 2},
    )


def _role(iam: Any, name: str, service: str) -> str:
    trust = {"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": service}}
    document = json.dumps({"Version": "2012-10-17", "Statement": [trust]})
    return str(iam.create_role(RoleName=name, AssumeRolePolicyDocument=document)["Role"]["Arn"])


def _node_security_group(ec2: Any, group: str, network: Any) -> None:
    """Creates the nodes' security group, which admits itself and the control plane, and is admitted by the latter."""
    tags = [{"ResourceType": "security-group", "Tags": [{"Key": EXISTING_ID_TAG, "Value": group}]}]
    ec2.create_security_group(GroupName="owners-nodes", Description="given", VpcId=VPC, TagSpecifications=tags)
    plane = network["clusterSecurityGroupId"]
    for target, source in ((group, group), (group, plane), (plane, group)):
        rule = {"IpProtocol": "-1", "UserIdGroupPairs": [{"GroupId": source}]}
        ec2.authorize_security_group_ingress(GroupId=target, IpPermissions=[rule])
