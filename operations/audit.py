"""What a cluster has left in its AWS account that still bills, or that blocks the deletion of its network."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import jmespath
from botocore.exceptions import BotoCoreError, ClientError

from gpuyard.spec.resolved import Cluster
from gpuyard.spec.storage import AwsStoreSpec

STORE_TAG = "gpuyard.io/store"
# Tags whose value is the cluster's name: ours, and those of the controllers that create things for Kubernetes.
NAME_TAGS = (
    "gpuyard.io/cluster",
    "aws:eks:cluster-name",
    "eks:cluster-name",  # managed node groups
    "eks:eks-cluster-name",  # Karpenter
    "cluster.k8s.amazonaws.com/name",  # the VPC CNI
    "elbv2.k8s.aws/cluster",  # the load balancer controller
    "KubernetesCluster",  # the EBS CSI driver
)
GONE = {"terminated", "shutting-down", "deleted", "deleting", "cancelled", "expired", "failed"}
TAGS_PER_CALL = 20
BUCKET_PREFIX_LENGTH = 36


@dataclass(frozen=True)
class Leftover:
    kind: str
    id: str
    detail: str
    kept_because: str | None = None
    """Why the stack file lets it stay. Without a reason, it is unexpected."""


@dataclass(frozen=True)
class Audit:
    leftovers: list[Leftover]
    not_checked: dict[str, str]
    """Why each kind, or single thing, could not be listed."""

    @property
    def unexpected(self) -> list[Leftover]:
        return [leftover for leftover in self.leftovers if not leftover.kept_because]

    @property
    def clean(self) -> bool:
        return not self.unexpected and not self.not_checked


@dataclass(frozen=True)
class _Thing:
    id: str
    detail: str
    tags: Mapping[str, str]
    state: str = ""
    unreadable: str | None = None
    """Why its tags could not be read."""


_Lister = Callable[[Any, str], Iterator[_Thing]]


def audit(cluster: Cluster, client: Callable[[str], Any]) -> Audit:
    """Only reads. `client` makes a boto3 client, in the cluster's region, from a service's name."""
    clients = {service: client(service) for service in {service for service, _ in KINDS.values()}}
    with ThreadPoolExecutor() as threads:
        listings = {
            kind: threads.submit(_list, lister, clients[service], cluster.name)
            for kind, (service, lister) in KINDS.items()
        }
    leftovers, not_checked = [], {}
    for kind, listing in listings.items():
        try:
            things = listing.result()
        except (BotoCoreError, ClientError) as error:
            not_checked[kind] = str(error)
            continue
        for thing in sorted(things, key=lambda thing: thing.id):
            reason = _kept_because(cluster, thing)
            if thing.unreadable and not reason:
                not_checked[f"{kind} {thing.id}"] = thing.unreadable
            elif thing.state.lower() not in GONE and (
                _belongs(cluster.name, thing.tags) or thing.id in _reserved(cluster)
            ):
                leftovers.append(Leftover(kind, thing.id, ", ".join(filter(None, [thing.detail, thing.state])), reason))
    return Audit(leftovers, not_checked)


def _list(lister: _Lister, client: Any, name: str) -> list[_Thing]:
    return list(lister(client, name))


def _belongs(name: str, tags: Mapping[str, str]) -> bool:
    return tags.get(f"kubernetes.io/cluster/{name}") == "owned" or name in map(tags.get, NAME_TAGS)


def _reserved(cluster: Cluster) -> dict[str | None, str]:
    return {pool.spec.capacity.reserved: pool.name for pool in cluster.pools.values()}


def _kept_because(cluster: Cluster, thing: _Thing) -> str | None:
    if pool := _reserved(cluster).get(thing.id):
        return f"pools.{pool} uses it, but does not own it"
    for name, store in cluster.storage.items():
        if not isinstance(store, AwsStoreSpec):
            continue
        if store.existing_id == thing.id:
            return f"storage.{name} uses it, but does not own it"
        if thing.tags.get(STORE_TAG) == name and not store.existing_id and (store.retain or cluster.protects(store)):
            return f"storage.{name} is {'retained' if store.retain else 'protected'}"
    return None


def _tags(pairs: list[dict[str, str]] | None) -> dict[str, str]:
    return {pair["Key"]: pair.get("Value", "") for pair in pairs or []}


def _pages(client: Any, call: str, expression: str, **arguments: Any) -> Iterator[Any]:
    """The JMESPath expression's items, over all pages."""
    if client.can_paginate(call):
        found = client.get_paginator(call).paginate(**arguments).search(expression)
    else:
        found = jmespath.search(expression, getattr(client, call)(**arguments)) or []
    return (item for item in found if item)


def _described(call: str, items: str, identifier: str, detail: str, state: str, **arguments: Any) -> _Lister:
    """For a call whose items carry their tags. All but `call` are JMESPath."""

    def lister(client: Any, _: str) -> Iterator[_Thing]:
        expression = f"{items}[].[{identifier}, {detail}, Tags || TagSet, {state}]"
        for found_id, found_detail, tags, found_state in _pages(client, call, expression, **arguments):
            yield _Thing(found_id, found_detail or "", _tags(tags), found_state or "")

    return lister


def _gib(size: str) -> str:
    return f"join(' ', [to_string({size}), 'GiB'])"


def _load_balancers(elbv2: Any, _: str) -> Iterator[_Thing]:
    kinds = dict(_pages(elbv2, "describe_load_balancers", "LoadBalancers[].[LoadBalancerArn, Type]"))
    for batch in _batches(list(kinds)):
        for found in elbv2.describe_tags(ResourceArns=batch)["TagDescriptions"]:
            yield _Thing(found["ResourceArn"], kinds[found["ResourceArn"]], _tags(found.get("Tags")))


def _classic_load_balancers(elb: Any, _: str) -> Iterator[_Thing]:
    for batch in _batches(list(_pages(elb, "describe_load_balancers", "LoadBalancerDescriptions[].LoadBalancerName"))):
        for found in elb.describe_tags(LoadBalancerNames=batch)["TagDescriptions"]:
            yield _Thing(found["LoadBalancerName"], "", _tags(found.get("Tags")))


def _batches(items: list[str]) -> list[list[str]]:
    return [items[start : start + TAGS_PER_CALL] for start in range(0, len(items), TAGS_PER_CALL)]


def _buckets(s3: Any, cluster: str) -> Iterator[_Thing]:
    for name in _pages(s3, "list_buckets", "Buckets[].Name", BucketRegion=s3.meta.region_name):
        try:
            yield _Thing(name, "", _tags(s3.get_bucket_tagging(Bucket=name)["TagSet"]))
        except ClientError as error:
            # Other people's buckets often deny access. Those that a cluster makes begin with its name.
            could_be_ours = name.startswith(f"{cluster}-"[:BUCKET_PREFIX_LENGTH])
            if could_be_ours and error.response["Error"]["Code"] not in ("NoSuchTagSet", "NoSuchBucket"):
                yield _Thing(name, "", {}, unreadable=str(error))


def _eks_cluster(eks: Any, name: str) -> Iterator[_Thing]:
    if name in _pages(eks, "list_clusters", "clusters"):
        yield _Thing(name, "it has not been destroyed", {NAME_TAGS[0]: name})


def _log_groups(logs: Any, name: str) -> Iterator[_Thing]:
    # A control plane that is being deleted can write its group anew, without tags.
    for group in _pages(logs, "describe_log_groups", "logGroups", logGroupNamePrefix=f"/aws/eks/{name}/"):
        yield _Thing(group["logGroupName"], f"{group.get('storedBytes', 0)} bytes", {NAME_TAGS[0]: name})


KINDS: dict[str, tuple[str, _Lister]] = {
    "EKS cluster": ("eks", _eks_cluster),
    "instance": (
        "ec2",
        _described("describe_instances", "Reservations[].Instances", "InstanceId", "InstanceType", "State.Name"),
    ),
    "capacity reservation": (
        "ec2",
        _described(
            "describe_capacity_reservations", "CapacityReservations", "CapacityReservationId", "InstanceType", "State"
        ),
    ),
    "volume": ("ec2", _described("describe_volumes", "Volumes", "VolumeId", _gib("Size"), "State")),
    "snapshot": (
        "ec2",
        _described("describe_snapshots", "Snapshots", "SnapshotId", _gib("VolumeSize"), "State", OwnerIds=["self"]),
    ),
    "network interface": (
        "ec2",
        _described("describe_network_interfaces", "NetworkInterfaces", "NetworkInterfaceId", "SubnetId", "Status"),
    ),
    "NAT gateway": ("ec2", _described("describe_nat_gateways", "NatGateways", "NatGatewayId", "VpcId", "State")),
    "elastic IP": ("ec2", _described("describe_addresses", "Addresses", "AllocationId", "PublicIp", "''")),
    "VPC endpoint": (
        "ec2",
        _described("describe_vpc_endpoints", "VpcEndpoints", "VpcEndpointId", "ServiceName", "State"),
    ),
    "load balancer": ("elbv2", _load_balancers),
    "classic load balancer": ("elb", _classic_load_balancers),
    "EFS file system": (
        "efs",
        _described("describe_file_systems", "FileSystems", "FileSystemId", "Name", "LifeCycleState"),
    ),
    "FSx file system": (
        "fsx",
        _described("describe_file_systems", "FileSystems", "FileSystemId", _gib("StorageCapacity"), "Lifecycle"),
    ),
    "bucket": ("s3", _buckets),
    "log group": ("logs", _log_groups),
}
