"""An EKS access entry for the IAM principal that creates the cluster.

EKS's `bootstrapClusterCreatorAdminPermissions` makes an entry that collides with the same role's entry under
`eks.admins`. An entry for the current caller would change whenever somebody else ran an update. So this entry is made
once, and only if `eks.admins` does not list the principal.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import pulumi
from pulumi.dynamic import DiffResult, Resource

from gpuyard.components.dynamic.aws_session import ClusterInputs, client
from gpuyard.components.dynamic.provider import Outputs, Provider


class DeployerAccessInputs(ClusterInputs):
    endpoint: str
    """The API server's URL. A new one means that the cluster was replaced, and has lost the entry."""
    policy: str
    admins: list[str]
    members: list[str]
    """The principals that teams list."""
    tags: dict[str, str]
    principal: str
    """Output: the principal that created the cluster."""
    owned: bool
    """Output: whether the principal's entry is this resource's, and not one from `eks.admins`."""


class DeployerAccessProvider(Provider[DeployerAccessInputs]):
    """Creates the entry, and deletes it once `eks.admins` lists the principal, to make way for that entry."""

    id_key = "principal"

    def on_create(self, new: DeployerAccessInputs) -> Outputs:
        principal = _caller(new["region"])
        owned = not _is_admin(principal, new)
        if owned:
            eks, entry = client("eks", new["region"]), {"clusterName": new["cluster"], "principalArn": principal}
            with suppress(eks.exceptions.ResourceInUseException):  # an interrupted update already made the entry
                eks.create_access_entry(**entry, tags=new["tags"])
            eks.associate_access_policy(**entry, policyArn=new["policy"], accessScope={"type": "cluster"})
        return {**new, "principal": principal, "owned": owned}

    def diff(self, _id: str, _olds: dict[str, Any], _news: dict[str, Any]) -> DiffResult:
        if _olds["endpoint"] != _news["endpoint"]:
            return DiffResult(changes=True, replaces=["endpoint"])
        return super().diff(_id, _olds, _news)

    def has_changes(self, old: DeployerAccessInputs, new: DeployerAccessInputs) -> bool:
        return old["owned"] and _is_admin(old["principal"], new)

    def on_update(self, old: DeployerAccessInputs | None, new: DeployerAccessInputs) -> Outputs:
        assert old
        eks = client("eks", new["region"])
        with suppress(eks.exceptions.ResourceNotFoundException):
            eks.delete_access_entry(clusterName=new["cluster"], principalArn=old["principal"])
        return {**new, "principal": old["principal"], "owned": False}


def _is_admin(principal: str, inputs: DeployerAccessInputs) -> bool:
    if principal in inputs["members"]:
        raise ValueError(f"{principal} deploys the cluster, but only a team lists it. Add it to eks.admins too.")
    return principal in inputs["admins"]


def _caller(region: str) -> str:
    """The caller's IAM user or role. An access entry needs the role's path, which a session's ARN leaves out."""
    arn: str = client("sts", region).get_caller_identity()["Arn"]
    if ":assumed-role/" in arn:
        arn = client("iam", region).get_role(RoleName=arn.split("/")[1])["Role"]["Arn"]
    return arn


class DeployerAccess(Resource, module="gpuyard", name="DeployerAccess"):
    """The deployer's access entry. Only deleting the cluster removes it, so a teardown keeps its access to the end."""

    principal: pulumi.Output[str]

    def __init__(
        self,
        name: str,
        *,
        region: str,
        cluster: pulumi.Input[str],
        endpoint: pulumi.Input[str],
        policy: str,
        admins: Sequence[str],
        members: Sequence[str],
        tags: dict[str, Any],
        opts: pulumi.ResourceOptions,
    ) -> None:
        props = {"region": region, "cluster": cluster, "endpoint": endpoint, "policy": policy, "tags": tags}
        listed = {"admins": list(admins), "members": list(members)}
        super().__init__(DeployerAccessProvider(), name, {**props, **listed, "principal": None}, opts)
