"""Deletes the CloudWatch log group that EKS creates again to write the last log lines of a deleted cluster."""

from typing import Any

import pulumi
from pulumi.dynamic import Resource

from gpuyard.components.dynamic.aws_session import ClusterInputs, client
from gpuyard.components.dynamic.provider import Outputs, Provider

_LAST_LINES_MILLISECONDS = 3_600_000


def log_group_name(cluster: str) -> str:
    """The log group to which EKS writes a control plane's logs."""
    return f"/aws/eks/{cluster}/cluster"


def _orphan(logs: Any, inputs: ClusterInputs) -> Any:
    """The log group, if EKS created it and its cluster is gone. A group that gpuyard created has a retention period."""
    name, eks = log_group_name(inputs["cluster"]), client("eks", inputs["region"])
    groups = logs.get_paginator("describe_log_groups").paginate(logGroupNamePrefix=name).search("logGroups")
    group = next((each for each in groups if each["logGroupName"] == name and not each.get("retentionInDays")), None)
    try:
        if group:
            eks.describe_cluster(name=inputs["cluster"])
    except eks.exceptions.ResourceNotFoundException:
        return group
    return None


def _holds_only_last_lines(logs: Any, group: Any) -> bool:
    later = group["creationTime"] + _LAST_LINES_MILLISECONDS
    pages = logs.get_paginator("filter_log_events").paginate(logGroupName=group["logGroupName"], startTime=later)
    return not any(page["events"] for page in pages)


def _sweep(inputs: ClusterInputs) -> bool:
    """Deletes a leftover log group. Returns True, and keeps the group, if it holds more than an hour of logs."""
    logs = client("logs", inputs["region"])
    if not (group := _orphan(logs, inputs)):
        return False
    if not _holds_only_last_lines(logs, group):
        return True
    logs.delete_log_group(logGroupName=group["logGroupName"])
    return False


class LogGroupSweepProvider(Provider[ClusterInputs]):
    """Sweeps on creation and on deletion, and refuses to create a cluster over an earlier one's logs."""

    id_key = "cluster"
    watched = ("region", "cluster")

    def on_update(self, old: ClusterInputs | None, new: ClusterInputs) -> Outputs:
        if _sweep(new):
            name = log_group_name(new["cluster"])
            raise RuntimeError(
                f"The log group {name} holds the logs of an earlier cluster of this name. Choose another `name`, or "
                f"export what you need and run:\n"
                f"  aws logs delete-log-group --region {new['region']} --log-group-name {name}"
            )
        return new

    def on_delete(self, old: ClusterInputs) -> None:
        _sweep(old)


class LogGroupSweep(Resource, module="gpuyard", name="LogGroupSweep"):
    """Deletes the leftover log group. The cluster's own log group depends on this resource.

    So the sweep runs after that group is deleted, and again before the next one is created. EKS writes with its
    service-linked role, which no IAM policy of ours can keep from creating the group.
    """

    def __init__(self, name: str, region: str, cluster: str, opts: pulumi.ResourceOptions) -> None:
        super().__init__(LogGroupSweepProvider(), name, {"region": region, "cluster": cluster}, opts)
