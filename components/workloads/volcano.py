"""Volcano's side of a pool that is handed to it: the teams' quotas as its queues, and its scheduler's settings."""

import yaml

from gpuyard.components.admission import Check, literal, policy, resources
from gpuyard.components.cluster.kueue import TEAM_NAMESPACES
from gpuyard.components.kubernetes import Manifest, manifest
from gpuyard.spec.addons.catalog import CHARTS
from gpuyard.spec.addons.opening import Kinds, Opening
from gpuyard.spec.names import POOL_LABEL, QUEUE_LABEL
from gpuyard.spec.resolved import Cluster, Pool, Team
from gpuyard.spec.resolved.quota import in_proportion, quantity, reach

CONTROLLER = f"system:serviceaccount:{CHARTS['volcano'].namespace}:volcano-controllers"


def handed_over(cluster: Cluster) -> list[Pool]:
    return [pool for pool in cluster.pools.values() if pool.spec.scheduler == "volcano"]


def queue_name(team: str, pool: str) -> str:
    return f"{team}.{pool}"


def queue(team: Team, pool: Pool) -> Manifest:
    """What it uses beyond `deserved` is taken back when another queue wants its own."""
    quota = team.quota[pool.name]
    # Without CPU and memory beside the devices: room in any one resource lets a queue evict.
    deserved = {name: count for name, count in in_proportion(pool, quota).items() if name in quota}
    amounts = {"deserved": deserved, "capability": reach(team, pool)}
    spec = {key: {name: quantity(name, count) for name, count in each.items()} for key, each in amounts.items()}
    name = queue_name(team.name, pool.name)
    return manifest("scheduling.volcano.sh/v1beta1", "Queue", name, spec={"reclaimable": True, **spec})


def scheduler_settings() -> str:
    """The chart's own divide the whole cluster by weight, and never reclaim."""
    # A gang at its minimum could otherwise never be reclaimed. Its job restarts as a whole.
    first = [{"name": "priority"}, {"name": "gang", "enablePreemptable": False, "enableReclaimable": False}]
    # The first tier that names victims decides, and `conformance` alone would name jobs that borrow nothing.
    second = [{"name": name} for name in ("conformance", "predicates", "capacity", "nodeorder", "binpack")]
    tiers = [{"plugins": first}, {"plugins": second}]
    return yaml.safe_dump({"actions": "enqueue, allocate, backfill, reclaim", "tiers": tiers})


def opening(cluster: Cluster) -> Opening:
    """A pod counts as queued if Volcano made it for the queue of this team and of the pool that it selects."""
    selected = f"variables.pod.spec.?nodeSelector[?{literal(POOL_LABEL)}].orValue('')"
    scheduled = f"""
        request.kind.kind == 'Pod' && request.userInfo.username == {literal(CONTROLLER)} &&
        variables.pod.spec.?schedulerName.orValue('') == 'volcano' &&
        {selected} in {literal([pool.name for pool in handed_over(cluster)])} &&
        variables.annotations[?'volcano.sh/queue-name'].orValue('') == request.namespace + '.' + {selected} ?
        {selected} : ''"""
    return Opening(
        read=[Kinds("scheduling.volcano.sh", ["podgroups"])],
        write={"scientist": [Kinds("batch.volcano.sh", ["jobs"])]},
        scheduled=scheduled,
    )


def guard(cluster: Cluster) -> tuple[Manifest, Manifest]:
    """Tells at once whoever submits to the wrong one of the two schedulers."""
    pools = [pool.name for pool in handed_over(cluster)]
    checks = [
        Check(
            f"""request.kind.group != 'batch.volcano.sh' ||
            {literal(pools)}.exists(pool, dyn(object).?spec.?queue.orValue('') == request.namespace + '.' + pool)""",
            f"Set spec.queue to «request.namespace».POOL. Volcano's pools: {', '.join(pools)}.",
        ),
        Check(
            f"!(object.metadata.?labels[?{literal(QUEUE_LABEL)}].orValue('') in {literal(pools)})",
            "Volcano schedules this pool, and Kueue has no queue for it. Submit a Volcano Job, as `gpuyard job` does.",
        ),
    ]
    kinds = {"batch.volcano.sh": ["jobs"], "batch": ["jobs"], "apps": ["deployments", "statefulsets"], "": ["pods"]}
    rules = [resources(group, names, ["CREATE"], "*") for group, names in kinds.items()]
    return policy("gpuyard-volcano", rules, checks, namespaces=TEAM_NAMESPACES)
