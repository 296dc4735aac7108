"""Keeps EC2 Auto Scaling from terminating a pool's nodes to balance them across availability zones."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pulumi
from pulumi.dynamic import Resource

from gpuyard.components.dynamic.aws_session import NodeGroupInputs, client, node_group
from gpuyard.components.dynamic.provider import Outputs, Provider
from gpuyard.spec.names import POOL_LABEL, SYSTEM_POOL


def _set_rebalancing(region: str, group: Any, *, on: bool) -> None:
    # The system pool needs rebalancing to get a node back into each zone that may hold one of the platform's volumes.
    if len(group["subnets"]) < 2 or group.get("labels", {}).get(POOL_LABEL) == SYSTEM_POOL:
        return
    scaling = client("autoscaling", region)
    call = scaling.resume_processes if on else scaling.suspend_processes
    for each in group["resources"]["autoScalingGroups"]:
        call(AutoScalingGroupName=each["name"], ScalingProcesses=["AZRebalance"])


def suspend_rebalancing(region: str, group: Any) -> None:
    """Suspends AZRebalance for `group`, which is a node group as DescribeNodegroup returns it."""
    _set_rebalancing(region, group, on=False)


@contextmanager
def rebalancing(region: str, group: Any) -> Iterator[None]:
    """Resumes AZRebalance while EKS replaces the nodes of `group`, since EKS relies on it to place the new ones."""
    _set_rebalancing(region, group, on=True)
    try:
        yield
    finally:
        suspend_rebalancing(region, group)


class SuspendedRebalancingProvider(Provider[NodeGroupInputs]):
    """Suspends the process once for each new node group."""

    id_key = "group"
    watched = ("group",)

    def on_update(self, old: NodeGroupInputs | None, new: NodeGroupInputs) -> Outputs:
        live = client("eks", new["region"]).describe_nodegroup(**node_group(new))["nodegroup"]
        suspend_rebalancing(new["region"], live)
        return new


class SuspendedRebalancing(Resource, module="gpuyard", name="SuspendedRebalancing"):
    """Suspends AZRebalance, which ignores PodDisruptionBudgets. A managed node group has no setting for that."""

    def __init__(
        self, name: str, region: str, cluster: pulumi.Input[str], group: pulumi.Input[str], opts: pulumi.ResourceOptions
    ) -> None:
        props = {"region": region, "cluster": cluster, "group": group}
        super().__init__(SuspendedRebalancingProvider(), name, props, opts)
