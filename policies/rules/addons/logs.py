"""Rules on stored logs."""

from gpuyard.policies.overrides import UNSET, changed_values, dropped_tolerations
from gpuyard.policies.registry import Problem, Problems, cluster_rule
from gpuyard.spec.resolved import Cluster


@cluster_rule("service-needs")
def logs_have_teams(cluster: Cluster) -> Problems:
    """Stored logs have a team whose logs they are."""
    if not cluster.teams:
        message = "Only teams' logs are kept, and this stack has no team."
        yield Problem("services.logs", message, "Declare a team, or remove `logs`.")


@cluster_rule("chart-list")
def vector_keeps_its_tolerations(cluster: Cluster) -> Problems:
    yield from dropped_tolerations(cluster, "vector.tolerations", cluster.pools.values())


@cluster_rule("chart-override")
def vector_keeps_teams_apart(cluster: Cluster) -> Problems:
    layout = "It keeps teams' logs apart, in the form that `gpuyard logs` reads."
    account = "Its ServiceAccount's name decides whether Vector may write to the bucket."
    fixed = ("transforms.lines", *(f"sinks.store.{key}" for key in ("key_prefix", "inputs", "encoding", "framing")))
    relied_on = (
        ("vector.role", "Agent", "Only an agent reads pods' logs."),
        ("vector.existingConfigMaps", [], layout),
        ("vector.fullnameOverride", UNSET, account),
        ("vector.serviceAccount.name", UNSET, account),
        *((f"vector.customConfig.{path}", UNSET, layout) for path in fixed),
    )
    yield from changed_values(cluster, relied_on)
