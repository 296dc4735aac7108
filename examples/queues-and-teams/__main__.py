"""Sets up only Kueue and the teams. It installs no driver, GPU Operator or monitoring, and validates nothing."""

import pulumi
import pulumi_kubernetes as kubernetes

from gpuyard.components import KubeAccess, cluster_from_config
from gpuyard.components.cluster import ExistingNodes, Kueue, PoolQueue, Tenancy, Tenant

cluster = cluster_from_config()
context = cluster.spec.existing.context
provider = kubernetes.Provider("cluster", context=context, cluster_identifier=cluster.name)


def after(*resources):
    return pulumi.ResourceOptions(providers=[provider], depends_on=list(resources))


# Label and taint the nodes: a queue selects them by the pool's label, and the taint keeps unqueued pods off them.
ExistingNodes("nodes", list(cluster.pools.values()), KubeAccess(context=context), after())
kueue = Kueue("kueue", cluster, opts=after())
tenancy = Tenancy("tenancy", cluster, after())
flavors = {
    name: [PoolQueue(name, pool, cluster.teams.values(), after(kueue)).flavor] for name, pool in cluster.pools.items()
}
for name, team in cluster.teams.items():
    Tenant(name, team, cluster, flavors=flavors, opts=after(kueue, tenancy))
