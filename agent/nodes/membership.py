"""Decides which pool each node belongs to, from the pools' selectors."""

from collections.abc import Collection, Mapping

from gpuyard.agent.nodes import marks
from gpuyard.agent.nodes.marks import BEFORE, SELECTED, Marks, annotations_of, labels_of
from gpuyard.kube.client import Json
from gpuyard.spec.names import POOL_LABEL
from gpuyard.validation.records import Record


class SelectedPool(Record):
    """A pool that finds its nodes by label."""

    selector: dict[str, str]
    marks: Marks
    min_nodes: int
    max_nodes: int


class Membership(Record):
    """All that decides which pool a node is in."""

    pools: dict[str, SelectedPool]
    named: dict[str, str]
    """The pool of each node that the stack file lists by name."""
    created: list[str]
    """The pools whose nodes gpuyard creates, and which join the cluster with their labels."""

    def matching(self, node: Json) -> list[str]:
        """The pools whose selectors match the node."""
        labels = labels_of(node).items()
        return [name for name, pool in sorted(self.pools.items()) if pool.selector.items() <= labels]

    def fixed_pool(self, node: Json) -> str | None:
        """The pool that the node is in whatever the selectors say."""
        label = labels_of(node).get(POOL_LABEL)
        created = label if label in self.created and SELECTED not in annotations_of(node) else None
        return self.named.get(node["metadata"]["name"], created)

    def claims(self, node: Json) -> list[str]:
        """All the pools that want the node. More than one is a conflict."""
        fixed = self.fixed_pool(node)
        return [*([fixed] if fixed else []), *self.matching(node)]

    def patch(self, node: Json, ours: Collection[str] = ()) -> Json | None:
        """The merge patch that puts the node into its pool or takes it out. None if it is as it should be.

        A node that two pools want stays in the one that it is in, if any, and is tainted. `ours` is as for `marking`.
        """
        claims, selected = self.claims(node), SELECTED in annotations_of(node)
        current = labels_of(node).get(POOL_LABEL, "")
        ours = {POOL_LABEL, *ours, *(self.pools[current].marks.labels if selected and current in self.pools else ())}
        if self.fixed_pool(node):
            patch = None
        elif len(claims) == 1 or (selected and current in claims):
            pool = self.pools[current if current in claims else claims[0]]
            patch = marks.marking(node, pool.marks, selected=True, ours=ours)
        else:
            patch = marks.marking(node, None, ours=ours) if selected else None
        patch = marks.with_conflict(node, patch, len(claims) > 1)
        return patch if marks.changes(node, patch) else None

    def is_changing_hands(self, node: Json) -> bool:
        """Whether the node is marked by a name that these settings lack, so that an update must be under way."""
        annotations = annotations_of(node)
        return BEFORE in annotations and SELECTED not in annotations and node["metadata"]["name"] not in self.named


def selector_text(selector: Mapping[str, str]) -> str:
    """The selector as `kubectl get nodes --selector` takes it."""
    return ",".join(f"{key}={value}" for key, value in sorted(selector.items()))
