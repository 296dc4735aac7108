"""The site on a cluster that somebody else made. Nothing here touches AWS."""

import pulumi
from pulumi_kubernetes import Provider

from gpuyard.components.base import KubeAccess
from gpuyard.components.cluster.local_volumes import LocalVolumes
from gpuyard.components.cluster.nodes import ExistingNodes
from gpuyard.components.cluster.volumes import NfsStore
from gpuyard.spec.resolved import Cluster
from gpuyard.spec.sites.existing.settings import ExistingSpec
from gpuyard.spec.storage import LocalSpec, NfsSpec
from gpuyard.stacks.sites.site import Site


def build_existing(name: str, cluster: Cluster, existing: ExistingSpec, parent: pulumi.Resource) -> Site:
    # It is not told to adopt objects that exist: `destroy` would then delete a namespace that others made.
    provider = Provider(
        name,
        context=existing.context,
        # Without it, renaming the context would replace everything in the cluster.
        cluster_identifier=cluster.name,
        opts=pulumi.ResourceOptions(parent=parent),
    )
    site = Site(provider, KubeAccess(context=existing.context), storage_class=existing.storage_class)
    site.pools = ExistingNodes(f"{name}-nodes", list(cluster.pools.values()), site.access, site.options(parent)).marks
    for store, spec in cluster.storage.items():
        if isinstance(spec, NfsSpec):
            site.stores[store] = NfsStore(spec)
        elif isinstance(spec, LocalSpec):
            pools = [cluster.pools[pool] for pool in spec.pools]
            LocalVolumes(f"{name}-{store}", store, spec, pools, site.options(parent))
    return site
