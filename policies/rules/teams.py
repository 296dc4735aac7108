"""Rules on teams: their names, members, volumes, `ingress` and `egress`."""

from gpuyard.policies.registry import Problem, Problems, cluster_rule, team_rule
from gpuyard.spec.addons.selection import reserved_namespaces
from gpuyard.spec.findings import suggest
from gpuyard.spec.resolved import Cluster, Team
from gpuyard.spec.storage import SharedSpec

# Groups that Kubernetes, EKS and gpuyard fill themselves, with nodes, pods or other teams' people.
_RESERVED_GROUPS = ("system:", "eks:", "gpuyard:")


@cluster_rule("team-name")
def name_is_free(cluster: Cluster) -> Problems:
    """A team is not named like a namespace of Kubernetes or of the platform."""
    taken = reserved_namespaces(cluster)
    for name in cluster.teams:
        if name in taken or name.startswith(("kube-", "gpuyard-")):
            yield Problem(
                f"teams.{name}",
                f"Each team gets a namespace of its name, and {name} is reserved for Kubernetes or the platform.",
                f"Choose another name, such as team-{name}.",
            )


@team_rule("team-group")
def groups_hold_no_outsiders(team: Team) -> Problems:
    """A team's groups have valid names, and none is a built-in group that holds outsiders, such as `system:nodes`."""
    fix = "Name a group of your identity provider, as it spells it."
    for group in sorted(team.spec.groups):
        is_own = group == f"system:serviceaccounts:{team.name}" or group.startswith(team.group(""))
        if not group or group != group.strip() or not group.isprintable():
            message = f"{group!r} cannot be a group: its name is empty, or has blanks or characters that do not show."
            yield Problem(f"groups.{group}" if group.strip() else "groups", message, fix)
        elif group == "*":
            yield Problem("groups.*", "Kubernetes has no wildcard for groups, so `*` would match nobody.", fix)
        elif group.startswith(_RESERVED_GROUPS) and not is_own:
            message = f"{group} would let outsiders, such as other teams' pods or people, into {team.name}."
            yield Problem(f"groups.{group}", message, fix)


@team_rule("team-login", "warning")
def somebody_can_log_in(team: Team) -> Problems:
    """Somebody other than the cluster's administrators can use the team's namespace."""
    if not team.spec.groups and not team.spec.aws_roles and not team.spec.adopt:
        yield Problem(
            "",
            f"Nobody can log in to {team.name}: only the cluster's administrators can use it.",
            "Add groups: {GROUP: scientist}, or on EKS awsRoles: {ROLE_ARN: scientist}.",
        )


@cluster_rule("team-volume")
def volumes_are_shared_stores(cluster: Cluster) -> Problems:
    """A team's `volumes` name shared stores. A StorageClass needs no entry, since every team may use it."""
    shared = [name for name, spec in cluster.storage.items() if isinstance(spec, SharedSpec)]
    for team in cluster.teams.values():
        for name in sorted(team.spec.volumes.keys() - shared):
            path = f"teams.{team.name}.volumes.{name}"
            if name in cluster.storage:
                yield Problem(
                    path,
                    f"{name} is a StorageClass ({cluster.storage[name].kind}), whose volumes are not shared.",
                    f"Remove it here: any team can create a PersistentVolumeClaim with storageClassName: {name}.",
                )
            else:
                yield Problem(
                    path,
                    f"There is no store {name!r} under `storage`.",
                    suggest(name, shared) or "Declare it under storage.",
                )


@cluster_rule("one-sided-opening", "warning")
def openings_between_teams_have_two_sides(cluster: Cluster) -> Problems:
    """A connection between two teams needs `egress` in one and `ingress` in the other."""
    for team in cluster.teams.values():
        for way, back in (("egress", "ingress"), ("ingress", "egress")):
            for index, peer in enumerate(getattr(team.spec, way)):
                other = cluster.teams.get(peer.namespace)
                if other is None or other is team:
                    continue
                if not any(each.cidr or each.namespace == team.name for each in getattr(other.spec, back)):
                    yield Problem(
                        f"teams.{team.name}.{way}.{index}",
                        f"This entry has no effect, since {other.name}'s `{back}` does not allow the connection.",
                        f"Add {{namespace: {team.name}}} to teams.{other.name}.{back}.",
                    )
