"""A pool as an EKS managed node group."""

from datetime import UTC, datetime
from typing import Any

import pulumi
import pulumi_aws as aws

from gpuyard.components.aws import autoscaler, iam
from gpuyard.components.aws.efa import EfaNetwork
from gpuyard.components.aws.launch_template import template_arguments
from gpuyard.components.aws.node_repair import repair_config
from gpuyard.components.aws.target import EksTarget
from gpuyard.components.base import Component
from gpuyard.components.dynamic.aws_group_gate import NodeGroupGate
from gpuyard.components.dynamic.aws_group_health import NodeGroupHealth
from gpuyard.components.dynamic.aws_node_group import ScalingBounds
from gpuyard.components.dynamic.aws_node_repair import NodeRepair
from gpuyard.components.dynamic.aws_rebalancing import SuspendedRebalancing
from gpuyard.components.dynamic.aws_rollout import Rollout, minor_of
from gpuyard.components.preflight import require
from gpuyard.spec.names import CLUSTER_TAG, POOL_LABEL, SYSTEM_POOL
from gpuyard.spec.resolved import Pool
from gpuyard.spec.resolved.pool import GATE
from gpuyard.spec.sites.eks import nodes as eks_nodes

_EFFECTS = {"NoSchedule": "NO_SCHEDULE", "NoExecute": "NO_EXECUTE", "PreferNoSchedule": "PREFER_NO_SCHEDULE"}
_SIZES = ["scalingConfig.desiredSize", "scalingConfig.minSize", "scalingConfig.maxSize"]
_CHANGED_BY_ROLLOUT = ["launchTemplate.version", "releaseVersion", "version"]


def _integer_text(number: float | str) -> str:
    """A whole number as text without `.0`, since Pulumi's engine returns every number as a float."""
    return str(number).removesuffix(".0")


def _scaling_group(resources: Any) -> str:
    """The name of a node group's Auto Scaling group, or "" if its creation failed, which NodeGroupHealth reports."""
    return next((group.name for each in resources or () for group in each.autoscaling_groups or ()), "")


class ManagedPool(Component):
    """A pool's launch template and EKS managed node group. Without `node_role_arn`, it gets an IAM role of its own.

    With `rolls=False`, a new AMI or launch template reaches the nodes only if the caller calls `rollout`.
    """

    def __init__(
        self,
        name: str,
        pool: Pool,
        target: EksTarget,
        *,
        node_role_arn: pulumi.Input[str] | None = None,
        rolls: bool = True,
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        if pool.name != SYSTEM_POOL:  # the preflight rules refuse that name, which only gpuyard may use
            require(pool)
        super().__init__("aws:ManagedPool", name, opts)
        self._pool, self._target = pool, target
        # Before a Capacity Block starts, EKS keeps the size and launches when it can. After its end, launches fail.
        self._min_nodes = 0 if pool.block_is_over(datetime.now(UTC)) else pool.min_nodes
        after: list[pulumi.Resource] = []
        if node_role_arn is None:
            role = iam.node_role(name, target.account, self.child(), cni=True)
            node_role_arn = role.arn
            after += role.ready
        efa = EfaNetwork(f"{name}-efa", pool, target, self.child()) if pool.fabric else None
        after += [efa] if efa else []

        arguments = template_arguments(pool, target, efa)
        tags = target.account.tagged(name, pool.spec.tags | {POOL_LABEL: pool.name})
        template = aws.ec2.LaunchTemplate(
            name,
            name_prefix=iam.name_prefix(name),
            update_default_version=True,
            tag_specifications=[
                {"resource_type": kind, "tags": tags} for kind in ("instance", "volume", "network-interface")
            ],
            tags=tags,
            opts=self.child(),
            **arguments,
        )
        self._arguments, self._template_version = arguments, template.latest_version
        self.ready: list[pulumi.Resource] = []
        """The resources after which the node group has its size, and is known not to have failed."""
        # EKS refuses a maximum of zero, so such a pool has no node group.
        self.group: aws.eks.NodeGroup | None = None
        if pool.max_nodes:
            self.group = self._group(
                name, node_role_arn, template.id, template.latest_version.apply(_integer_text), after
            )
            self._configure_group(name, self.group)
            if rolls:
                self.rollout(self.child(*self.ready))
        self.register_outputs({"nodeGroup": self.group.node_group_name if self.group else None})

    def rollout(self, opts: pulumi.ResourceOptions) -> Rollout | None:
        """Declares the step that replaces the nodes when their AMI or launch template changes, if there is a group."""
        if not self.group:
            return None
        return Rollout(
            self.component_name,
            region=self._target.account.region,
            cluster=self._target.name,
            group=self.group.node_group_name,
            latest=self._template_version,
            release=self._image().get("release_version", ""),
            machine=self._arguments,
            empty_first=bool(self._pool.spec.capacity.block),
            least=self._min_nodes,
            opts=opts,
        )

    def _image(self) -> dict[str, Any]:
        if eks_nodes.own_ami(self._pool):
            return {"ami_type": "CUSTOM"}
        release = self._target.release(self._pool.spec.image)
        version = release.apply(minor_of)
        return {"ami_type": eks_nodes.ami_type(self._pool), "release_version": release, "version": version}

    def _group(
        self,
        name: str,
        role_arn: pulumi.Input[str],
        template: pulumi.Input[str],
        version: pulumi.Input[str],
        after: list[pulumi.Resource],
    ) -> aws.eks.NodeGroup:
        pool, target, capacity = self._pool, self._target, self._pool.spec.capacity
        autoscaled = pool.autoscaled
        # EKS schedules a group's drain for the end of its Capacity Block, so another block gets another group.
        prefix = iam.name_prefix(f"{pool.name}-{capacity.block[-5:]}" if capacity.block else pool.name)
        types = None if capacity.block else [each.name for each in pool.instance_types]
        market = "CAPACITY_BLOCK" if capacity.block else "SPOT" if capacity.market == "spot" else "ON_DEMAND"
        subnets, image = target.subnets_for(pool), self._image()
        immutable = {"amiType": image["ami_type"], "capacityType": market, "nodeRole": role_arn, "subnets": subnets}
        gate = NodeGroupGate(
            name,
            region=target.account.region,
            cluster=target.name,
            version=target.version,
            pool=pool.name,
            prefix=prefix,
            release=image.get("release_version", ""),
            immutable=immutable | ({"instanceTypes": types} if types else {}),
            opts=self.child(),
        )
        return aws.eks.NodeGroup(
            name,
            cluster_name=target.name,
            node_group_name_prefix=prefix,
            node_role_arn=role_arn,
            subnet_ids=subnets,
            instance_types=types,
            capacity_type=market,
            launch_template=aws.eks.NodeGroupLaunchTemplateArgs(id=template, version=version),
            scaling_config=aws.eks.NodeGroupScalingConfigArgs(
                min_size=self._min_nodes, desired_size=self._min_nodes, max_size=pool.max_nodes
            ),
            update_config=aws.eks.NodeGroupUpdateConfigArgs(
                max_unavailable=1, update_strategy="MINIMAL" if eks_nodes.drains_first(pool) else "DEFAULT"
            ),
            labels=eks_nodes.labels(pool) | (autoscaler.node_labels(pool) if autoscaled else {}),
            taints=[
                aws.eks.NodeGroupTaintArgs(key=taint.key, value=taint.value or None, effect=_EFFECTS[taint.effect])
                # EKS does not put back a taint that has been removed from a node.
                for taint in (*pool.taints, *([GATE] if pool.health else []))
            ],
            tags=target.account.tagged(more=pool.spec.tags | (autoscaler.resource_tags(pool) if autoscaled else {})),
            opts=self.child(
                gate,
                *after,
                ignore_changes=_CHANGED_BY_ROLLOUT + (_SIZES if autoscaled else []),
                # A new group could not launch while the old one fills the reservation.
                delete_before_replace=bool(capacity.reserved),
            ),
            **image,
        )

    def _configure_group(self, name: str, group: aws.eks.NodeGroup) -> None:
        """Declares what follows the node group: its bounds, its health check, node repair and Auto Scaling settings."""
        pool, target = self._pool, self._target
        # Tags on the Auto Scaling group reach new instances without a new version of the launch template.
        tags = {key: value for key, value in target.tags.items() if key != CLUSTER_TAG} | pool.spec.tags
        hints, where = {}, (target.account.region, target.name, group.node_group_name)
        if pool.autoscaled:
            self.ready.append(ScalingBounds(name, *where, (self._min_nodes, pool.max_nodes), self.child()))
            hints = autoscaler.taint_tags(pool)
        # Until a Capacity Block starts, every launch fails, so no nodes are expected yet.
        needed = 0 if pool.idle_reason(datetime.now(UTC)) else self._min_nodes
        # The health check follows the new bounds, since a lower minimum may be what repairs the group.
        health = NodeGroupHealth(name, *where, group.urn, needed, self.child(*self.ready))
        self.ready.append(health)
        if repair := repair_config(pool):
            self.ready.append(NodeRepair(name, *where, repair, self.child(health, deleted_with=group)))
        if not pool.spec.zone and pool.name != SYSTEM_POOL:
            self.ready.append(SuspendedRebalancing(name, *where, self.child(health)))
        for key, value in sorted((tags | hints).items()):
            aws.autoscaling.Tag(
                f"{name}-{key.replace(':', '%3A')}",
                autoscaling_group_name=group.resources.apply(_scaling_group),
                tag={"key": key, "value": value, "propagate_at_launch": key in tags},
                opts=self.child(health),
            )
