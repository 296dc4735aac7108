"""Refuses at preview an update that would give a subnet another range.

Pulumi would create the new subnet and replace every node group in it. It could then never delete the old one, which
holds the control plane's network interfaces.
"""

from collections.abc import Iterator, Mapping
from typing import TypedDict

import pulumi
from pulumi.dynamic import CheckResult, Resource
from pulumi.output import Unknown

from gpuyard.components.dynamic.aws_session import client
from gpuyard.components.dynamic.provider import Provider, checked
from gpuyard.spec.names import CLUSTER_TAG

_ROLES = {"kubernetes.io/role/internal-elb": "private", "kubernetes.io/role/elb": "public"}


class SubnetGateInputs(TypedDict):
    region: str
    vpc: str
    ranges: dict[str, dict[str, str]]
    """For each zone, the ranges of its `private` and `public` subnets."""


class SubnetGateProvider(Provider[SubnetGateInputs]):
    """Compares the wanted ranges with the VPC's subnets, since a stack with default ranges has no gate in its state."""

    fixed_id = "subnets"
    watched = ("vpc", "ranges")

    def on_check(self, old: SubnetGateInputs | None, new: SubnetGateInputs) -> CheckResult:
        if isinstance(new["vpc"], Unknown) or (old and old.get("ranges") == new["ranges"]):
            return checked(new)
        return checked(new, *_renumbered(new), key="ranges")


def _renumbered(new: SubnetGateInputs) -> Iterator[str]:
    # Only gpuyard's own subnets have the cluster's tag.
    ours = [{"Name": "vpc-id", "Values": [new["vpc"]]}, {"Name": "tag-key", "Values": [CLUSTER_TAG]}]
    for subnet in client("ec2", new["region"]).describe_subnets(Filters=ours)["Subnets"]:
        zone, live = subnet["AvailabilityZone"], subnet["CidrBlock"]
        for role in (_ROLES[tag["Key"]] for tag in subnet["Tags"] if tag["Key"] in _ROLES):
            if (wanted := new["ranges"].get(zone, {}).get(role, live)) != live:
                yield (
                    f"The {role} subnet of {zone} is {live}, and cannot become {wanted} while the cluster exists. "
                    f"Set eks.subnets.{zone}.{role} to {live}. For more room, add a subnet under `extra`."
                )


class SubnetGate(Resource, module="gpuyard", name="SubnetGate"):
    """The gate on which a VPC's private and public subnets depend, if any has a range that the user chose."""

    def __init__(
        self,
        name: str,
        region: str,
        vpc: pulumi.Input[str],
        ranges: Mapping[str, Mapping[str, str]],
        opts: pulumi.ResourceOptions,
    ) -> None:
        super().__init__(SubnetGateProvider(), name, {"region": region, "vpc": vpc, "ranges": ranges}, opts)
