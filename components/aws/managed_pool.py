"""A pool as an EKS managed node group."""

from datetime import UTC, datetime
from typing import Any

import pulumi
import pulumi_aws as aws

from gpuyard.components.aws import autoscaler, iam
from gpuyard.components.aws.efa import EfaNetwork
from gpuyard.components.aws.launch_template import machine
from gpuyard.components.aws.target import EksTarget
from gpuyard.components.base import Component
from gpuyard.components.dynamic.aws_group_gate import NodeGroupGate
from gpuyard.components.dynamic.aws_group_health import NodeGroupHealth
from gpuyard.components.dynamic.aws_node_group import ScalingBounds
from gpuyard.components.dynamic.aws_rebalancing import SuspendedRebalancing
from gpuyard.components.dynamic.aws_rollout import Rollout, minor_of
from gpuyard.components.preflight import require
from gpuyard.spec.names import CLUSTER_TAG, POOL_LABEL, SYSTEM_POOL
from gpuyard.spec.resolved import Pool
from gpuyard.spec.sites.eks import nodes as eks_nodes

_EFFECTS = {"NoSchedule": "NO_SCHEDULE", "NoExecute": "NO_EXECUTE", "PreferNoSchedule": "PREFER_NO_SCHEDULE"}
_SIZES = ["scalingConfig.desiredSize", "scalingConfig.minSize", "scalingConfig.maxSize"]
_MOVED_BY_ROLLOUT = ["launchTemplate.version", "releaseVersion", "version"]


def _whole(number: float | str) -> str:
    """The engine hands every number back as a float."""
    return str(number).removesuffix(".0")


def _scaling_group(resources: Any) -> str:
    """A node group whose creation failed may have none. NodeGroupHealth then stops the update, and says why."""
    return next((group.name for each in resources or () for group in each.autoscaling_groups or ()), "")


class ManagedPool(Component):
    """Without `node_role_arn`, the pool gets a role of its own.

    With `rolls=False`, a new image or launch template reaches the nodes only through the caller's `rollout`.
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
        if pool.name != SYSTEM_POOL:  # the rules keep that name from users' pools
            require(pool)
        super().__init__("aws:ManagedPool", name, opts)
        self._pool, self._target = pool, target
        # Before a block starts, EKS keeps the size and launches once it can. After it, a size would only fail.
        self._least = 0 if pool.block_is_over(datetime.now(UTC)) else pool.min_nodes
        after: list[pulumi.Resource] = []
        if node_role_arn is None:
            role = iam.node_role(name, target.account, self.child(), cni=True)
            node_role_arn = role.arn
            after += role.ready
        efa = EfaNetwork(f"{name}-efa", pool, target, self.child()) if pool.fabric else None
        after += [efa] if efa else []

        arguments = machine(pool, target, efa)
        tags = target.account.tagged(name, {POOL_LABEL: pool.name})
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
        self._machine, self._latest = arguments, template.latest_version
        self.ready: list[pulumi.Resource] = []
        """After these, the group has its size, and has not failed."""
        # EKS has no group whose maximum is zero.
        self.group: aws.eks.NodeGroup | None = None
        if pool.max_nodes:
            self.group = self._group(name, node_role_arn, template.id, template.latest_version.apply(_whole), after)
            self._follow_up(name, self.group)
            if rolls:
                self.rollout(self.child(*self.ready))
        self.register_outputs({"nodeGroup": self.group.node_group_name if self.group else None})

    def rollout(self, opts: pulumi.ResourceOptions) -> Rollout | None:
        """What replaces the nodes when their image or launch template changes."""
        if not self.group:
            return None
        return Rollout(
            self.component_name,
            region=self._target.account.region,
            cluster=self._target.name,
            group=self.group.node_group_name,
            latest=self._latest,
            release=self._image().get("release_version", ""),
            machine=self._machine,
            empty_first=bool(self._pool.spec.capacity.block),
            least=self._least,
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
        # EKS schedules a group's drain for the end of its block, so another block gets another group.
        prefix = iam.name_prefix(f"{pool.name}-{capacity.block[-5:]}" if capacity.block else pool.name)
        types = None if capacity.block else [each.name for each in pool.instance_types]
        market = "CAPACITY_BLOCK" if capacity.block else "SPOT" if capacity.market == "spot" else "ON_DEMAND"
        subnets, image = target.subnets_in(pool.spec.zone), self._image()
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
                min_size=self._least, desired_size=self._least, max_size=pool.max_nodes
            ),
            update_config=aws.eks.NodeGroupUpdateConfigArgs(
                max_unavailable=1, update_strategy="MINIMAL" if eks_nodes.drains_first(pool) else "DEFAULT"
            ),
            labels=eks_nodes.labels(pool) | (autoscaler.node_labels(pool) if autoscaled else {}),
            taints=[
                aws.eks.NodeGroupTaintArgs(key=taint.key, value=taint.value or None, effect=_EFFECTS[taint.effect])
                for taint in pool.taints
            ],
            tags=target.account.tagged(more=autoscaler.resource_tags(pool) if autoscaled else None),
            opts=self.child(
                gate,
                *after,
                ignore_changes=_MOVED_BY_ROLLOUT + (_SIZES if autoscaled else []),
                # A successor could not launch while this group fills the reservation.
                delete_before_replace=bool(capacity.reserved),
            ),
            **image,
        )

    def _follow_up(self, name: str, group: aws.eks.NodeGroup) -> None:
        pool, target = self._pool, self._target
        # From here, changed tags reach the instances that launch later, while the launch template's version stays.
        tags = {key: value for key, value in target.tags.items() if key != CLUSTER_TAG}
        hints, where = {}, (target.account.region, target.name, group.node_group_name)
        if pool.autoscaled:
            self.ready.append(ScalingBounds(name, *where, (self._least, pool.max_nodes), self.child()))
            hints = autoscaler.taint_tags(pool)
        # Until a block starts, each of its launches fails, and that is no fault.
        needed = 0 if pool.idle_reason(datetime.now(UTC)) else self._least
        # After the bounds, since a lower minimum may be what cures the group.
        health = NodeGroupHealth(name, *where, group.urn, needed, self.child(*self.ready))
        self.ready.append(health)
        if not pool.spec.zone and pool.name != SYSTEM_POOL:
            self.ready.append(SuspendedRebalancing(name, *where, self.child(health)))
        for key, value in sorted((tags | hints).items()):
            aws.autoscaling.Tag(
                f"{name}-{key.replace(':', '%3A')}",
                autoscaling_group_name=group.resources.apply(_scaling_group),
                tag={"key": key, "value": value, "propagate_at_launch": key in tags},
                opts=self.child(health),
            )
