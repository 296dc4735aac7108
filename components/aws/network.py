"""A VPC for a cluster."""

from collections.abc import Iterable
from ipaddress import IPv4Network

import pulumi
import pulumi_aws as aws

from gpuyard.components.aws.target import Account
from gpuyard.components.base import Component
from gpuyard.spec.sites.eks.network import zone_subnets

ANYWHERE = "0.0.0.0/0"


class Network(Component):
    """A VPC where each zone has a private subnet for nodes, and a NAT gateway. S3 traffic bypasses the gateways."""

    def __init__(
        self,
        name: str,
        cidr: IPv4Network,
        zones: Iterable[str],
        account: Account,
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        super().__init__("aws:Network", name, opts)
        self._account = account
        tags = account.tagged(name)
        vpc = aws.ec2.Vpc(
            name, cidr_block=str(cidr), enable_dns_support=True, enable_dns_hostnames=True, tags=tags, opts=self.child()
        )
        self.vpc_id = vpc.id
        self.subnets: dict[str, pulumi.Output[str]] = {}
        """The IDs of the private subnets, by zone."""
        self.egress: list[pulumi.Resource] = []
        """The resources through which nodes reach AWS's APIs and registries. Nodes depend on them."""

        gateway = aws.ec2.InternetGateway(name, vpc_id=vpc.id, tags=tags, opts=self.child())
        public_table = self._route_table(f"{name}-public", gateway_id=gateway.id)
        private_tables = []
        for zone in sorted(zones):
            blocks, stem = zone_subnets(cidr, zone), f"{name}-{zone}"
            public = self._subnet(f"{stem}-public", zone, blocks.public, public_table, "elb")
            address = aws.ec2.Eip(stem, domain="vpc", tags=account.tagged(stem), opts=self.child(gateway))
            nat = aws.ec2.NatGateway(
                stem, allocation_id=address.id, subnet_id=public, tags=account.tagged(stem), opts=self.child(gateway)
            )
            table = self._route_table(f"{stem}-private", nat_gateway_id=nat.id)
            self.subnets[zone] = self._subnet(f"{stem}-private", zone, blocks.private, table, "internal-elb")
            private_tables.append(table)

        endpoint = aws.ec2.VpcEndpoint(
            f"{name}-s3",
            vpc_id=vpc.id,
            service_name=f"com.amazonaws.{account.region}.s3",
            vpc_endpoint_type="Gateway",
            route_table_ids=private_tables,
            tags=account.tagged(f"{name}-s3"),
            opts=self.child(),
        )
        self.egress.append(endpoint)
        self.s3_ranges = endpoint.cidr_blocks
        self.register_outputs({"vpcId": self.vpc_id, "subnets": self.subnets})

    def _route_table(
        self, name: str, gateway_id: pulumi.Input[str] | None = None, nat_gateway_id: pulumi.Input[str] | None = None
    ) -> pulumi.Output[str]:
        table = aws.ec2.RouteTable(name, vpc_id=self.vpc_id, tags=self._account.tagged(name), opts=self.child())
        # The route is a resource of its own, and not part of the table, so that others may add routes for peering.
        route = aws.ec2.Route(
            name,
            route_table_id=table.id,
            destination_cidr_block=ANYWHERE,
            gateway_id=gateway_id,
            nat_gateway_id=nat_gateway_id,
            opts=self.child(),
        )
        self.egress.append(route)
        return table.id

    def _subnet(
        self, name: str, zone: str, block: IPv4Network, table: pulumi.Input[str], balancers: str
    ) -> pulumi.Output[str]:
        subnet = aws.ec2.Subnet(
            name,
            vpc_id=self.vpc_id,
            availability_zone=zone,
            cidr_block=str(block),
            tags=self._account.tagged(name, {f"kubernetes.io/role/{balancers}": "1"}),
            opts=self.child(),
        )
        self.egress.append(
            aws.ec2.RouteTableAssociation(name, subnet_id=subnet.id, route_table_id=table, opts=self.child())
        )
        return subnet.id
