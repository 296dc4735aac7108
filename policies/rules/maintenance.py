"""Rules on nodes in maintenance."""

from gpuyard.policies.registry import Problem, Problems, cluster_rule, pool_rule
from gpuyard.spec.findings import suggest
from gpuyard.spec.resolved import Cluster, Pool


@pool_rule("maintenance-node")
def nodes_are_the_pools_own(pool: Pool) -> Problems:
    """`maintenance` names nodes of its own pool, and no more than the pool has."""
    if names := pool.spec.nodes.names:
        for node in pool.maintenance:
            if node not in names:
                yield Problem("maintenance", f"{node} is not one of this pool's nodes.", suggest(node, names))
    elif len(pool.maintenance) > pool.max_nodes:
        message = f"{len(pool.maintenance)} nodes are listed, and the pool has at most {pool.max_nodes}."
        yield Problem("maintenance", message, "Remove the nodes that have been replaced.")


@cluster_rule("maintenance", "warning")
def maintenance_is_not_forgotten(cluster: Cluster) -> Problems:
    """No node is in maintenance. The warning lists those that are, and what they take off each team's quota."""
    for pool in cluster.pools.values():
        if pool.maintenance:
            cuts = [
                f"{team.name} has {count} {resource} in place of {team.quota[pool.name][resource]}"
                for team in cluster.teams.values()
                for resource, count in team.reduced.get(pool.name, {}).items()
            ]
            effect = f"Meanwhile {', and '.join(cuts)}." if cuts else "No team's quota is lowered."
            message = f"These nodes are cordoned and not validated: {', '.join(pool.maintenance)}. {effect}"
            yield Problem(f"pools.{pool.name}.maintenance", message, "Remove a node once it is repaired or replaced.")
