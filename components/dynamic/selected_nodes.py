"""Marks the nodes that pools' selectors match during an update, and frees them all at the end of the pools' life.

Between updates the agent does the same, with the same code.
"""

import time
from collections.abc import Iterator, Sequence

import pulumi
from pulumi.dynamic import CheckResult, Resource

from gpuyard.agent.nodes.marks import SELECTED, annotations_of, labels_of
from gpuyard.agent.nodes.membership import Membership, SelectedPool, selector_text
from gpuyard.components.base import KubeAccess
from gpuyard.components.dynamic.kube_api import NODES, connect, try_query
from gpuyard.components.dynamic.node_edits import edit_node, patched_labels, unrecorded_labels
from gpuyard.components.dynamic.provider import KubeInputs, Outputs, Provider, checked, say
from gpuyard.kube.client import Json, KubeClient
from gpuyard.spec.findings import nearest

# The API server loads changed admission policies once a second.
_POLICY_SECONDS = 2
_NO_POOLS = Membership(pools={}, named={}, created=[])
_SHOWN = 5


class SelectedNodesInputs(KubeInputs):
    membership: str
    """A `Membership`, as JSON."""


class SelectedNodesProvider(Provider[SelectedNodesInputs]):
    """Refuses selectors that overlap or find nothing, in a preview too."""

    fixed_id = "selected"
    watched = ("membership", "kubeconfig", "context")

    def on_check(self, old: SelectedNodesInputs | None, new: SelectedNodesInputs) -> CheckResult:
        settings = Membership.from_json(new["membership"])
        earlier = Membership.from_json(old["membership"]) if old else _NO_POOLS
        problems: list[str] = try_query(new, lambda api: list(refusals(settings, earlier, api.items(NODES))), [])
        return checked(new, *problems, key="membership")

    def has_changes(self, old: SelectedNodesInputs, new: SelectedNodesInputs) -> bool | None:
        """Also true if a node is not as it should be, which happens while the agent is down."""
        settings = Membership.from_json(new["membership"])
        return super().has_changes(old, new) or try_query(
            new, lambda api: any(map(settings.patch, api.items(NODES))), False
        )

    def on_update(self, old: SelectedNodesInputs | None, new: SelectedNodesInputs) -> Outputs:
        if old and old["membership"] != new["membership"]:
            # The running agent has the old settings, and would undo this until the new policy stops it.
            time.sleep(_POLICY_SECONDS)
        settings = Membership.from_json(new["membership"])
        for line in notes(settings, _mark(connect(new), settings)):
            say(line)
        return new

    def on_delete(self, old: SelectedNodesInputs) -> None:
        """The agent's rights depend on this resource, so they are gone by now."""
        _mark(connect(old), _NO_POOLS)


def _mark(api: KubeClient, settings: Membership) -> list[Json]:
    """Puts every node into its pool or out of it. Returns the nodes as they were before."""
    nodes = api.items(NODES)
    for name in (node["metadata"]["name"] for node in nodes if settings.patch(node)):
        node = edit_node(api, name, lambda node: settings.patch(node, unrecorded_labels(node)))
        if node and SELECTED in annotations_of(node) and (keys := patched_labels(node)):
            # The node was in a pool by name, and its NodePatch is deleted later. A label with a second owner stays.
            shared = {key: value for key, value in labels_of(node).items() if key in keys}
            metadata = {"name": name, "uid": node["metadata"]["uid"], "labels": shared}
            api.apply({"apiVersion": "v1", "kind": "Node", "metadata": metadata}, "gpuyard-selected")
    return nodes


def refusals(settings: Membership, earlier: Membership, nodes: Sequence[Json]) -> Iterator[str]:
    """Nodes that two pools want, and new selectors that find no node for a pool that must have some."""
    wanted_twice: dict[tuple[str, ...], list[str]] = {}
    for node in nodes:
        if len(claims := settings.claims(node)) > 1:
            wanted_twice.setdefault(tuple(claims), []).append(node["metadata"]["name"])
    for pools, names in wanted_twice.items():
        whys = (
            f"{name} (selector {selector_text(settings.pools[name].selector)})" if name in settings.pools else name
            for name in pools
        )
        yield (
            f"{_listed(names)} would be in the pools {' and '.join(whys)}, and a node can be in only one. "
            "Add a label to a selector, or change the nodes' labels."
        )
    for name, pool in settings.pools.items():
        # A pool that has lost its nodes is for validation to report, and must not block other changes.
        is_new = name not in earlier.pools or earlier.pools[name].selector != pool.selector
        if is_new and pool.min_nodes and not any(name in settings.matching(node) for node in nodes):
            yield (
                f"pools.{name}.selector matches no node. {_why_none(pool, nodes)} "
                f"If the pool may be empty, write `nodes: {{min: 0, max: {pool.max_nodes}}}`."
            )


def notes(settings: Membership, nodes: Sequence[Json]) -> Iterator[str]:
    """What to say about each pool that has no nodes, or more than its quota counts on."""
    for name, pool in settings.pools.items():
        count = sum(name in settings.matching(node) for node in nodes)
        if not count:
            yield f"pools.{name}.selector matches no node now. {_why_none(pool, nodes)}"
        elif count > pool.max_nodes:
            yield f"pools.{name}.selector matches {count} nodes, but quota counts on {pool.max_nodes}. Raise `nodes`."


def _why_none(pool: SelectedPool, nodes: Sequence[Json]) -> str:
    labels = [labels_of(node) for node in nodes]
    for key, value in pool.selector.items():
        if not (values := sorted({each[key] for each in labels if key in each})):
            near = nearest(key, sorted({other for each in labels for other in each}))
            return f"No node has the label {key}." + (f" Did you mean {near}?" if near else "")
        if value not in values:
            return f"No node has {key}={value}; the nodes have {_listed([repr(each) for each in values])}."
    return f"No node has all of {selector_text(pool.selector)}."


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _SHOWN} more" if len(names) > _SHOWN else ""
    return ", ".join(sorted(names)[:_SHOWN]) + more


class SelectedNodes(Resource, module="gpuyard", name="SelectedNodes"):
    """Stands for the marks on all the nodes that selectors match."""

    def __init__(self, name: str, settings: Membership, access: KubeAccess, opts: pulumi.ResourceOptions) -> None:
        super().__init__(SelectedNodesProvider(), name, {"membership": settings.to_json(), **access.inputs}, opts)
