"""Deletes network interfaces that terminated nodes leave behind, which keep a subnet or security group in use."""

from collections.abc import Mapping
from typing import Any

import pulumi
from pulumi.dynamic import Resource

from gpuyard.components.dynamic.aws_session import ClusterInputs, client
from gpuyard.components.dynamic.provider import Provider, say
from gpuyard.spec.names import CLUSTER_TAG

CLUSTER_TAGS = (CLUSTER_TAG, "cluster.k8s.amazonaws.com/name")
"""The tags that name an interface's cluster: gpuyard's and the VPC CNI's."""


def sweep(ec2: Any, cluster: str, scope: Mapping[str, str]) -> list[str]:
    """Deletes the cluster's detached interfaces that match the EC2 filters `scope`. Returns a line for each other."""
    filters = [{"Name": name, "Values": [value]} for name, value in scope.items()]
    pages = ec2.get_paginator("describe_network_interfaces").paginate(Filters=filters)
    remaining = []
    for interface in list(pages.search("NetworkInterfaces[]")):
        ours = any(tag["Key"] in CLUSTER_TAGS and tag["Value"] == cluster for tag in interface.get("TagSet", []))
        if ours and interface["Status"] == "available":
            _delete(ec2, interface["NetworkInterfaceId"])
        elif not interface.get("RequesterManaged"):  # EKS, NAT gateways and file systems delete their own
            holder = interface.get("Attachment", {}).get("InstanceId") or interface.get("Description") or "no owner"
            remaining.append(f"{interface['NetworkInterfaceId']} ({interface['Status']}, {holder})")
    return remaining


def _delete(ec2: Any, interface: str) -> None:
    try:
        ec2.delete_network_interface(NetworkInterfaceId=interface)
    except ec2.exceptions.ClientError as error:
        if error.response["Error"]["Code"] != "InvalidNetworkInterfaceID.NotFound":  # EKS may have deleted it first
            raise


class InterfaceSweepInputs(ClusterInputs):
    scope: dict[str, str]


class InterfaceSweepProvider(Provider[InterfaceSweepInputs]):
    """Acts only on deletion."""

    id_key = "cluster"
    watched = ("region", "cluster", "scope")

    def on_delete(self, old: InterfaceSweepInputs) -> None:
        if remaining := sweep(client("ec2", old["region"]), old["cluster"], old["scope"]):
            place = ", ".join(old["scope"].values())
            say(f"These network interfaces are left alone, and may keep {place} from being deleted:")
            say("\n".join(remaining))


class InterfaceSweep(Resource, module="gpuyard", name="InterfaceSweep"):
    """Sweeps the interfaces that match the EC2 filters `scope` when this resource is deleted.

    Nodes depend on it, and it depends on what their interfaces would block, so a teardown runs it between the two.
    """

    def __init__(
        self,
        name: str,
        region: str,
        cluster: pulumi.Input[str],
        scope: Mapping[str, pulumi.Input[str]],
        opts: pulumi.ResourceOptions,
    ) -> None:
        super().__init__(InterfaceSweepProvider(), name, {"region": region, "cluster": cluster, "scope": scope}, opts)
