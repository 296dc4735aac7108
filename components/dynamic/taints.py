"""Marks a node that a pool lists by name, and leaves it as it was when it is released.

`spec.taints` is an atomic list: whoever applies it replaces everybody's entries. So this provider edits the list. It
sets the labels in the same request, before the node's NodePatch does, in order to record the values that they replace.
"""

from typing import NotRequired

import pulumi
from pulumi.dynamic import Resource

from gpuyard.agent.nodes.marks import SELECTED, Marks, annotations_of, identity, marking
from gpuyard.components.base import KubeAccess
from gpuyard.components.dynamic.kube_api import connect, find_node
from gpuyard.components.dynamic.node_edits import edit_node, unrecorded_labels
from gpuyard.components.dynamic.provider import KubeInputs, Outputs, Provider
from gpuyard.kube.client import Json
from gpuyard.spec.resolved.pool import GATE


class NodeTaintsInputs(KubeInputs):
    node: str
    taints: list[Json]
    labels: NotRequired[dict[str, str]]
    """The pool's labels. The state of an earlier version lacks them."""
    gate: NotRequired[Json]
    """The health controller's taint for untested nodes, which a node gets as it joins its pool."""


class NodeTaintsProvider(Provider[NodeTaintsInputs]):
    """Patches the node, and tries again if somebody else changed it meanwhile."""

    id_key = "node"
    watched = ("taints", "labels", "gate", "kubeconfig", "context")

    def on_update(self, old: NodeTaintsInputs | None, new: NodeTaintsInputs) -> Outputs:
        marks = Marks(labels=new.get("labels", {}), taints=new["taints"], gated=bool(new.get("gate")))
        if not edit_node(connect(new), new["node"], lambda node: marking(node, marks, ours=unrecorded_labels(node))):
            raise ValueError(f"The cluster has no node called {new['node']}. See `kubectl get nodes`.")
        return new

    def on_refresh(self, old: NodeTaintsInputs) -> Outputs:
        """Drops the taints that have gone from the node, so that the next update puts them back."""
        node = find_node(connect(old), old["node"]) or {"spec": {}}
        present = [identity(taint) for taint in node["spec"].get("taints", [])]
        return {**old, "taints": [taint for taint in old["taints"] if identity(taint) in present]}

    def on_delete(self, old: NodeTaintsInputs) -> None:
        """Pulumi deletes last, so by now a pool's selector may have taken the node over."""
        edit_node(connect(old), old["node"], _release)


def _release(node: Json) -> Json | None:
    return None if SELECTED in annotations_of(node) else marking(node, None)


class NodeTaints(Resource, module="gpuyard", name="NodeTaints"):
    """Keeps `marks` on `node`. When it is deleted, the node gets back the labels and taints that it had."""

    def __init__(self, name: str, node: str, marks: Marks, access: KubeAccess, opts: pulumi.ResourceOptions) -> None:
        props = {
            "node": node,
            "taints": marks.taints,
            "labels": marks.labels,
            **({"gate": GATE.model_dump()} if marks.gated else {}),
            **access.inputs,
        }
        super().__init__(NodeTaintsProvider(), name, props, opts)
