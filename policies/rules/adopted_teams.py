"""Rules on teams that take over a namespace."""

from gpuyard.policies.registry import Problem, Problems, cluster_rule, team_rule
from gpuyard.spec.resolved import Cluster, Team


@cluster_rule("team-adoption")
def only_existing_clusters_have_namespaces(cluster: Cluster) -> Problems:
    """`adopt` is used on an existing cluster, and `admission: warn` and `network: warn` only with `adopt`."""
    for team in cluster.teams.values() if not cluster.spec.existing else ():
        if team.spec.adopt:
            message = "A cluster that gpuyard creates has no namespace to take over."
            yield Problem(f"teams.{team.name}.adopt", message, "Remove `adopt`.")


@team_rule("team-adoption")
def warnings_are_for_adopted_namespaces(team: Team) -> Problems:
    for key in ("admission", "network") if not team.spec.adopt else ():
        if getattr(team.spec, key) == "warn":
            yield Problem(
                key,
                "`warn` spares the pods of a namespace that exists already. In a new one it would only remove a guard.",
                f"Add `adopt: true` if the namespace exists, or remove `{key}`.",
            )


@team_rule("no-effect", "warning")
def adopted_namespaces_are_never_deleted(team: Team) -> Problems:
    if team.spec.adopt and team.spec.protect is not None:
        yield Problem("protect", "gpuyard never deletes a namespace that it adopted.", "Remove `protect`.")
