"""Volcano, for the pools that it schedules: its scheduler's settings, and teams' quotas as its Queues."""

from typing import Any

import pulumi
import yaml

from gpuyard.components.addons.operator import Operator
from gpuyard.components.admission import Check, declare_policy, literal, policy, resources
from gpuyard.components.cluster.kueue import TEAM_NAMESPACES
from gpuyard.components.kubernetes import Manifest, declare, manifest
from gpuyard.spec.addons.chart import Chart
from gpuyard.spec.addons.core.volcano import queue_name, volcano_pools
from gpuyard.spec.names import QUEUE_LABEL
from gpuyard.spec.resolved import Cluster, Pool, Team
from gpuyard.spec.resolved.quota import in_proportion, most_usable, quantity


class Volcano(Operator):
    """Volcano's chart, a Queue for each team in each of its pools, and the admission policy that guards them."""

    def values(self, chart: Chart) -> dict[str, Any]:
        # The chart's own priority is `system-cluster-critical`, so it needs none of ours.
        selector = dict(self.platform.system_selector)
        return {"custom": {"scheduler_config_override": scheduler_settings(), "default_ns": selector}}

    def build(self, *charts: pulumi.Resource) -> list[pulumi.Resource]:
        name = self.group.component_name
        queues = [
            declare(f"{name}.{team.name}.{pool.name}", queue(team, pool), self.group.child(*charts))
            for pool in volcano_pools(self.cluster)
            for team in self.cluster.teams.values()
            if pool.name in team.pools
        ]
        return [
            declare_policy(f"{name}-volcano", scheduler_policy(self.cluster), self.group, teams_of=self.cluster.spec),
            *queues,
        ]


def queue(team: Team, pool: Pool) -> Manifest:
    """A team's Queue in a pool. What it uses beyond `deserved` is taken back when another queue needs its share."""
    quota = team.quota[pool.name]
    # Only the quota's own resources are listed, since room in any one of them lets a queue evict others.
    deserved = {name: count for name, count in in_proportion(pool, quota).items() if name in quota}
    amounts = {"deserved": deserved, "capability": most_usable(team, pool)}
    spec = {key: {name: quantity(name, count) for name, count in each.items()} for key, each in amounts.items()}
    name = queue_name(team.name, pool.name)
    return manifest("scheduling.volcano.sh/v1beta1", "Queue", name, spec={"reclaimable": True, **spec})


def scheduler_settings() -> str:
    """The scheduler's configuration. The chart's default divides the whole cluster by weight, and never reclaims."""
    # With the gang plugin's defaults, a job at its minimum size is never reclaimed. A reclaimed job restarts whole.
    first = [{"name": "priority"}, {"name": "gang", "enablePreemptable": False, "enableReclaimable": False}]
    # The first tier of plugins that picks pods to evict decides, and `conformance` alone would pick jobs that borrow
    # nothing.
    second = [{"name": name} for name in ("conformance", "predicates", "capacity", "nodeorder", "binpack")]
    tiers = [{"plugins": first}, {"plugins": second}]
    return yaml.safe_dump({"actions": "enqueue, allocate, backfill, reclaim", "tiers": tiers})


def scheduler_policy(cluster: Cluster) -> tuple[Manifest, Manifest]:
    """The admission policy that refuses a job sent to the wrong one of Kueue and Volcano, with its binding."""
    pools = [pool.name for pool in volcano_pools(cluster)]
    checks = [
        Check(
            f"""request.kind.group != 'batch.volcano.sh' ||
            {literal(pools)}.exists(pool, dyn(object).?spec.?queue.orValue('') == request.namespace + '.' + pool)""",
            f"Set spec.queue to «request.namespace».POOL. Volcano's pools: {', '.join(pools)}.",
        ),
        Check(
            f"!(object.metadata.?labels[?{literal(QUEUE_LABEL)}].orValue('') in {literal(pools)})",
            "Volcano schedules this pool, and Kueue has no queue for it. Submit a Volcano Job, as `gpuyard job` does.",
        ),
    ]
    kinds = {"batch.volcano.sh": ["jobs"], "batch": ["jobs"], "apps": ["deployments", "statefulsets"], "": ["pods"]}
    rules = [resources(group, names, ["CREATE"], "*") for group, names in kinds.items()]
    return policy("gpuyard-volcano", rules, checks, namespaces=TEAM_NAMESPACES)
