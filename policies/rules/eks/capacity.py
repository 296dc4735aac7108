"""Rules on how a pool buys its instances: spot, reservations and Capacity Blocks."""

from datetime import UTC, datetime, timedelta

from gpuyard.policies.registry import Problem, Problems, cluster_rule, pool_rule
from gpuyard.spec.resolved import Cluster, Pool
from gpuyard.spec.resolved.pool import BLOCK_DRAIN
from gpuyard.spec.sites.eks import nodes as eks_nodes

_NOTICE = timedelta(hours=24)


@pool_rule("capacity")
def capacity_is_for_sale(pool: Pool) -> Problems:
    """A pool buys its nodes in one way that EC2 offers for its types. Reserved capacity has one type and one zone."""
    capacity = pool.spec.capacity
    if not pool.instance_types:
        return
    if (capacity.reservation and capacity.block) or (capacity.reserved and capacity.market == "spot"):
        yield Problem(
            "capacity", "Spot, a reservation and a Capacity Block exclude each other.", "Keep one under `capacity`."
        )
        return
    wanted = "capacity-block" if capacity.block else capacity.market
    for each in pool.instance_types:
        # A reservation proves that EC2 sells its type, whatever the catalog says.
        if wanted not in each.usage_classes and not capacity.reserved:
            fix = f"It is sold as: {', '.join(each.usage_classes)}."
            yield Problem("capacity", f"EC2 does not sell {each.name} as {wanted}.", fix)
    if capacity.reserved and not pool.spec.zone:
        yield Problem(
            "zone", f"{capacity.reserved} is in one zone, and the pool names none.", "Give the pool that `zone`."
        )
    if capacity.reserved and len(pool.instance_types) > 1 and not capacity.fallback:
        yield Problem(
            "instanceType",
            f"{capacity.reserved} is for one instance type, and the pool lists several.",
            "List only that type under `instanceType`.",
        )
    if capacity.placement_group and not capacity.reservation:
        message = "`placementGroup` names the group of an on-demand reservation, and this pool has no `reservation`."
        yield Problem("capacity.placementGroup", message, "Remove it. An EFA pool gets a placement group of its own.")
    if capacity.fallback and not pool.karpenter:
        fix = "Add `provisioner: karpenter`, or remove `fallback`."
        yield Problem("capacity.fallback", "A managed node group buys its nodes in only one way.", fix)
    elif capacity.fallback and wanted == "on-demand" and not capacity.reserved:
        yield Problem(
            "capacity.fallback",
            "The pool is on demand already, so it has nothing to fall back to.",
            "Remove it, or add `market: spot`.",
        )


@pool_rule("spot-fabric", "warning")
def spot_on_a_fabric(pool: Pool) -> Problems:
    """An EFA pool is not on spot capacity, where one interruption stops a job on all of its nodes."""
    if eks_nodes.has_efa(pool) and pool.spec.capacity.market == "spot":
        message = "EC2 takes spot nodes back at two minutes' notice, and one lost node stops a whole distributed job."
        yield Problem("capacity", message, "Use on-demand or reserved capacity, or checkpoint often.")


@cluster_rule("shared-reservation")
def pools_agree_on_their_reservation(cluster: Cluster) -> Problems:
    """Pools that name one reservation have its one instance type, zone, placement group and kind in common."""
    sharing: dict[str, list[Pool]] = {}
    for pool in cluster.pools.values():
        if not (reserved := pool.spec.capacity.reserved) or not pool.instance_types:
            continue
        for other in sharing.setdefault(reserved, []):
            if differences := _differences(other, pool):
                message = f"The pool {other.name} names {reserved} too, with another {' and '.join(differences)}."
                fix = "Give each pool its own reservation: one is for a single instance type in a single zone."
                yield Problem(f"pools.{pool.name}.capacity", message, fix)
                break
        sharing[reserved].append(pool)


def _differences(one: Pool, other: Pool) -> list[str]:
    a, b = one.spec.capacity, other.spec.capacity
    differs = {
        # With `fallback`, a pool may list more types than the reserved one.
        "instance type": not set(one.spec.type_names) & set(other.spec.type_names),
        "zone": one.spec.zone and other.spec.zone and one.spec.zone != other.spec.zone,
        "placement group": a.placement_group != b.placement_group,
        "kind (`block` or `reservation`)": bool(a.block) != bool(b.block),
        "start": a.start and b.start and a.start != b.start,
        "end": a.end and b.end and a.end != b.end,
    }
    return [what for what, found in differs.items() if found]


@pool_rule("block-dates")
def dates_belong_to_a_block(pool: Pool) -> Problems:
    """`start` and `end` belong to a Capacity Block, and come in that order."""
    capacity = pool.spec.capacity
    if (capacity.start or capacity.end) and not capacity.block:
        path = "capacity.start" if capacity.start else "capacity.end"
        yield Problem(path, "Only a Capacity Block has dates.", "Name the block under `block`, or remove the dates.")
    elif capacity.start and capacity.end and capacity.end <= capacity.start:
        yield Problem("capacity.end", "The block would end before it starts.", "Copy both dates from the reservation.")


@pool_rule("block-time", "warning")
def block_is_running(pool: Pool) -> Problems:
    """A Capacity Block has dates, has started, and lasts for at least another day."""
    capacity, now = pool.spec.capacity, datetime.now(UTC)
    if not capacity.block:
        return
    renew = "Extend the block and change `end`, name another, or remove the pool."
    if reason := pool.idle_reason(now):
        message = f"{reason} The pool is not validated, and its jobs wait."
        later = "Run `pulumi up` once it has started, to validate the nodes."
        yield Problem("capacity", message, renew if pool.block_is_over(now) else later)
    elif not (capacity.start and capacity.end):
        message = (
            "Without `start` and `end`, gpuyard assumes that the block is running. If it is not, validation fails."
        )
        command = f"aws ec2 describe-capacity-reservations --capacity-reservation-ids {capacity.block}"
        yield Problem("capacity", message, f"Copy StartDate and EndDate from `{command}`.")
    elif capacity.end - now < _NOTICE:
        message = f"The block's nodes are removed at {capacity.end - BLOCK_DRAIN:%Y-%m-%d %H:%M} UTC, with their jobs."
        yield Problem("capacity.end", message, renew)
