"""The Elastic Fabric Adapter (EFA): a pool's security group and placement group, and the device plugin."""

from collections.abc import Sequence

import pulumi
import pulumi_aws as aws

from gpuyard.components.addons.platform import Installed, Platform
from gpuyard.components.aws.security_groups import admit, security_group
from gpuyard.components.aws.target import EksTarget
from gpuyard.components.base import Component
from gpuyard.components.cluster.daemon_sets import on_pools
from gpuyard.components.dynamic.aws_sweep import InterfaceSweep
from gpuyard.components.kubernetes import release
from gpuyard.components.preflight import require
from gpuyard.spec.addons.record import Addon
from gpuyard.spec.charts import ChartSettings
from gpuyard.spec.names import POOL_LABEL
from gpuyard.spec.resolved import Pool
from gpuyard.spec.sites.eks.addons.aws_efa_k8s_device_plugin import ADDON
from gpuyard.spec.sites.eks.nodes import EFA_NODES

(_CHART,) = ADDON.charts
_IMAGE = "602401143452.dkr.ecr.us-west-2.amazonaws.com/eks/aws-efa-k8s-device-plugin"


class EfaNetwork(Component):
    """A security group for the pool's interfaces, and a placement group that keeps its nodes close."""

    def __init__(self, name: str, pool: Pool, target: EksTarget, opts: pulumi.ResourceOptions | None = None) -> None:
        super().__init__("aws:EfaNetwork", name, opts)
        group = security_group(name, "EFA traffic within one pool", target, self.child())
        self.security_group_id = group.id
        # EFA traffic is not IP traffic, so no rule by address lets it out, not even one for 0.0.0.0/0.
        admit(name, group, {"self": group.id}, None, target, self.child(), both_ways=True)
        InterfaceSweep(name, target.account.region, target.name, {"group-id": group.id}, self.child())
        self.placement_group: pulumi.Output[str] | None = None
        # A capacity reservation has its place already, and EC2 does not launch it into another placement group.
        if not pool.spec.capacity.reserved:
            # A placement group stays in the zone of its first instance, so another zone takes a new one.
            self.placement_group = aws.ec2.PlacementGroup(
                f"{name}-{pool.spec.zone}", strategy="cluster", tags=target.account.tagged(), opts=self.child()
            ).name
        self.register_outputs({"securityGroupId": group.id, "placementGroup": self.placement_group})


class EfaPlugin(Component):
    """The device plugin that advertises the EFA devices on the nodes of `pools`."""

    def __init__(
        self,
        name: str,
        pools: Sequence[Pool],
        settings: ChartSettings | None = None,
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        for pool in pools:
            require(pool)
        super().__init__("aws:EfaPlugin", name, opts)
        settings = settings or ChartSettings()
        values: dict[str, object] = {
            "image": {"repository": settings.mirror.image(_IMAGE)},
            "tolerations": on_pools(pools),
            "supportedInstanceLabels": {
                "values": sorted({each.name for pool in pools for each in pool.instance_types})
            },
            # By instance type alone, the plugin would also run on nodes that were launched without EFA interfaces.
            "nodeSelector": EFA_NODES,
        }
        if not all(pool.created for pool in pools):
            # Nodes that exist already may lack that label, and their instance type may not be known.
            values["supportedInstanceLabels"] = {"keys": [POOL_LABEL], "values": sorted(pool.name for pool in pools)}
            del values["nodeSelector"]
        release(name, _CHART, values, settings, self.child())
        self.register_outputs({})

    @classmethod
    def for_addon(cls, addon: Addon, platform: Platform, opts: pulumi.ResourceOptions) -> Installed:
        if addon.key not in platform.cluster.addons:
            return Installed()
        return Installed.whole(
            cls(f"{platform.name}-efa", addon.pools_in(platform.cluster), platform.cluster.spec, opts)
        )
