"""What validation waits for on each pool, ending with the cordon of its nodes in maintenance."""

from collections.abc import Mapping, Sequence

import pulumi

from gpuyard.components.dynamic.cordon import Cordon
from gpuyard.spec.resolved import Cluster
from gpuyard.stacks.sites.site import Site


def settled_pools(
    name: str, cluster: Cluster, site: Site, operators: Mapping[str, Sequence[pulumi.Resource]], parent: pulumi.Resource
) -> dict[str, list[pulumi.Resource]]:
    """By pool: the resources after which its nodes are as the stack file declares them."""
    settled = {}
    for pool in cluster.pools.values():
        nodes = [*site.reachable, *site.running, *site.pools.get(pool.name, ())]
        opts = pulumi.ResourceOptions(parent=parent, depends_on=nodes)
        cordon = Cordon(f"{name}-{pool.name}", pool.name, pool.maintenance, site.access, opts)
        settled[pool.name] = [*nodes, *operators[pool.name], cordon]
    return settled
