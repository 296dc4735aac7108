"""The operators, and what each team runs."""

from collections.abc import Sequence
from typing import Any

import pulumi

from gpuyard.components.dynamic.chart_crds import WITHOUT_UPGRADE_HOOK, ChartCrds
from gpuyard.components.kubernetes import declare
from gpuyard.components.workloads import Workload
from gpuyard.components.workloads.operators import Operators, monitors
from gpuyard.spec.resolved import Cluster
from gpuyard.spec.workloads.team_info import team_info
from gpuyard.stacks.sites.site import Site


def build_workload_operators(name: str, cluster: Cluster, site: Site, parent: pulumi.Resource) -> list[pulumi.Resource]:
    """Returns what teams' namespaces come after."""
    if not cluster.spec.operator_charts:
        return []
    running = site.options(parent, *site.running)
    stale = [key for key in cluster.spec.operator_charts if key in WITHOUT_UPGRADE_HOOK]
    crds = [ChartCrds(f"{name}-{key}", key, site.access, running) for key in stale]
    operators = Operators(f"{name}-operators", cluster, site.system_selector, running, access=site.access)
    return [*operators.ready, *crds]


def build_workloads(
    name: str,
    cluster: Cluster,
    site: Site,
    parent: pulumi.Resource,
    platform: Sequence[pulumi.Resource],
    validation: pulumi.Resource,
) -> None:
    """Workloads start after validation, which skips the nodes that are busy."""
    for key, body in monitors(cluster).items():
        declare(f"{name}-operators-{key}", body, site.options(parent, *platform))
    for team in cluster.teams.values():
        after = site.options(parent, *platform, validation)
        for called, spec in sorted(team.spec.workloads.items()):
            facts, written = team_info(cluster, team), _surroundings(cluster, spec.pool)
            resource_name = f"{name}-{team.name}.{called}"
            Workload(resource_name, spec, facts, after, called=called, from_stack_file=True, outer_settings=written)


def _surroundings(cluster: Cluster, pool: str) -> dict[str, Any]:
    """The keys outside a workload that shape its pods, as the file has them."""
    spec = cluster.spec
    keys = {"instance_type", "hardware", "sharing", "fabric", "taints"}
    return {
        "pool": cluster.pools[pool].spec.model_dump(mode="json", include=keys, exclude_unset=True),
        "queues": spec.queues.model_dump(mode="json", include={"max_grace_seconds"}, exclude_unset=True),
        "services": sorted(spec.services.model_fields_set),
    }
