"""The order in which managed pools get new nodes."""

from collections.abc import Mapping, Sequence

import pulumi

from gpuyard.components.aws.managed_pool import ManagedPool
from gpuyard.components.base import Component, KubeAccess
from gpuyard.components.dynamic.rollout_check import RolloutCheck
from gpuyard.spec.resolved import Cluster
from gpuyard.validation.planning import pool_plan


class Rollouts(Component):
    """Replaces the nodes of one managed pool after another, and validates each pool before the next begins.

    Any system pool is first, and the rest go from the fewest GPUs to the most, so a bad AMI shows where it costs least.
    The pools must be made with `rolls=False`. They are still created side by side.
    """

    def __init__(
        self,
        name: str,
        cluster: Cluster,
        system: ManagedPool | None,
        pools: Mapping[str, ManagedPool],
        access: KubeAccess,
        *,
        pools_after: Mapping[str, Sequence[pulumi.Resource]],
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        super().__init__("aws:Rollouts", name, opts)
        validation = cluster.spec.validation
        self.done: dict[str, pulumi.Resource] = {}
        """The resource after which each pool has its new nodes, by the pool's name."""
        first = system.rollout(self.child(system)) if system else None
        before: list[pulumi.Resource] = [first] if first else []
        managed = (pool for pool in cluster.pools.values() if pool.name in pools)
        for pool in sorted(managed, key=lambda pool: (pool.gpus_per_node * pool.max_nodes, pool.name)):
            if rollout := pools[pool.name].rollout(self.child(*before, *pools_after[pool.name])):
                before = [rollout]
                if validation.enabled and not validation.report_only:
                    plan = pool_plan(pool, cluster)
                    before = [RolloutCheck(f"{name}-{pool.name}", rollout.revision, plan, access, self.child(rollout))]
                self.done[pool.name] = before[0]
        self.register_outputs({"order": list(self.done)})
