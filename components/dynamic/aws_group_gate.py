"""Refuses, at preview, a managed node group that EKS would not create or would not move to its node image."""

from collections.abc import Iterator, Mapping
from typing import Any

import pulumi
from pulumi.dynamic import CheckFailure, CheckResult, CreateResult, DiffResult, Resource, ResourceProvider

from gpuyard.components.dynamic.aws_group_health import BEYOND_REPAIR, failure_report
from gpuyard.components.dynamic.aws_session import Props, client
from gpuyard.spec.names import POOL_LABEL
from gpuyard.spec.sites.eks.version_skew import MOST_SKEW, minor


class NodeGroupGateProvider(ResourceProvider):
    serialize_as_secret_always = False

    def check(self, _olds: Props, news: Props) -> CheckResult:
        # The AWS provider may fail at such a group before NodeGroupHealth is reached. Failing here would stop the cure.
        for group in _groups(news) if _olds else ():
            if group["status"] in BEYOND_REPAIR:
                print(failure_report(group, f"**:NodeGroup::{news['name']}"), flush=True)
        problem = _problem(news)
        return CheckResult(news, [CheckFailure("release", problem)] if problem else [])

    def create(self, props: Props) -> CreateResult:
        return CreateResult(props["pool"], props)

    def diff(self, _id: str, _olds: Props, _news: Props) -> DiffResult:
        return DiffResult(changes=False)


def _problem(props: Props) -> str | None:
    pool, release, version = props["pool"], props["release"], props["version"]
    # A value that a preview does not know is not text. The update checks again.
    if not (isinstance(release, str) and isinstance(version, str) and release) or minor(release) == minor(version):
        return None
    mismatch = f"The pool {pool} has the node image {release}, and the control plane has Kubernetes {version}."
    if minor(release) > minor(version):
        return f"{mismatch} No node may be newer than it. Raise eks.version first."
    if minor(version) - minor(release) > MOST_SKEW:
        return f"{mismatch} Kubernetes supports {MOST_SKEW} minor versions between them. Upgrade the pool first."
    if any(_is_wanted(group, props) for group in _groups(props)):
        return None
    return (
        f"{mismatch} This update would create or replace the pool's node group, and EKS creates one only at the "
        f"control plane's version. Set the pool's `image` or eks.image to a release for {version}, or remove it and "
        f'set eks.version to "{version}". To keep a running pool as it is, undo the change to it.'
    )


def _groups(props: Props) -> Iterator[Any]:
    if not isinstance(cluster := props["cluster"], str):
        return
    eks = client("eks", props["region"])
    try:
        for name in eks.get_paginator("list_nodegroups").paginate(clusterName=cluster).search("nodegroups"):
            if name.startswith(props["prefix"]):
                group = eks.describe_nodegroup(clusterName=cluster, nodegroupName=name)["nodegroup"]
                if group.get("labels", {}).get(POOL_LABEL) == props["pool"]:
                    yield group
    except eks.exceptions.ResourceNotFoundException:
        return


def _is_wanted(group: Any, props: Props) -> bool:
    """Whether the update keeps `group`."""
    return group["status"] in ("ACTIVE", "UPDATING", "DEGRADED") and all(
        _same(group.get(key), wanted, key) for key, wanted in props["immutable"].items()
    )


def _same(live: Any, wanted: Any, key: str) -> bool:
    if key == "subnets":
        return isinstance(wanted, list) and len(live) == len(wanted) and all(each in live for each in wanted)
    return bool(live == wanted)


class NodeGroupGate(Resource, module="gpuyard", name="NodeGroupGate"):
    """The group depends on it, so that a group on a reservation is not deleted for a successor that cannot be made.

    `immutable` has the settings whose change replaces the group, under their names in DescribeNodegroup.
    `release` is empty for an AMI of the user's own. The gate has the name of the group's resource.
    """

    def __init__(
        self,
        name: str,
        *,
        region: str,
        cluster: pulumi.Input[str],
        version: pulumi.Input[str],
        pool: str,
        prefix: str,
        release: pulumi.Input[str],
        immutable: Mapping[str, Any],
        opts: pulumi.ResourceOptions,
    ) -> None:
        props = {"name": name, "region": region, "cluster": cluster, "version": version, "pool": pool, "prefix": prefix}
        super().__init__(NodeGroupGateProvider(), name, {**props, "release": release, "immutable": immutable}, opts)
