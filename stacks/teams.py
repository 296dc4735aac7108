"""Kueue, each pool's share of it, and the teams."""

import pulumi

from gpuyard.components.cluster.kueue import Kueue
from gpuyard.components.cluster.queues import PoolQueue
from gpuyard.components.cluster.tenancy import Opening, Tenancy, Tenant
from gpuyard.components.workloads import operators as workload_operators
from gpuyard.components.workloads.prerequisites import workload_prerequisites
from gpuyard.spec.resolved import Cluster
from gpuyard.spec.workloads.team_info import team_info
from gpuyard.stacks.services import service_openings
from gpuyard.stacks.sites.site import Site
from gpuyard.stacks.workloads import build_workload_operators


def _openings(cluster: Cluster) -> list[Opening]:
    """What the cluster's operators and services need in teams' namespaces."""
    openings: list[Opening] = []
    openings += workload_operators.openings(cluster)
    openings += service_openings(cluster)
    return openings


def build_teams(name: str, cluster: Cluster, site: Site, parent: pulumi.Resource) -> list[pulumi.Resource]:
    """Returns the components, after which a team's job can run."""
    teams, openings = list(cluster.teams.values()), _openings(cluster)
    kueue = Kueue(f"{name}-kueue", cluster, site.system_selector, site.options(parent, *site.running))
    tenancy = Tenancy(f"{name}-tenancy", cluster, site.options(parent), openings=openings)
    pools = {
        pool.name: PoolQueue(f"{name}-queue-{pool.name}", pool, teams, site.options(parent, *kueue.ready))
        for pool in cluster.pools.values()
        if pool.on_kueue
    }
    flavors = {pool: [queue.flavor] for pool, queue in pools.items()}
    # Kueue must outlive a namespace, even one with no queue: it holds finalizers on pods, and its webhooks see them.
    after = site.options(
        parent, *kueue.ready, *tenancy.bindings, *tenancy.roles, *build_workload_operators(name, cluster, site, parent)
    )
    tenants = [
        Tenant(
            f"{name}-team-{team.name}",
            team,
            cluster,
            stores=site.stores,
            flavors=flavors,
            openings=openings,
            more=workload_prerequisites(team, team_info(cluster, team)),
            # The storage driver must outlive a namespace, to delete the volumes of its claims.
            opts=after.merge(
                pulumi.ResourceOptions(depends_on=[*site.storage_class_ready, *site.identities.get(team.name, ())])
            ),
        )
        for team in teams
    ]
    site.namespaces = {team.name: tenant.namespace for team, tenant in zip(teams, tenants, strict=True)}
    return [kueue, *pools.values(), *tenants]
