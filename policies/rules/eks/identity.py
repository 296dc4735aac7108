"""Rules on who logs in to an EKS cluster, and on the IAM roles of its nodes and pods."""

from collections.abc import Iterator

from gpuyard.policies.registry import Problem, Problems, cluster_rule
from gpuyard.spec.resolved import Cluster
from gpuyard.spec.sites.eks import network
from gpuyard.spec.sites.eks.access import PRINCIPAL
from gpuyard.spec.sites.features import Feature
from gpuyard.spec.storage import EfsSpec, S3Spec

_MOST_POLICIES = 10


@cluster_rule("principal")
def principals_can_have_entries(cluster: Cluster) -> Problems:
    """Admins and teams' AWS roles are IAM roles or users that EKS accepts, in the cluster's partition."""
    if not (eks := cluster.spec.eks):
        return
    listed = [("eks.admins", arn) for arn in eks.admins] + [("eks.viewers", arn) for arn in eks.viewers]
    listed += [(f"teams.{team.name}.awsRoles", arn) for team in cluster.teams.values() for arn in team.spec.aws_roles]
    partition = network.partition_of(eks.zones[0]) if eks.zones else "aws"
    for path, arn in listed:
        if ":assumed-role/" in arn:
            fix = "Give the role itself: `aws iam get-role --role-name NAME` shows its ARN."
            yield Problem(path, f"{arn} is one session of a role, not the role.", fix)
        elif not (match := PRINCIPAL.fullmatch(arn)) or "/aws-service-role/" in arn:
            fix = "Write it like arn:aws:iam::123456789012:role/NAME."
            yield Problem(path, f"{arn!r} is not an IAM role or user that can log in.", fix)
        elif match["partition"] != partition:
            yield Problem(
                path,
                f"{arn} is in another partition than the cluster.",
                f"Use an ARN that starts with arn:{partition}:.",
            )


def _roles(cluster: Cluster) -> Iterator[tuple[str, str]]:
    if eks := cluster.spec.eks:
        yield from ((f"eks.iam.roles.{purpose}", arn) for purpose, arn in sorted(eks.iam.roles.items()))
        for team in cluster.teams.values():
            if team.spec.pod_role:
                yield f"teams.{team.name}.podRole", team.spec.pod_role


@cluster_rule("iam")
def roles_are_usable(cluster: Cluster) -> Problems:
    """IAM roles and policies are in one account, a node's role has no other access entry, and no path is reserved."""
    if not (eks := cluster.spec.eks):
        return
    if eks.iam.path.startswith(("/aws-service-role/", "/aws-reserved/")):
        yield Problem(
            "eks.iam.path",
            f"The path {eks.iam.path} is reserved for AWS's own roles.",
            "Use a path such as /platform/.",
        )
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
            message = f"{arn} is in another account than {owned[0][0]}. Both must be in the cluster's account."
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
    for name, team in cluster.teams.items() if Feature.POD_ROLES in cluster.site.supported else ():
        path = f"teams.{name}.{'awsPolicies' if team.spec.aws_policies else 'podRole'}"
        if team.spec.aws_policies and team.spec.pod_role:
            yield Problem(
                path, "gpuyard attaches no policies to a role that exists.", "Attach them to podRole yourself."
            )
        elif len(set(team.spec.aws_policies)) > _MOST_POLICIES:
            yield Problem(
                path,
                f"By default an IAM role takes at most {_MOST_POLICIES} policies.",
                "Merge some, or use `podRole`.",
            )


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


@cluster_rule("oidc-groups", "warning")
def groups_carry_the_prefix(cluster: Cluster) -> Problems:
    """If `eks.oidc.groupsPrefix` is set, every group of a team begins with it."""
    prefix = eks.oidc.groups_prefix if (eks := cluster.spec.eks) and eks.oidc else ""
    for name, team in cluster.teams.items():
        for group in sorted(team.spec.groups):
            if not group.startswith(prefix):
                message = f"Every group of a token will begin with {prefix}, so nobody is in {group}."
                yield Problem(f"teams.{name}.groups", message, f"Write {prefix}{group}.")


@cluster_rule("oidc")
def prefix_is_free(cluster: Cluster) -> Problems:
    """`eks.oidc.groupsPrefix` does not begin with `system:`, which Kubernetes reserves."""
    if (eks := cluster.spec.eks) and eks.oidc and eks.oidc.groups_prefix.startswith("system:"):
        yield Problem("eks.oidc.groupsPrefix", "EKS refuses the prefix system:.", "Use one such as oidc:.")


@cluster_rule("team-login", "warning")
def groups_come_from_somewhere(cluster: Cluster) -> Problems:
    for team in cluster.teams.values() if cluster.spec.eks and not cluster.spec.eks.oidc else ():
        if team.spec.groups and not team.spec.aws_roles:
            yield Problem(
                f"teams.{team.name}.groups",
                f"Nobody can log in to {team.name} yet: on EKS, people get their groups from an OIDC provider.",
                "Add eks.oidc, or awsRoles: {ROLE_ARN: scientist}.",
            )
