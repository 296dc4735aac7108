"""Rules on a pool's sizes, limits and disruption under Karpenter."""

from gpuyard.policies.registry import Problem, Problems, pool_rule
from gpuyard.spec.resolved import Pool
from gpuyard.spec.resolved.sizes import limits_of, weakest
from gpuyard.spec.sites.eks.ec2 import NO_NODE_LIMIT

_UNITS = {"gpus": "GPUs", "cpu": "vCPUs", "memory": "MiB of memory"}


@pool_rule("karpenter")
def keys_need_karpenter(pool: Pool) -> Problems:
    """Only a Karpenter pool has `sizes`, `limits` and `disruption`."""
    for key in ("sizes", "limits", "disruption") if pool.created and not pool.karpenter else ():
        if getattr(pool.spec, key):
            yield Problem(key, f"A managed node group has no `{key}`.", "Add `provisioner: karpenter`, or remove it.")


@pool_rule("sizes")
def sizes_are_the_pools(pool: Pool) -> Problems:
    """`sizes` names only the pool's instance types, and of several GPU models, one is the weakest in every respect."""
    for name in sorted(pool.spec.sizes.keys() - pool.spec.type_names):
        fix = "Add it there, or remove `instanceType`: `sizes` then lists the types."
        yield Problem(f"sizes.{name}", f"{name} is not in the pool's `instanceType`.", fix)
    if pool.karpenter and len(models := pool.gpu_models) > 1:
        titles, fix = " and ".join(sorted(model.title for model in models)), "Give each model a pool of its own."
        if pool.fabric:
            yield Problem("fabric", f"A job across nodes could get both the {titles}.", fix)
        elif not weakest(models):
            message = f"A job may get any of the {titles}, and the one with the least memory has BF16 where another "
            yield Problem("instanceType", message + "lacks it. So no model's limits hold for every node.", fix)


@pool_rule("limits")
def every_size_is_within_the_limits(pool: Pool) -> Problems:
    """A pool's `limits` leave room for one node of each size, and limit GPUs only where there are some."""
    if not pool.spec.limits or not pool.karpenter:
        return
    if pool.spec.limits.gpus and not pool.gpu:
        yield Problem("limits.gpus", "The pool has no GPUs.", "Limit `cpu` or `memory`.")
        return
    for key, limit in limits_of(pool.spec).items():
        largest = max(pool.sizes, key=lambda size: size.nominal[key], default=None)
        if key in _UNITS and largest and largest.nominal[key] > limit:
            name, has = largest.instance.name, f"{largest.nominal[key]} {_UNITS[key]}"
            message = f"One {name} has {has}, and the limit is {limit}, so Karpenter would never launch it."
            yield Problem(f"limits.{key}", message, f"Raise the limit, or remove {name}.")


@pool_rule("node-limit", "warning")
def quota_can_be_reached(pool: Pool) -> Problems:
    """In a queued pool of several sizes, small nodes cannot use up `nodes.max` before the quota is used."""
    if not (pool.mixed and pool.queued) or pool.spec.nodes.max == NO_NODE_LIMIT:
        return
    smallest, total = min(pool.sizes, key=lambda size: size.count), sum(pool.capacity.values())
    if (least := smallest.count * pool.spec.nodes.max) < total:
        key = "gpus" if pool.gpu else "cpu"
        limit = max(size.nominal[key] * pool.nodes_of(size) for size in pool.sizes)
        yield Problem(
            "nodes",
            f"Quota counts {total} {_UNITS[key]}, as on the largest size. But small jobs can use up the pool's nodes "
            f"as {smallest.instance.name}, which have {least}, and admitted jobs then wait for a node.",
            f"Write `limits: {{{key}: {limit}}}` in place of `nodes`.",
        )


@pool_rule("node-limit", "warning")
def something_limits_the_whole_pool(pool: Pool) -> Problems:
    """A pool that becomes several NodePools has a queue, since each NodePool gets the pool's whole limits."""
    if not pool.queued and len(pool.parts) > 1:
        yield Problem(
            "sizes",
            f"These sizes need {len(pool.parts)} NodePools, and Karpenter limits each by itself. Without a queue, "
            f"the pool can grow to {len(pool.parts)} times its maximum.",
            "Remove `sizes` or `queued: false`, or divide the maximum and waive this.",
        )


@pool_rule("disruption", "warning")
def jobs_are_left_alone(pool: Pool) -> Problems:
    """Karpenter does not evict running pods from a pool that has a queue or GPUs."""
    if not (spec := pool.spec.disruption) or not pool.karpenter or not (pool.queued or pool.gpu):
        return
    grace = spec.termination_grace_period
    if spec.expire_after != "Never":
        message = f"A node is drained when it is {spec.expire_after} old, and its jobs are ended within {grace}."
        yield Problem("disruption.expireAfter", message, "Remove it, or waive this if jobs resume from checkpoints.")
    always = [each for each in spec.budgets if not each.schedule and not int(each.nodes.rstrip("%"))]
    forbidden = {reason for each in always for reason in each.reasons or ("Empty", "Underutilized", "Drifted")}
    if spec.consolidation_policy not in (None, "WhenEmpty") and "Underutilized" not in forbidden:
        message = "To pack nodes, Karpenter evicts running pods that lack the annotation karpenter.sh/do-not-disrupt."
        yield Problem("disruption.consolidationPolicy", message, "Use WhenEmpty, or waive this.")
    if any("Drifted" in each.reasons for each in spec.budgets) and "Drifted" not in forbidden:
        message = f"After a change of AMI, tags or settings, busy nodes are drained, and jobs ended within {grace}."
        yield Problem("disruption.budgets", message, "Name Drifted in no budget, or waive this.")
    if "Empty" in forbidden or spec.consolidate_after == "Never":
        path = "disruption.budgets" if "Empty" in forbidden else "disruption.consolidateAfter"
        yield Problem(
            path, "Karpenter would never remove an empty node, and it is paid for.", "Allow it, or waive this."
        )
