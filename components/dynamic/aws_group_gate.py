"""Refuses, at preview, a managed node group that EKS would not create, or would not move to the pool's AMI release."""

from collections.abc import Iterator, Mapping
from typing import Any

import pulumi
from pulumi.dynamic import CheckResult, Resource

from gpuyard.components.dynamic.aws_group_health import BEYOND_REPAIR, failure_report
from gpuyard.components.dynamic.aws_session import ClusterInputs, client
from gpuyard.components.dynamic.provider import Provider, checked, say
from gpuyard.spec.names import POOL_LABEL
from gpuyard.spec.sites.eks.version_skew import MOST_SKEW, minor


class NodeGroupGateInputs(ClusterInputs):
    name: str
    """The Pulumi name of the node group."""
    pool: str
    prefix: str
    """The start of the node group's name in EKS."""
    version: str
    """The control plane's Kubernetes version."""
    release: str
    immutable: dict[str, Any]


class NodeGroupGateProvider(Provider[NodeGroupGateInputs]):
    """Compares the pool's AMI release with the control plane's version, and reports a group that has failed."""

    id_key = "pool"

    def on_check(self, old: NodeGroupGateInputs | None, new: NodeGroupGateInputs) -> CheckResult:
        # The AWS provider may stop at a failed group before NodeGroupHealth can report it.
        # This only prints, since a refusal would also block the `pulumi up --replace` that repairs the group.
        for group in _groups(new) if old else ():
            if group["status"] in BEYOND_REPAIR:
                say(failure_report(group, f"**:NodeGroup::{new['name']}"))
        return checked(new, _problem(new), key="release")


def _problem(inputs: NodeGroupGateInputs) -> str | None:
    pool, release, version = inputs["pool"], inputs["release"], inputs["version"]
    # A value that a preview does not know is not a string. The update itself checks again.
    if not (isinstance(release, str) and isinstance(version, str) and release) or minor(release) == minor(version):
        return None
    mismatch = f"The pool {pool} has the AMI release {release}, and the control plane has Kubernetes {version}."
    if minor(release) > minor(version):
        return f"{mismatch} No node may be newer than the control plane. Raise eks.version first."
    if minor(version) - minor(release) > MOST_SKEW:
        return f"{mismatch} Kubernetes supports {MOST_SKEW} minor versions between them. Upgrade the pool first."
    if any(_is_kept(group, inputs) for group in _groups(inputs)):
        return None
    return (
        f"{mismatch} This update would create or replace the pool's node group, and EKS creates one only at the "
        f"control plane's version. Set the pool's `image` or eks.image to a release for {version}, or remove it and "
        f'set eks.version to "{version}". To keep a running pool as it is, undo the change to it.'
    )


def _groups(inputs: NodeGroupGateInputs) -> Iterator[Any]:
    if not isinstance(cluster := inputs["cluster"], str):
        return
    eks = client("eks", inputs["region"])
    try:
        for name in eks.get_paginator("list_nodegroups").paginate(clusterName=cluster).search("nodegroups"):
            if name.startswith(inputs["prefix"]):
                group = eks.describe_nodegroup(clusterName=cluster, nodegroupName=name)["nodegroup"]
                if group.get("labels", {}).get(POOL_LABEL) == inputs["pool"]:
                    yield group
    except eks.exceptions.ResourceNotFoundException:
        return


def _is_kept(group: Any, inputs: NodeGroupGateInputs) -> bool:
    """Whether the update keeps the live node group `group`, and does not replace it."""
    return group["status"] in ("ACTIVE", "UPDATING", "DEGRADED") and all(
        _same(group.get(key), wanted, key) for key, wanted in inputs["immutable"].items()
    )


def _same(live: Any, wanted: Any, key: str) -> bool:
    if key == "subnets":
        return isinstance(wanted, list) and len(live) == len(wanted) and all(each in live for each in wanted)
    return bool(live == wanted)


class NodeGroupGate(Resource, module="gpuyard", name="NodeGroupGate"):
    """A check that a node group depends on, and that has the same resource name.

    A group on a capacity reservation is deleted before its replacement is created, so the refusal must come first.
    `immutable` has the settings whose change replaces the group, under their names in DescribeNodegroup.
    `release` is empty for a custom AMI.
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
