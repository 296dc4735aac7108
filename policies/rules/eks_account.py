"""Roles, keys, stores and networks that a company's account has already."""

from collections.abc import Iterator

from pydantic.alias_generators import to_camel

from gpuyard.policies.registry import Problem, Problems, cluster_rule
from gpuyard.spec.resolved import Cluster
from gpuyard.spec.sites.eks.network import region_of
from gpuyard.spec.storage import AwsStoreSpec, EbsSpec, EfsSpec, FileSystemSpec, LustreSpec, S3Spec

_MOST_POLICIES = 10
_ONLY_FOR_A_NEW_STORE = ("backup", "lifecycle", "retain", "size", "throughput", "s3", "export")


def _roles(cluster: Cluster) -> Iterator[tuple[str, str]]:
    if eks := cluster.spec.eks:
        yield from ((f"eks.iam.roles.{purpose}", arn) for purpose, arn in sorted(eks.iam.roles.items()))
        for team in cluster.teams.values():
            if team.spec.pod_role:
                yield f"teams.{team.name}.podRole", team.spec.pod_role


@cluster_rule("iam")
def roles_can_serve(cluster: Cluster) -> Problems:
    """Roles and policies are of one account, a node's role serves nothing else, and no path is one of AWS's."""
    if not (eks := cluster.spec.eks):
        return
    if eks.iam.path.startswith(("/aws-service-role/", "/aws-reserved/")):
        yield Problem("eks.iam.path", f"{eks.iam.path} is AWS's own.", "Use a path such as /platform/.")
    policies = [("eks.iam.permissionsBoundary", eks.iam.permissions_boundary or "")]
    policies += [
        (f"teams.{name}.awsPolicies", arn) for name, team in cluster.teams.items() for arn in team.spec.aws_policies
    ]
    owned = [
        (path, arn, arn.split(":")[4])
        for path, arn in (*_roles(cluster), *policies)
        if arn and ":aws:policy/" not in arn
    ]
    for path, arn, account in owned:
        if account != owned[0][2]:
            message = f"{arn} is of another account than {owned[0][0]}. Both must be of the cluster's."
            yield Problem(path, message, "Correct the account's number.")
    logins = {*eks.admins, *eks.viewers, *(arn for team in cluster.teams.values() for arn in team.spec.aws_roles)}
    for purpose in ("nodes", "karpenterNodes"):
        arn = eks.iam.roles.get(purpose, "")
        if arn and (arn in logins or (purpose == "karpenterNodes" and arn == eks.iam.roles.get("nodes"))):
            message = f"EKS gives a role one access entry, and {arn} would need two."
            yield Problem(f"eks.iam.roles.{purpose}", message, "Give these nodes a role of their own.")


@cluster_rule("pod-role")
def pod_roles_are_possible(cluster: Cluster) -> Problems:
    """On EKS, a team's pods get a role that exists, or a new one with at most 10 policies."""
    for name, team in cluster.teams.items():
        path = f"teams.{name}.{'awsPolicies' if team.spec.aws_policies else 'podRole'}"
        if cluster.spec.existing and (team.spec.aws_policies or team.spec.pod_role):
            yield Problem(path, "gpuyard gives pods IAM roles only on EKS.", "Remove it.")
        elif team.spec.aws_policies and team.spec.pod_role:
            yield Problem(path, "gpuyard attaches nothing to a role that exists.", "Attach them to podRole yourself.")
        elif len(set(team.spec.aws_policies)) > _MOST_POLICIES:
            yield Problem(path, f"By default a role takes {_MOST_POLICIES} policies.", "Merge some, or use `podRole`.")


@cluster_rule("pod-role-reach", "warning")
def pod_roles_are_usable_and_narrow(cluster: Cluster) -> Problems:
    """A team whose pods have AWS rights can reach AWS, and those rights are not an administrator's."""
    for name, team in cluster.teams.items() if cluster.spec.eks else ():
        if (team.spec.aws_policies or team.spec.pod_role) and not any(peer.cidr for peer in team.spec.egress):
            message = "The team's pods get AWS credentials, but its network policy lets them reach no AWS API."
            yield Problem(f"teams.{name}.egress", message, "Open port 443 to the VPC's endpoints, or to 0.0.0.0/0.")
        for arn in team.spec.aws_policies:
            if arn.endswith((":aws:policy/AdministratorAccess", ":aws:policy/PowerUserAccess", "FullAccess")):
                message = f"With {arn.rpartition('/')[2]}, any pod of the team reaches what belongs to other teams."
                yield Problem(f"teams.{name}.awsPolicies", message, "Name a policy for just the team's resources.")


@cluster_rule("no-effect", "warning")
def existing_roles_are_needed(cluster: Cluster) -> Problems:
    pools, kinds = cluster.pools.values(), {type(store) for store in cluster.storage.values()}
    karpenter = any(pool.karpenter for pool in pools)
    needed = {"autoscaler": any(pool.autoscaled for pool in pools), "efs": EfsSpec in kinds, "s3": S3Spec in kinds}
    needed |= {"karpenter": karpenter, "karpenterNodes": karpenter}
    for purpose in sorted(cluster.spec.eks.iam.roles) if cluster.spec.eks else ():
        if not needed.get(purpose, True):
            yield Problem(f"eks.iam.roles.{purpose}", "Nothing in this cluster uses this role.", "Remove it.")


@cluster_rule("kms-key")
def keys_are_near(cluster: Cluster) -> Problems:
    """A KMS key is in the cluster's region."""
    if not (eks := cluster.spec.eks) or not eks.zones:
        return
    stores = {name: spec for name, spec in cluster.storage.items() if isinstance(spec, AwsStoreSpec | EbsSpec)}
    keys = {"eks.kmsKey": eks.kms_key} | {f"storage.{name}.kmsKey": spec.kms_key for name, spec in stores.items()}
    region = region_of(eks.zones[0])
    for path, arn in keys.items():
        if arn and arn.split(":")[3] != region:
            yield Problem(path, f"The key is in {arn.split(':')[3]}.", f"Use a key, or a replica, in {region}.")


@cluster_rule("private-network", "warning")
def private_cluster_is_reachable(cluster: Cluster) -> Problems:
    """A private endpoint or a proxy is in a network that Pulumi, the nodes and the controllers can reach."""
    if not (eks := cluster.spec.eks):
        return
    fix = "Use `vpc`, with one that is connected to your network. Or connect the new VPC first, and then add this."
    if eks.private_endpoint and not eks.vpc:
        yield Problem("eks.privateEndpoint", "Nothing routes into a new VPC, so a first `up` cannot finish.", fix)
    if eks.proxy and not eks.vpc:
        yield Problem("eks.proxy", "A new VPC has no route to a proxy in your network, so no node would join.", fix)
    elif eks.proxy and not eks.vpc_endpoints:
        message = "Only nodes use the proxy. The pod identity agent, the CNI and the drivers call AWS directly."
        yield Problem("eks.proxy", message, "Set `vpcEndpoints: true`, unless the VPC has endpoints or a NAT gateway.")


@cluster_rule("oidc-groups", "warning")
def groups_carry_the_prefix(cluster: Cluster) -> Problems:
    """With `groupsPrefix`, teams' groups begin with it."""
    prefix = eks.oidc.groups_prefix if (eks := cluster.spec.eks) and eks.oidc else ""
    for name, team in cluster.teams.items():
        for group in sorted(team.spec.groups):
            if not group.startswith(prefix):
                message = f"Every group of a token will begin with {prefix}, so nobody is in {group}."
                yield Problem(f"teams.{name}.groups", message, f"Write {prefix}{group}.")


@cluster_rule("oidc")
def prefix_is_free(cluster: Cluster) -> Problems:
    """`groupsPrefix` is not Kubernetes' own."""
    if (eks := cluster.spec.eks) and eks.oidc and eks.oidc.groups_prefix.startswith("system:"):
        yield Problem("eks.oidc.groupsPrefix", "EKS refuses the prefix system:.", "Use one such as oidc:.")


@cluster_rule("own-store")
def existing_stores_are_usable(cluster: Cluster) -> Problems:
    """A store that exists is named once, is within the nodes' reach, and has no key that would create or alter it."""
    if not (eks := cluster.spec.eks):
        return
    seen: dict[tuple[str, str], str] = {}
    for name, spec in cluster.storage.items():
        if isinstance(spec, AwsStoreSpec):
            for key, message, fix in _existing(spec, bool(eks.vpc)) if spec.existing_id else _new(spec):
                yield Problem(f"storage.{name}.{key}", message, fix)
        if isinstance(spec, FileSystemSpec):
            # Two stores may show two folders of one file system, but only one can make its rules or mount targets.
            targets = spec.id if isinstance(spec, EfsSpec) and spec.mount_targets else None
            for key, shared in (("securityGroup", spec.security_group), ("mountTargets", targets)):
                if shared and (first := seen.setdefault((spec.kind, shared), name)) != name:
                    yield Problem(
                        f"storage.{name}.{key}", f"{first} opens {shared} to the nodes already.", "Remove it."
                    )


def _new(spec: AwsStoreSpec) -> Problems:
    for key in ("security_group", "mount_targets"):
        if getattr(spec, key, None):
            yield Problem(
                to_camel(key),
                f"`{to_camel(key)}` is only for a file system that exists.",
                "Add its `id`, or remove the key.",
            )


def _existing(spec: AwsStoreSpec, own_vpc: bool) -> Problems:
    for key in (*_ONLY_FOR_A_NEW_STORE, *(() if isinstance(spec, S3Spec) else ("kms_key",))):
        if key in spec.model_fields_set:
            yield Problem(to_camel(key), f"gpuyard never changes or deletes {spec.existing_id}.", "Remove this key.")
    if isinstance(spec, EfsSpec) and spec.mount_targets:
        if spec.security_group:
            message = "New mount targets get a group of their own."
            yield Problem(
                "securityGroup", message, "Keep `securityGroup` if it has mount targets, else `mountTargets`."
            )
    elif isinstance(spec, FileSystemSpec) and not own_vpc:
        alone = " If it has no mount targets, add `mountTargets: true`." if isinstance(spec, EfsSpec) else ""
        yield Problem("id", f"Nodes in a new VPC cannot reach {spec.id}.", f"Give its VPC as eks.vpc.{alone}")


@cluster_rule("retain")
def retained_lustre_has_a_lasting_vpc(cluster: Cluster) -> Problems:
    """A Lustre file system is retained only in your own VPC: it can never leave its subnet."""
    for name, spec in cluster.storage.items():
        if (
            isinstance(spec, LustreSpec)
            and spec.retain
            and not spec.id
            and cluster.spec.eks
            and not cluster.spec.eks.vpc
        ):
            message = (
                "The file system would keep the cluster's VPC from being deleted, and no new cluster could reach it."
            )
            yield Problem(
                f"storage.{name}.retain", message, "Use eks.vpc, or keep the data in S3 with `s3` and `export`."
            )
