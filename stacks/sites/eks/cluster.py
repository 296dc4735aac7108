"""A cluster on EKS, up to where it is like any other."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace

import pulumi
import pulumi_kubernetes as kubernetes

from gpuyard.components.aws import iam
from gpuyard.components.aws.access import ClusterAccess, OidcLogin
from gpuyard.components.aws.addons import NodeAddons, ServiceAddons
from gpuyard.components.aws.autoscaler import ClusterAutoscaler
from gpuyard.components.aws.control_plane import ControlPlane
from gpuyard.components.aws.efa import EfaPlugin
from gpuyard.components.aws.endpoints import VpcEndpoints
from gpuyard.components.aws.karpenter import Karpenter, KarpenterPool
from gpuyard.components.aws.managed_pool import ManagedPool
from gpuyard.components.aws.network import Network
from gpuyard.components.aws.rollouts import Rollouts
from gpuyard.components.aws.target import Account, EksTarget
from gpuyard.components.base import KubeAccess
from gpuyard.components.dynamic.aws_sweep import InterfaceSweep
from gpuyard.spec.names import CLUSTER_TAG
from gpuyard.spec.resolved import Cluster, Pool
from gpuyard.spec.sites.eks import egress as eks_egress
from gpuyard.spec.sites.eks import nodes as eks_nodes
from gpuyard.spec.sites.eks.access import principals
from gpuyard.spec.sites.eks.network import region_of
from gpuyard.spec.sites.eks.settings import EksSpec
from gpuyard.stacks.sites.eks.storage import add_storage
from gpuyard.stacks.sites.site import Site


def build_eks(name: str, cluster: Cluster, parent: pulumi.Resource) -> Site:
    eks = cluster.spec.eks
    if eks is None:
        raise pulumi.RunError(f"The cluster {cluster.name} has no `eks` section.")
    _require_one_identity()

    def after(*resources: pulumi.Resource) -> pulumi.ResourceOptions:
        return pulumi.ResourceOptions(parent=parent, depends_on=list(resources))

    account = Account(region_of(eks.zones[0]), {**cluster.spec.tags, CLUSTER_TAG: cluster.name}, eks.iam)
    vpc_id, subnets, egress, s3_ranges = _network(name, eks, account, after())
    control_plane = ControlPlane(
        name, cluster.name, eks, vpc_id, subnets, tags=cluster.spec.tags, protect=cluster.spec.protect, opts=after()
    )
    target = replace(control_plane.target, gpu_isolation=cluster.spec.security.gpu_isolation)
    access = ClusterAccess(
        f"{name}-access", principals(eks.admins, cluster.teams.values(), eks.viewers), target, after()
    )

    # In somebody else's VPC, only the cluster's own security group is ours to free.
    scope = {"group-id": target.security_group_id} if eks.vpc else {"vpc-id": vpc_id}
    sweep = InterfaceSweep(name, account.region, target.name, scope, after())
    node_role = iam.node_role(f"{name}-nodes", account, after())
    joinable = [NodeAddons(name, target, after()), sweep, *egress, *node_role.ready]
    if eks.vpc_endpoints:
        wanted = eks_egress.endpoint_services(cluster.pools.values())
        joinable.append(VpcEndpoints(f"{name}-endpoints", wanted, eks_egress.vpc_ranges(eks), target, after()))

    def managed(pool: Pool) -> ManagedPool:
        stem = f"{name}-{pool.name}"
        return ManagedPool(stem, pool, target, node_role_arn=node_role.arn, rolls=False, opts=after(*joinable))

    system = managed(eks_nodes.system_pool(eks))
    pools = {pool.name: managed(pool) for pool in cluster.pools.values() if not pool.karpenter}
    services = ServiceAddons(name, target, after(*system.ready))
    provider = kubernetes.Provider(
        name,
        kubeconfig=control_plane.kubeconfig,
        # Unlike its ARN, a cluster's endpoint is not shared by a successor of the same name.
        cluster_identifier=control_plane.connection.endpoint,
        enable_config_map_mutable=True,
        upsert_existing_objects=True,
        opts=after(*access.admins),
    )
    site = Site(
        provider,
        KubeAccess(kubeconfig=control_plane.kubeconfig),
        eks=target,
        s3_ranges=s3_ranges,
        reachable=access.admins,
        running=[*access.admins, services.dns],
        pools={pool: [nodes] for pool, nodes in pools.items()},
        system_selector=dict(target.system_selector),
        outputs={"kubeconfig": control_plane.kubeconfig, "vpcId": vpc_id},
    )
    _add_node_controllers(name, cluster, target, site, parent)
    addons = [services, *add_storage(name, cluster, target, site, parent)]
    if eks.oidc:
        OidcLogin(f"{name}-oidc", eks.oidc, target, after(*addons, *pools.values()))

    def roll_pools(settled: Mapping[str, Sequence[pulumi.Resource]]) -> dict[str, pulumi.Resource]:
        return Rollouts(
            f"{name}-rollouts", cluster, system, pools, site.access, pools_after=settled, opts=after(*addons)
        ).done

    site.roll_pools = roll_pools
    return site


def _require_one_identity() -> None:
    """`aws eks get-token` and the dynamic providers take their credentials from the environment alone."""
    config = pulumi.Config("aws")
    for key in ("assumeRole", "assumeRoles", "assumeRoleWithWebIdentity"):
        if config.get(key):
            raise pulumi.RunError(
                f"With aws:{key}, the cluster would be made as one role and reached as another. "
                "Remove it, and assume the role in the environment, such as through a profile with role_arn."
            )
    profile = config.get("profile")
    if profile and profile != os.environ.get("AWS_PROFILE"):
        raise pulumi.RunError(
            f"aws:profile is {profile}, but the cluster is reached with the environment's credentials. "
            f"Remove aws:profile, and set AWS_PROFILE={profile}."
        )


def _network(
    name: str, eks: EksSpec, account: Account, opts: pulumi.ResourceOptions
) -> tuple[
    pulumi.Input[str], Mapping[str, pulumi.Input[str]], Sequence[pulumi.Resource], pulumi.Input[Sequence[str]] | None
]:
    if eks.vpc:
        return eks.vpc.id, eks.vpc.subnets, (), None
    network = Network(name, eks.cidr, eks.zones, account, opts)
    return network.vpc_id, network.subnets, network.egress, network.s3_ranges


def _add_node_controllers(name: str, cluster: Cluster, target: EksTarget, site: Site, parent: pulumi.Resource) -> None:
    pools, running = cluster.pools.values(), site.options(parent, *site.running)
    if any(map(eks_nodes.autoscaled, pools)):
        ClusterAutoscaler(f"{name}-autoscaler", target, cluster.spec, running)
    if on_karpenter := [pool for pool in pools if pool.karpenter]:
        karpenter = Karpenter(f"{name}-karpenter", target, cluster.spec, cni_on_nodes=False, opts=running)
        for pool in on_karpenter:
            opts = site.options(parent, karpenter)
            site.pools[pool.name] = [KarpenterPool(f"{name}-{pool.name}", pool, target, karpenter.node_role_name, opts)]
    if on_efa := [pool for pool in pools if pool.fabric]:
        plugin = EfaPlugin(f"{name}-efa", on_efa, cluster.spec, running)
        for pool in on_efa:
            site.pools[pool.name].append(plugin)
