"""Interface endpoints, through which nodes and pods reach AWS's APIs without leaving the VPC."""

from collections.abc import Iterable

import pulumi
import pulumi_aws as aws

from gpuyard.components.aws.security_groups import https_group
from gpuyard.components.aws.target import EksTarget
from gpuyard.components.base import Component


class VpcEndpoints(Component):
    """An interface endpoint for each of `services`, open to the address ranges in `clients`.

    Their private DNS names apply to the whole VPC, so `clients` must cover all of it, not just the nodes.
    """

    def __init__(
        self,
        name: str,
        services: Iterable[str],
        clients: Iterable[str],
        target: EksTarget,
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        super().__init__("aws:VpcEndpoints", name, opts)
        account = target.account
        group, rules = https_group(name, "HTTPS to AWS APIs", clients, target.vpc_id, account, self.child())
        for service in sorted(services):
            aws.ec2.VpcEndpoint(
                f"{name}-{service}",
                vpc_id=target.vpc_id,
                service_name=f"com.amazonaws.{account.region}.{service}",
                vpc_endpoint_type="Interface",
                private_dns_enabled=True,
                subnet_ids=target.subnets_in(None),
                security_group_ids=[group.id],
                tags=account.tagged(f"{name}-{service}"),
                opts=self.child(*rules),
            )
        self.register_outputs({"securityGroupId": group.id})
