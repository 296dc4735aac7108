"""Finds the API server of the cluster that a stack file declares, without Pulumi's state."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from gpuyard.kube.client import KubeClient
from gpuyard.kube.errors import ApiError
from gpuyard.operations.errors import OperationError
from gpuyard.spec.kubeconfig import aws_login, kubeconfig
from gpuyard.spec.resolved import Cluster
from gpuyard.spec.sites.eks.network import region_of


class ClusterAccess(NamedTuple):
    """How to log in to a cluster: with the text of a kubeconfig, or else with a context of the user's own."""

    kubeconfig: str | None
    context: str | None


@contextmanager
def connected(access: ClusterAccess) -> Iterator[KubeClient]:
    """Yields a client of the API server. A request that fails inside the block raises `OperationError`."""
    try:
        yield KubeClient.connect(*access)
    except ApiError as error:
        raise OperationError(str(error)) from error


def eks_server(name: str, region: str) -> dict[str, str]:
    """Asks EKS for the cluster's endpoint and certificate authority, and returns them under a kubeconfig's keys."""
    import boto3
    from botocore.exceptions import BotoCoreError, ClientError

    try:
        found = boto3.Session(region_name=region).client("eks").describe_cluster(name=name).get("cluster")
    except (BotoCoreError, ClientError, ValueError) as error:
        raise OperationError(f"Could not look up the EKS cluster {name} in {region}: {error}") from error
    if not found:
        raise OperationError(
            f"Could not look up the EKS cluster {name} in {region}: the answer is not from EKS. Check your proxy."
        )
    if not found.get("endpoint"):
        raise OperationError(f"The cluster {name} has no endpoint yet: it is {found['status']}.")
    return {"server": found["endpoint"], "certificate-authority-data": found["certificateAuthority"]["data"]}


def cluster_access(cluster: Cluster) -> ClusterAccess:
    """How to log in to `cluster`: with the user's AWS credentials on EKS, and otherwise with `existing.context`."""
    if not (eks := cluster.spec.eks):
        return ClusterAccess(None, cluster.spec.existing.context if cluster.spec.existing else None)
    region = region_of(eks.zones[0])
    config = kubeconfig(cluster.name, eks_server(cluster.name, region), aws_login(cluster.name, region))
    return ClusterAccess(json.dumps(config), None)
