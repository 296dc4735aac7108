"""Rules on priorities, the start timeout, and overrides of Kueue's chart."""

from gpuyard.policies.registry import Problem, Problems, cluster_rule
from gpuyard.spec.findings import suggest
from gpuyard.spec.queues import RESERVED_PREFIXES
from gpuyard.spec.resolved import Cluster

_WITHOUT_PRIORITY = 0


@cluster_rule("priority")
def priority_names_are_free(cluster: Cluster) -> Problems:
    """No priority's name starts with `system-` or `gpuyard-`, and `engineersOnly` names priorities that exist."""
    for name in sorted(cluster.spec.queues.priorities):
        for prefix in filter(name.startswith, RESERVED_PREFIXES):
            message = (
                f"Names that start with {prefix} are reserved for the priorities of Kubernetes and of the platform."
            )
            yield Problem(f"queues.priorities.{name}", message, f"Call it {name.removeprefix(prefix)}.")
    known = cluster.spec.queues.all_priorities
    for name in cluster.spec.queues.engineers_only or ():
        if name not in known:
            yield Problem("queues.engineersOnly", f"The cluster has no priority {name}.", suggest(name, known))


@cluster_rule("priority-tie", "warning")
def priorities_differ(cluster: Cluster) -> Problems:
    """No two priorities have the same value, and none has 0, the value of a job without a priority."""
    queues = cluster.spec.queues
    for name, value in sorted(queues.priorities.items()):
        same = [other for other, theirs in queues.all_priorities.items() if theirs == value and other != name]
        if same or value == _WITHOUT_PRIORITY:
            other = same[0] if same else "a job that names no priority"
            message = f"{name} has the value {value}, like {other}, so neither goes before or preempts the other."
            yield Problem(f"queues.priorities.{name}", message, "Give it a value of its own.")


@cluster_rule("short-start-timeout", "warning")
def nodes_have_time_to_start(cluster: Cluster) -> Problems:
    """With a GPU pool that grows, a job has at least 10 minutes for a node to boot and its image to be pulled."""
    minutes = cluster.spec.queues.start_timeout_minutes
    if minutes < 10 and (growing := [pool.name for pool in cluster.gpu_pools if not pool.fixed_size]):
        yield Problem(
            "queues.startTimeoutMinutes",
            f"A job of the pool {growing[0]} may have to wait for a new node and a large image. "
            f"If that takes more than {minutes} min, it is sent back to its queue, and may never start.",
            "Allow at least 10 minutes.",
        )


@cluster_rule("chart-override")
def kueue_keeps_its_configuration(cluster: Cluster) -> Problems:
    """An override replaces neither Kueue's configuration nor its objects' names."""
    values = cluster.spec.overrides("kueue")
    if values.get("managerConfig", {}) != {}:
        yield Problem(
            "charts.kueue.values.managerConfig",
            "Kueue's configuration is one string, so this would replace all of gpuyard's: its webhooks would cover "
            "every namespace, and a job that requests ephemeral storage would wait for ever.",
            "Remove the override. Kueue's settings are under `queues`.",
        )
    for key in ("nameOverride", "fullnameOverride"):
        if values.get(key):
            message = "gpuyard finds Kueue's pods, metrics and roles by their names."
            yield Problem(f"charts.kueue.values.{key}", message, "Remove the override.")
