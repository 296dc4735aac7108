"""The right with which the agent marks the nodes of pools that have a selector. `node_policy` bounds it."""

from gpuyard.components.agent.duty import Duty
from gpuyard.components.cluster.membership import membership
from gpuyard.components.services.manifests import rule
from gpuyard.spec.resolved import Cluster


def duty(cluster: Cluster) -> Duty | None:
    settings = membership(list(cluster.pools.values()))
    return Duty(settings, cluster_rules=[rule("", "nodes", "patch")]) if settings.pools else None
