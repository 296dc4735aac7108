"""Writes a pool for each group of nodes."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from gpuyard.kube.client import Json
from gpuyard.operations.adopt.amounts import amount, is_daemon, requested
from gpuyard.operations.adopt.machines import Group, is_open, lasting_taints, node_groups, usable_size
from gpuyard.operations.adopt.notes import Notes, free_name, some
from gpuyard.operations.adopt.nvidia.cards import INSTANCE_TYPE
from gpuyard.operations.adopt.nvidia.software import is_rdma
from gpuyard.operations.adopt.reading import Snapshot, full_name, labels_of, name_of
from gpuyard.operations.adopt.selectors import exact_selector
from gpuyard.policies.adoption.taints import shut_out
from gpuyard.spec.names import EFA, SYSTEM_POOL
from gpuyard.spec.quantity import GIB, bytes_quantity
from gpuyard.spec.resolved import Pool

_NODE_POOL = "karpenter.sh/nodepool"
# Pulumi would take `quota: {secure: "50%"}` for a secret.
_TAKEN = ("default", "secure", SYSTEM_POOL)


class Draft(NamedTuple):
    """A pool's nodes, and its keys in the stack file, which later steps add to."""

    group: Group
    keys: Json


def draft_pools(snapshot: Snapshot, existing: Json, autoscaled: bool, notes: Notes) -> dict[str, Draft]:
    """The pools by name. `autoscaled` says whether Cluster Autoscaler runs."""
    groups = node_groups(snapshot, notes)
    if kept := _for_the_platform(groups, snapshot):
        groups = [group for group in groups if group is not kept]
        notes.comment(("pools",), f"In no pool, so that controllers and unqueued pods have room: {some(kept.names)}.")
    stems, taken = Counter(_stem(group) for group in groups), {*_TAKEN, *_names_in_kueue(snapshot)}
    drafts: dict[str, Draft] = {}
    for group in groups:
        size = f"x{group.gpus.cards}" if group.gpus and stems[_stem(group)] > 1 else ""
        name = free_name(f"{_stem(group)} {size}", drafts, "pool")
        if name in taken:
            name = free_name(f"{name[:25]}-pool", {*taken, *drafts}, "pool")
        keys = {
            "hardware": _hardware(name, group, snapshot, notes),
            **_members(name, group, snapshot, autoscaled, notes),
        }
        if group.gpus and group.gpus.sharing:
            keys["sharing"] = group.gpus.sharing
        if group.taints:
            keys["taints"] = list(map(str, group.taints))
        drafts[name] = Draft(group, keys | _fabric(group, existing, notes))
        _note_odd_nodes(name, group, notes)
    used = {labels_of(node).get(_NODE_POOL) for node in snapshot["nodes"]}
    notes.gap(
        "nodes",
        (name_of(each) for each in snapshot["nodepools"] if name_of(each) not in used),
        "These NodePools of Karpenter have no nodes now, so their hardware is unknown.",
        f"Write a pool for each, with `selector: {{{_NODE_POOL}: NAME}}`.",
    )
    return dict(sorted(drafts.items()))


def _for_the_platform(groups: list[Group], snapshot: Snapshot) -> Group | None:
    """Of the groups without GPUs and taints, the one that runs most of Kubernetes' own pods, or else the smallest."""

    def rank(group: Group) -> tuple[int, int]:
        pods = (pod for name in group.names for pod in snapshot.pods_by_node[name] if not is_daemon(pod))
        own = sum(pod["metadata"]["namespace"].startswith(("kube-", "openshift-")) for pod in pods)
        return -own, int(group.capacity("cpu"))

    return min((each for each in groups if not each.gpus and any(map(is_open, each.nodes))), key=rank, default=None)


def _names_in_kueue(snapshot: Snapshot) -> set[str]:
    """The names with which a pool's flavor, cohort or queues would clash. A cohort may exist only as a name."""
    specs = [each.get("spec", {}) for each in (*snapshot["clusterqueues"], *snapshot["cohorts"])]
    named = {spec[key] for spec in specs for key in ("cohort", "cohortName", "parentName") if key in spec}
    kinds = ("resourceflavors", "cohorts", "localqueues", "clusterqueues")
    return named | {name_of(each).rpartition(".")[2] for kind in kinds for each in snapshot[kind]}


def _stem(group: Group) -> str:
    if not (gpus := group.gpus):
        machine = group.labels.get(INSTANCE_TYPE, "")
        return f"cpu {machine.lower().removeprefix('standard_') or group.capacity('cpu')}"
    card = gpus.card if isinstance(gpus.card, str) else gpus.card["name"]
    # Without the memory and the board's form, which `hardware` gives.
    words = [word for word in card.lower().split("-") if word not in ("nvidia", "tesla", "geforce", "sxm", "pcie")]
    divided = "mig" if "mig" in gpus.sharing else "shared" if gpus.sharing else ""
    return f"{' '.join(word for word in words if not word.endswith('gb') or len(words) == 1)[:18]} {divided}"


def _hardware(name: str, group: Group, snapshot: Snapshot, notes: Notes) -> Json:
    cpu, gib = usable_size(group, snapshot)
    cpus, memory = group.capacity("cpu"), group.capacity("memory") // GIB
    if cpu != cpus or gib != memory:
        text = f"Lowered from {cpus} CPUs and {memory}Gi, so that a job of a whole node fits beside the system's pods."
        notes.comment(("pools", name, "hardware"), text)
    gpus = {"gpu": group.gpus.card, "gpus": group.gpus.cards} if group.gpus else {}
    return gpus | {"cpu": cpu, "memory": bytes_quantity(gib * GIB)}


def _members(name: str, group: Group, snapshot: Snapshot, autoscaled: bool, notes: Notes) -> Json:
    scales = autoscaled or any(_NODE_POOL in labels_of(node) for node in group.nodes)
    if not (selector := exact_selector(group, snapshot["nodes"])):
        if scales:
            message = "No labels select exactly these nodes, so the pool names them, and loses any that is replaced."
            notes.gap("nodes", [f"pools.{name}"], message, "Give their node group a label, and use it as `selector`.")
        return {"nodes": group.names}
    if scales:
        text = "An autoscaler may size these nodes' group. `max` is today's number: raise it to the group's limit."
        notes.comment(("pools", name, "nodes"), text)
    return {"selector": selector, "nodes": {"min": 0, "max": len(group.nodes)} if scales else len(group.nodes)}


def _fabric(group: Group, existing: Json, notes: Notes) -> Json:
    offered = {key for node in group.nodes for key, count in node["status"]["capacity"].items() if amount(count)}
    is_whole = not (group.gpus and group.gpus.sharing)
    if (devices := int(group.capacity(EFA))) and existing["distribution"] == "eks" and is_whole:
        return {"fabric": {"kind": "efa", "devices": devices}}
    if resources := sorted(key for key in offered if key == EFA or is_rdma(key)):
        notes.gap(
            "fabric",
            group.names,
            f"They offer {some(resources)}, which gpuyard's queues do not count and its jobs do not ask for. "
            "A pool's `fabric` would install a second device plugin beside the one that runs.",
            "To hand RDMA over, remove that one in a quiet hour, and add `fabric` with the nodes' interfaces.",
        )
    return {}


def _note_odd_nodes(name: str, group: Group, notes: Notes) -> None:
    common = set(group.taints)
    for node in group.nodes:
        if more := lasting_taints(node) - common:
            message = f"Unlike the rest of {name}, they have the taint {some(map(str, more))}, which keeps jobs off."
            notes.gap("nodes", [name_of(node)], message, "Remove it, or give them a pool of their own.")
        if node.get("spec", {}).get("unschedulable"):
            message = "They are cordoned, but count towards their pool's size."
            notes.gap("nodes", [name_of(node)], message, "If that is to last, list them in the pool's `maintenance`.")


def spare_running_pods(
    drafts: Mapping[str, Draft], pools: Mapping[str, Pool], snapshot: Snapshot, notes: Notes
) -> None:
    """Gives `tainted: false` to each pool in which gpuyard's own taint would harm a pod or leave none a node."""
    new = {name: set(pool.taints) - set(pool.spec.taints) for name, pool in pools.items()}
    for name, draft in drafts.items():
        if not new[name]:
            continue
        taint = some(map(str, new[name]))
        if "pods" in snapshot.unread:
            _untaint(name, draft, f"Pods could not be listed, so some may not tolerate {taint}.", notes)
        elif pods := shut_out(_users(draft.group, pools[name], snapshot), new[name]):
            _untaint(name, draft, f"These pods do not tolerate {taint}: {some(map(full_name, pods))}.", notes)
    closed = {
        node for name, each in drafts.items() if new[name] and "tainted" not in each.keys for node in each.group.names
    }
    if any(is_open(node) and name_of(node) not in closed for node in snapshot["nodes"]):
        return
    if open_now := [name for name, each in drafts.items() if any(map(is_open, each.group.nodes))]:
        name = min(open_now, key=lambda name: pools[name].gpus_per_node * pools[name].max_nodes)
        _untaint(name, drafts[name], "With gpuyard's taint, no node would be left for controllers.", notes)
    else:
        message = "No node takes a pod that tolerates nothing, so gpuyard's controllers could not start."
        notes.gap("nodes", map(name_of, snapshot["nodes"]), message, "Add a node without taints before you deploy.")


def _untaint(name: str, draft: Draft, why: str, notes: Notes) -> None:
    draft.keys["tainted"] = False
    notes.comment(
        ("pools", name, "tainted"), f"{why} Without the taint, pods that have no quota can use the CPUs here."
    )


def _users(group: Group, pool: Pool, snapshot: Snapshot) -> Iterable[Json]:
    """The pods on a pool's nodes, and those that wait for a device of its kind."""
    waiting = (pod for pod in snapshot.pods_by_node[""] if any(requested(pod, each) for each in pool.advertised))
    return [*waiting, *(pod for name in group.names for pod in snapshot.pods_by_node[name])]
