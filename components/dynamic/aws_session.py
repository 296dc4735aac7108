"""AWS clients for dynamic providers. They use the environment's credentials, as `aws eks get-token` does."""

from typing import Any, TypedDict


class ClusterInputs(TypedDict):
    """The inputs that name an EKS cluster."""

    region: str
    cluster: str


class NodeGroupInputs(ClusterInputs):
    """The inputs that name a managed node group."""

    group: str


def client(service: str, region: str) -> Any:
    """A new boto3 client."""
    # Only the providers' own process needs boto3, and it calls from several threads, which may not share a session.
    import boto3

    return boto3.Session(region_name=region).client(service)


def node_group(inputs: NodeGroupInputs) -> dict[str, str]:
    """The keyword arguments by which EKS's API names a managed node group."""
    return {"clusterName": inputs["cluster"], "nodegroupName": inputs["group"]}
