"""A cluster that exists already. gpuyard labels its nodes, and makes nothing in any cloud."""

from dataclasses import dataclass, replace
from typing import Self

import pulumi
from pulumi_kubernetes import Provider

from gpuyard.components.addons.platform import Platform
from gpuyard.components.base import KubeAccess
from gpuyard.components.cluster.existing_stores import existing_stores
from gpuyard.components.cluster.local_volumes import LocalVolumes
from gpuyard.components.cluster.nodes import ExistingNodes
from gpuyard.spec.resolved import Cluster
from gpuyard.spec.storage import LocalSpec
from gpuyard.stacks.sites.site import ByPool, Site


@dataclass(frozen=True, kw_only=True)
class ExistingSite(Site):
    """A Kubernetes cluster that exists already, reached through a kubeconfig context."""

    @classmethod
    def build(cls, name: str, cluster: Cluster, parent: pulumi.Resource) -> Self:
        if not (existing := cluster.spec.existing):
            raise pulumi.RunError(f"The cluster {cluster.name} has no `existing` section.")
        # The provider must not adopt objects that exist: `destroy` would then delete a namespace that others made.
        provider = Provider(
            name,
            context=existing.context,
            # Without an identifier, renaming the context would replace everything in the cluster.
            cluster_identifier=cluster.name,
            opts=pulumi.ResourceOptions(parent=parent),
        )
        access = KubeAccess(context=existing.context)
        platform = Platform(cluster, name=name, access=access, stores={}, storage_class=cluster.site.storage_class)
        site = cls(provider=provider, platform=platform)
        stores = existing_stores(name, cluster, access, site.options(parent))
        for store, spec in cluster.storage.items():
            if isinstance(spec, LocalSpec):
                pools = [cluster.pools[pool] for pool in spec.pools]
                LocalVolumes(f"{name}-{store}", store, spec, pools, site.options(parent))
        marks = ExistingNodes(f"{name}-nodes", list(cluster.pools.values()), access, site.options(parent)).marks
        labelled = list(dict.fromkeys(mark for pool in marks.values() for mark in pool))
        return replace(site, platform=replace(platform, pools=marks, stores=stores), labelled=labelled)

    def replace_nodes(self, pools_after: ByPool, parent: pulumi.Resource) -> ByPool:
        """gpuyard never replaces the nodes of an existing cluster."""
        return {}
