"""A cluster on EKS, up to where it is like any other."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import pulumi
import pulumi_kubernetes as kubernetes

from gpuyard.components.addons.platform import Platform, component_of
from gpuyard.components.addons.stages import install_stage, ready
from gpuyard.components.aws import iam
from gpuyard.components.aws.access import ClusterAccess, OidcLogin
from gpuyard.components.aws.cloud import AwsCloud
from gpuyard.components.aws.control_plane import ControlPlane
from gpuyard.components.aws.eks_addons import NodeAddons, ServiceAddons
from gpuyard.components.aws.endpoints import VpcEndpoints
from gpuyard.components.aws.karpenter import Karpenter, KarpenterPool
from gpuyard.components.aws.managed_pool import ManagedPool
from gpuyard.components.aws.network import Network
from gpuyard.components.aws.rollouts import Rollouts
from gpuyard.components.aws.storage.ebs import EbsStorage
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
from gpuyard.spec.storage import DEFAULT_CLASS
from gpuyard.stacks.sites.eks.storage import build_storage
from gpuyard.stacks.sites.site import ByPool, Site


@dataclass(frozen=True, kw_only=True)
class EksSite(Site):
    system: ManagedPool
    node_groups: Mapping[str, ManagedPool]
    """The managed node group of each pool that Karpenter does not launch, by the pool's name."""
    before_rollouts: Sequence[pulumi.Resource]
    """The EKS add-ons and CSI drivers, which are updated before any node is replaced."""

    @classmethod
    def build(cls, name: str, cluster: Cluster, parent: pulumi.Resource) -> Self:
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
        platform = Platform(
            cluster,
            cloud=AwsCloud(target, s3_ranges),
            name=name,
            access=KubeAccess(kubeconfig=control_plane.kubeconfig),
            system_selector=dict(target.system_selector),
        )
        site = cls(
            provider=provider,
            platform=platform,
            reachable=access.admins,
            running=[*access.admins, services.dns],
            system=system,
            node_groups=pools,
            before_rollouts=[services],
            outputs={"kubeconfig": control_plane.kubeconfig, "vpcId": vpc_id},
        )
        site = site._with_addons(target, parent)
        if eks.oidc:
            OidcLogin(f"{name}-oidc", eks.oidc, target, after(*site.before_rollouts, *pools.values()))
        return site

    def _with_addons(self, target: EksTarget, parent: pulumi.Resource) -> Self:
        """This site with its controllers and CSI drivers, and the pools and stores that need them."""
        name, cluster = self.platform.name, self.platform.cluster
        addons = install_stage("site", self.platform, {}, self.options(parent, *self.running))
        pools: dict[str, list[pulumi.Resource]] = {}
        for pool in cluster.pools.values():
            if pool.karpenter:
                karpenter = component_of(addons, Karpenter)
                opts = self.options(parent, karpenter)
                pools[pool.name] = [KarpenterPool(f"{name}-{pool.name}", pool, target, karpenter.node_role_name, opts)]
            else:
                pools[pool.name] = [self.node_groups[pool.name]]
            pools[pool.name] += ready(addons[each.key] for each in cluster.addons_serving(pool) if each.key in addons)
        storage = build_storage(name, cluster, target, addons, parent)
        default_class = component_of(addons, EbsStorage).classes[DEFAULT_CLASS]
        drivers = ready(each for key, each in addons.items() if key.endswith("-csi-driver"))
        return replace(
            self,
            platform=replace(
                self.platform,
                pools=pools,
                stores=storage.stores,
                storage_class=DEFAULT_CLASS,
                storage_class_ready=[default_class],
            ),
            addons=addons,
            identities=storage.identities,
            before_rollouts=[*self.before_rollouts, *drivers],
            outputs={**self.outputs, "stores": storage.outputs},
        )

    def replace_nodes(self, pools_after: ByPool, parent: pulumi.Resource) -> ByPool:
        """Managed node groups take a new launch template or AMI one after another. Karpenter replaces its own nodes."""
        platform, opts = self.platform, pulumi.ResourceOptions(parent=parent, depends_on=list(self.before_rollouts))
        rollouts = Rollouts(
            f"{platform.name}-rollouts",
            platform.cluster,
            self.system,
            self.node_groups,
            platform.access,
            pools_after=pools_after,
            opts=opts,
        )
        return {pool: [done] for pool, done in rollouts.done.items()}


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
