"""Cordons the nodes of one pool that are in maintenance.

The resource exists even while there are none. Pulumi deletes last, so with a resource for each node, a repaired node
would be uncordoned only after the pool had been validated without it.
"""

from collections.abc import Sequence
from typing import NotRequired

import pulumi
from pulumi.dynamic import Resource

from gpuyard.components.base import KubeAccess
from gpuyard.components.dynamic.kube_api import NODES, connect, find_node
from gpuyard.components.dynamic.provider import KubeInputs, Outputs, Provider
from gpuyard.spec.names import POOL_LABEL

_ANNOTATION = "gpuyard.io/maintenance"


class CordonInputs(KubeInputs):
    pool: str
    nodes: list[str]
    cordonedBefore: NotRequired[list[str]]
    """An output: those of the nodes that somebody else had cordoned first."""


class CordonProvider(Provider[CordonInputs]):
    """Cordons the listed nodes, and uncordons those that have left the list."""

    id_key = "pool"
    watched = ("nodes", "kubeconfig", "context")

    def on_update(self, old: CordonInputs | None, new: CordonInputs) -> Outputs:
        earlier, known = (old["nodes"], old.get("cordonedBefore", [])) if old else ([], [])
        theirs = {*known, *_cordon(new, new["nodes"], earlier)} & {*new["nodes"]}
        return {**new, "cordonedBefore": sorted(theirs)} if theirs else new

    def on_refresh(self, old: CordonInputs) -> Outputs:
        """Drops the nodes that somebody has uncordoned, so that the next update cordons them again."""
        found = {name: find_node(connect(old), name) for name in old["nodes"]}
        return {**old, "nodes": [name for name, node in found.items() if not node or node["spec"].get("unschedulable")]}

    def on_delete(self, old: CordonInputs) -> None:
        """Nobody has said that the nodes are repaired, so one that was cordoned before stays so."""
        _cordon(old, [], old["nodes"], kept=old.get("cordonedBefore", []))


def _cordon(inputs: CordonInputs, wanted: Sequence[str], earlier: Sequence[str], kept: Sequence[str] = ()) -> list[str]:
    """Cordons the nodes in `wanted`, and uncordons the rest of `earlier` but `kept`. Returns those that others had."""
    if not (wanted or earlier):
        return []
    api, pool = connect(inputs), inputs["pool"]
    nodes = {name: find_node(api, name) for name in (*earlier, *wanted)}
    for name in wanted:
        if not (node := nodes[name]):
            # On EKS, a bad node is usually replaced, and that must not fail the next update.
            pulumi.log.warn(f"There is no node {name}, but it lowers quota. Take it off pools.{pool}.maintenance.")
        elif (actual := node["metadata"].get("labels", {}).get(POOL_LABEL)) != pool:
            where = f"the pool {actual}" if actual else "no pool"
            raise ValueError(f"pools.{pool}.maintenance names {name}, which is in {where}.")
    for name in (name for name, node in nodes.items() if node):
        out = name in wanted
        patch = {
            "metadata": {"annotations": {_ANNOTATION: pool if out else None}},
            "spec": {} if name in kept else {"unschedulable": out or None},
        }
        api.merge(f"{NODES}/{name}", patch)
    return [
        name
        for name, node in nodes.items()
        if node and node["spec"].get("unschedulable") and _ANNOTATION not in node["metadata"].get("annotations", {})
    ]


class Cordon(Resource, module="gpuyard", name="Cordon"):
    """Keeps `nodes`, which must belong to `pool`, cordoned."""

    def __init__(
        self, name: str, pool: str, nodes: Sequence[str], access: KubeAccess, opts: pulumi.ResourceOptions
    ) -> None:
        props = {"pool": pool, "nodes": list(nodes), **access.inputs}
        super().__init__(CordonProvider(), name, props, opts)
