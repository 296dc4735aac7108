"""How a command reaches the cluster that a stack file declares, without Pulumi's state."""

import json
from typing import Any, NoReturn

import typer

from gpuyard.spec.kubeconfig import aws_login, kubeconfig
from gpuyard.spec.resolved import Cluster
from gpuyard.spec.sites.eks.network import region_of


def fail(message: str) -> NoReturn:
    typer.echo(message, err=True)
    raise typer.Exit(1)


def eks_server(name: str, region: str) -> dict[str, Any]:
    import boto3
    from botocore.exceptions import BotoCoreError, ClientError

    try:
        found = boto3.Session(region_name=region).client("eks").describe_cluster(name=name).get("cluster")
    except (BotoCoreError, ClientError, ValueError) as error:
        fail(f"Could not look up the EKS cluster {name} in {region}: {error}")
    if not found:
        fail(f"Could not look up the EKS cluster {name} in {region}: the answer is not EKS's. Check your proxy.")
    if not found.get("endpoint"):
        fail(f"The cluster {name} has no endpoint yet: it is {found['status']}.")
    return {"server": found["endpoint"], "certificate-authority-data": found["certificateAuthority"]["data"]}


def access(cluster: Cluster) -> tuple[str | None, str | None]:
    """A kubeconfig's text, or else a context."""
    if not (eks := cluster.spec.eks):
        return None, cluster.spec.existing.context if cluster.spec.existing else None
    region = region_of(eks.zones[0])
    return json.dumps(kubeconfig(cluster.name, eks_server(cluster.name, region), aws_login(cluster.name, region))), None
