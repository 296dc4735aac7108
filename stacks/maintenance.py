"""The cordon of each pool's nodes in maintenance, and all else that the pool's validation waits for."""

from collections.abc import Mapping

import pulumi

from gpuyard.components.addons.platform import Installed
from gpuyard.components.addons.stages import ready
from gpuyard.components.dynamic.cordon import Cordon
from gpuyard.stacks.sites.site import ByPool, Site


def configure_pools(site: Site, addons: Mapping[str, Installed], parent: pulumi.Resource) -> ByPool:
    """Declares the cordons, and returns the resources after which each pool's nodes are as the stack file says."""
    platform, configured = site.platform, {}
    for pool in platform.cluster.pools.values():
        nodes = [*site.reachable, *site.running, *platform.pools.get(pool.name, ())]
        opts = pulumi.ResourceOptions(parent=parent, depends_on=nodes)
        cordon = Cordon(f"{platform.name}-{pool.name}", pool.name, pool.maintenance, platform.access, opts)
        devices = ready(addons[addon.key] for addon in platform.cluster.addons_serving(pool))
        configured[pool.name] = [*nodes, *devices, cordon]
    return configured
