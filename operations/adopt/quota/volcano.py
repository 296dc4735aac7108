"""Reads teams' quota from Volcano's queues."""

from collections import defaultdict
from collections.abc import Mapping

from gpuyard.kube.client import Json
from gpuyard.operations.adopt.amounts import amount, divided
from gpuyard.operations.adopt.notes import Notes
from gpuyard.operations.adopt.quota.grant import Grant, Target, gpu_capacity, shared_out
from gpuyard.operations.adopt.reading import Snapshot, name_of

_DEFAULT_QUEUE = "scheduling.volcano.sh/queue-name"


def volcano_grants(
    snapshot: Snapshot, teams: Mapping[str, Json], targets: Mapping[str, Target], notes: Notes
) -> list[Grant]:
    """What each queue gives the teams that have PodGroups in it. Queues that name no amount divide all by weight."""
    users = defaultdict(set)
    for group in snapshot["podgroups"]:
        users[group.get("spec", {}).get("queue") or "default"].add(group["metadata"]["namespace"])
    for name, namespace in teams.items():
        users[namespace["metadata"].get("annotations", {}).get(_DEFAULT_QUEUE)].add(name)
    specs = {name_of(each): each.get("spec") or {} for each in snapshot["queues"]}
    used = {name: spec for name, spec in specs.items() if users[name] & teams.keys()}
    grants = []
    for resource, pools in gpu_capacity(targets).items():
        promised = {name: _promised(spec, resource) for name, spec in used.items()}
        if not any(_promised(spec, resource) for spec in specs.values()):
            promised = divided(sum(pools.values()), {name: spec.get("weight", 1) for name, spec in used.items()})
        for name, spec in used.items():
            most = int(amount(spec["capability"][resource])) if resource in spec.get("capability", {}) else None
            nominal = promised[name] if most is None else min(promised[name], most)
            grants += shared_out(users[name] & teams.keys(), resource, pools, nominal, most, None)
    unused = specs.keys() - used.keys() - {"default", "root"}
    notes.gap("quota", unused, "No team has a PodGroup in these queues of Volcano, so their quota is left out.")
    states = {name_of(each): each.get("status", {}).get("state", "Open") for each in snapshot["queues"]}
    notes.gap(
        "quota",
        (name for name in used.keys() | unused if states[name] == "Open" and targets),
        "These queues of Volcano admit jobs to the same GPUs as this file's queues, which are Kueue's.",
        "Before you deploy, close each with `vcctl queue operate --action close --name NAME`. Its jobs run on.",
    )
    return grants


def _promised(spec: Json, resource: str) -> int:
    amounts = (spec.get("deserved", {}), spec.get("guarantee", {}).get("resource", {}))
    return int(max(amount(each.get(resource, 0)) for each in amounts))
