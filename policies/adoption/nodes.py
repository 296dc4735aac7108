"""Conflicts between a pool's taints and labels, and the pods that use its nodes already."""

from collections import defaultdict
from collections.abc import Iterator

from gpuyard.kube.client import Json
from gpuyard.policies.adoption.footprint import Footprint, PoolFootprint
from gpuyard.policies.adoption.live import LiveCluster, listed, pods_listed
from gpuyard.policies.adoption.taints import shut_out
from gpuyard.spec.findings import Finding
from gpuyard.spec.names import POOL_LABEL, QUEUE_LABEL
from gpuyard.spec.taints import Taint

_ADMITTED_TO = "kueue.x-k8s.io/cluster-queue-name"


def new_taints(footprint: Footprint, live: LiveCluster) -> Iterator[Finding]:
    """The pods that do not tolerate a taint which their node is about to get."""
    for pool in footprint.pools:
        members = [node for node in live.nodes if pool.has(node)]
        lacking: defaultdict[Taint, dict[str, Json]] = defaultdict(dict)
        for node in members:
            for taint in _missing_taints(pool, node):
                lacking[taint][node["metadata"]["name"]] = node
        for taint, nodes in lacking.items():
            there = (pod for pod in _affected_pods(footprint, live, pool, taint) if _uses(pod, pool, nodes))
            if pods := shut_out(there, [taint]):
                yield _taint_finding(pool, taint, pods)


def _missing_taints(pool: PoolFootprint, node: Json) -> list[Taint]:
    present = {(taint["key"], taint["effect"]) for taint in node["spec"].get("taints", ())}
    joins = POOL_LABEL not in node["metadata"].get("labels", {})
    wanted = [*pool.taints, *([pool.gate] if pool.gate and joins else [])]
    return [taint for taint in wanted if (taint.key, taint.effect) not in present]


def _affected_pods(footprint: Footprint, live: LiveCluster, pool: PoolFootprint, taint: Taint) -> Iterator[Json]:
    """All pods but the platform's and the queued ones, whose successors get the toleration. No running pod gets it."""
    own = live.own_namespaces(footprint)
    queues = {queue.name for each in footprint.pools for queue in each.queues}
    for pod in live.pods:
        where, labels = pod["metadata"]["namespace"], pod["metadata"].get("labels", {})
        if where in own and where not in footprint.teams:
            continue
        in_queue = not queues.isdisjoint((labels.get(_ADMITTED_TO), f"{where}.{labels.get(QUEUE_LABEL)}"))
        evicted = taint.effect == "NoExecute" and "nodeName" in pod["spec"]
        if evicted or not (in_queue or (where in own and pool.queues)):
            yield pod


def _uses(pod: Json, pool: PoolFootprint, nodes: dict[str, Json]) -> bool:
    """Whether a pod is on one of `nodes`, or waits for a GPU that one of them could give it."""
    spec = pod["spec"]
    if "nodeName" in spec:
        return spec["nodeName"] in nodes
    limits = (name for container in spec["containers"] for name in container.get("resources", {}).get("limits", ()))
    wanted = spec.get("nodeSelector", {}).items()
    return any(name in pool.devices for name in limits) and any(
        wanted <= node["metadata"].get("labels", {}).items() for node in nodes.values()
    )


def _taint_finding(pool: PoolFootprint, taint: Taint, pods: list[Json]) -> Finding:
    effect = "They would be evicted" if taint.effect == "NoExecute" else "Their replacements could not use these nodes"
    if taint == pool.gate:
        effect += " until the health controller has tested them"
        instead = "leave the pool out of `health` for now"
    else:
        instead = "leave the taint out for now: `tainted: false` omits gpuyard's own"
    return Finding(
        "adoption-taint",
        "error",
        f"pools.{pool.name}",
        f"The new taint {taint} shuts out these pods: {pods_listed(pods)}. {effect}.",
        f"Give them the toleration, or {instead}.",
    )


def changed_labels(footprint: Footprint, live: LiveCluster) -> Iterator[Finding]:
    """The labels that a pool would overwrite on nodes that are in no pool yet."""
    for pool in footprint.pools:
        changed = defaultdict(list)
        for node in (node for node in live.nodes if pool.has(node)):
            labels = node["metadata"].get("labels", {})
            for key, value in pool.labels.items() if POOL_LABEL not in labels else ():
                if labels.get(key, value) != value:
                    changed[key, labels[key], value].append(node["metadata"]["name"])
        for (key, old, new), nodes in changed.items():
            yield Finding(
                "adoption-label",
                "error",
                f"pools.{pool.name}",
                f"The label {key} would change from {old!r} to {new!r} on {listed(nodes)}. Pods that select it would "
                "lose these nodes, and an operator that reads it may repartition GPUs that are in use.",
                "Describe the pool's `labels` and `sharing` as the nodes have them, or drain the nodes first.",
            )
