"""Stops an update at a managed node group that has failed, and shows the health issues that AWS reports."""

import shlex
from typing import Any

import pulumi
from pulumi.dynamic import Resource

from gpuyard.components.dynamic.aws_session import NodeGroupInputs, client, node_group
from gpuyard.components.dynamic.provider import Outputs, Provider, say

BEYOND_REPAIR = ("CREATE_FAILED", "DELETE_FAILED")
_FAILED_TO_GROW = {"AsgInstanceLaunchFailures", "InstanceLimitExceeded", "InsufficientFreeAddresses"}


class NodeGroupHealthInputs(NodeGroupInputs):
    groupUrn: str
    least: float
    """How many nodes the group must have."""


def health_report(group: Any) -> str:
    """The group's status and its health issues, as sentences."""
    issues = [
        f"{each['code']}: {' '.join([each.get('message', ''), *each.get('resourceIds', [])]).rstrip('. ')}."
        for each in group.get("health", {}).get("issues", [])
    ]
    said = f"AWS says: {' '.join(issues)}" if issues else "AWS gives no reason."
    return f"The node group {group['nodegroupName']} is {group['status']}. {said}"


def _replace_command(urn: str) -> str:
    return f"pulumi up --replace {shlex.quote(urn)}"


def failure_report(group: Any, urn: str) -> str:
    """The message for a group that EKS cannot repair, with the command that replaces it.

    The group is not replaced automatically: some of its nodes may have joined, and may run jobs.
    """
    return f"{health_report(group)}\nEKS cannot repair it. Remove the cause, and then run:\n  {_replace_command(urn)}"


def _has_its_nodes(group: Any, inputs: NodeGroupHealthInputs) -> bool:
    """Whether the group's only issues are failures to grow, and it still runs the nodes that it must have.

    One failed launch leaves a group DEGRADED until another succeeds, even if it was for a node above the minimum.
    """
    if not {each["code"] for each in group.get("health", {}).get("issues", [])} <= _FAILED_TO_GROW:
        return False
    scaling, running = client("autoscaling", inputs["region"]), 0
    for each in group.get("resources", {}).get("autoScalingGroups", []):
        for found in scaling.describe_auto_scaling_groups(AutoScalingGroupNames=[each["name"]])["AutoScalingGroups"]:
            running += sum(instance["LifecycleState"] == "InService" for instance in found.get("Instances", []))
    return running >= int(inputs["least"])


class NodeGroupHealthProvider(Provider[NodeGroupHealthInputs]):
    """Asks EKS for the group's status in every preview and update."""

    id_key = "group"
    watched = ("group", "least")

    def has_changes(self, old: NodeGroupHealthInputs, new: NodeGroupHealthInputs) -> bool:
        if super().has_changes(old, new):
            return True
        eks = client("eks", old["region"])
        try:
            live = eks.describe_nodegroup(**node_group(old))["nodegroup"]
        except eks.exceptions.ResourceNotFoundException:
            return False
        # A pool that is short of nodes must not hold up an update that does not change it.
        if live["status"] == "DEGRADED":
            say(health_report(live))
        return live["status"] in BEYOND_REPAIR

    def on_update(self, old: NodeGroupHealthInputs | None, new: NodeGroupHealthInputs) -> Outputs:
        live = client("eks", new["region"]).describe_nodegroup(**node_group(new))["nodegroup"]
        if live["status"] in BEYOND_REPAIR:
            raise RuntimeError(failure_report(live, new["groupUrn"]))
        if live["status"] == "DEGRADED":
            if new["least"] and not _has_its_nodes(live, new):
                raise RuntimeError(
                    f"{health_report(live)}\nRemove the cause or lower the pool's `nodes`, and run `pulumi up` again. "
                    f"If the group stays DEGRADED, this replaces it and ends its jobs:\n"
                    f"  {_replace_command(new['groupUrn'])}"
                )
            say(health_report(live))
        return new


class NodeGroupHealth(Resource, module="gpuyard", name="NodeGroupHealth"):
    """Fails if a node group has failed, or is DEGRADED and lacks its `least` nodes. What needs them depends on this.

    The engine keeps a group whose creation failed, and the AWS provider then finds nothing in it to update.
    """

    def __init__(
        self,
        name: str,
        region: str,
        cluster: pulumi.Input[str],
        group: pulumi.Input[str],
        group_urn: pulumi.Input[str],
        least: int,
        opts: pulumi.ResourceOptions,
    ) -> None:
        props = {"region": region, "cluster": cluster, "group": group, "groupUrn": group_urn, "least": least}
        super().__init__(NodeGroupHealthProvider(), name, props, opts)
