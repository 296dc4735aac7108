"""What an update would do to resources, from two renderings. It needs no state, so it cannot see drift."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from graphlib import TopologicalSorter
from typing import Any

from gpuyard.components.cluster.volume_guard import GUARDS
from gpuyard.components.immutable import IMMUTABLE, NODE_GROUP, forcing_inputs
from gpuyard.components.protection import RECORD
from gpuyard.components.rename_guard import RENAME_GATE
from gpuyard.operations.render import render
from gpuyard.spec.resolved import Cluster
from gpuyard.stacks.ai_cluster import AiCluster

__all__ = ["BOOKKEEPING", "NODE_GROUP", "Change", "changes"]

Resource = dict[str, Any]

BOOKKEEPING = (RECORD, RENAME_GATE, *GUARDS)
"""The types of resources that only guard others. A plan leaves them out."""

_HOLD_DATA = ("Cluster", "FileSystem", "LustreFileSystem", "Bucket", "Instance", "Namespace")
# The fields for which the Kubernetes provider replaces a volume or a claim, or itself and so every object.
_IMMUTABLE_IN_KUBERNETES = {
    "kubernetes:core/v1:PersistentVolume": ("spec.csi", "spec.local", "spec.nfs"),
    "kubernetes:core/v1:PersistentVolumeClaim": ("spec.accessModes", "spec.storageClassName", "spec.volumeName"),
    "pulumi:providers:kubernetes": ("clusterIdentifier",),
}


@dataclass(frozen=True)
class Change:
    op: str
    """create, update, replace or delete."""
    resource: Resource
    """As it was, unless it is new."""
    fields: tuple[str, ...] = ()
    """The inputs that change; for a replacement, those that force it."""
    successor: Resource | None = None
    existing_id: str | None = None
    """Of the store that the file names in place of a deleted one. If that is the same store, it is only handed over."""

    @property
    def kind(self) -> str:
        return str(self.resource["type"].rpartition(":")[2])

    @property
    def loses_data(self) -> bool:
        stays = self.resource["retainOnDelete"] or self.resource["inputs"].get("skipFinalSnapshot") is False
        return self.op in ("replace", "delete") and self.kind in _HOLD_DATA and not stays

    @property
    def refused(self) -> bool:
        """The protection that is deployed counts, so lifting it takes an update of its own."""
        return self.op in ("replace", "delete") and bool(self.resource["protect"])


def changes(base: Cluster, cluster: Cluster) -> list[Change]:
    """Sorted by URN, without components."""
    (before, read_before), (after, read_after) = _resources(base), _resources(cluster)
    moved = bool(base.region and cluster.region and base.region != cluster.region)
    found = {urn: Change("delete", before[urn], existing_id=read_after.get(urn)) for urn in before.keys() - after}
    replaced = {urn for urn in read_before.keys() | read_after.keys() if read_before.get(urn) != read_after.get(urn)}
    for urn in _sources_first(after):
        old, new = before.get(urn), after[urn]
        if not old:
            found[urn] = Change("create", new)
            continue
        inputs = _future_inputs(old, new, replaced)
        if moved and new["type"] in IMMUTABLE:
            forcing = ["aws:region"]
        elif new["provider"] in replaced:
            forcing = ["cluster"]
        else:
            forcing = [*forcing_inputs(new["type"], old["inputs"], inputs), *_forcing_paths(old, new, inputs)]
        if forcing:
            found[urn] = Change("replace", old, tuple(dict.fromkeys(forcing)), new)
            replaced.add(urn)
        elif fields := sorted(key for key in old["inputs"] | inputs if old["inputs"].get(key) != inputs.get(key)):
            found[urn] = Change("update", old, tuple(fields), new)
    return [found[urn] for urn in sorted(found)]


def _resources(cluster: Cluster) -> tuple[dict[str, Resource], dict[str, str]]:
    """By URN: the stack's own resources, and the ids of the stores that it only reads."""
    resources = render(lambda: AiCluster(cluster.name, cluster))
    own = {each["id"]: each for each in resources if not each["type"].startswith(("gpuyard:", *BOOKKEEPING))}
    ids = {_recorded_urn(each): each["inputs"].get("physicalId") for each in resources if each["type"] == RECORD}
    return own, {urn: identifier for urn, identifier in ids.items() if urn not in own}


def _recorded_urn(record: Resource) -> str:
    return f"{record['id'].partition(RECORD)[0]}{record['inputs']['kind']}::{record['inputs']['resource']}"


def _sources_first(resources: dict[str, Resource]) -> Iterable[str]:
    graph = {
        urn: [source for source in (*each["dependsOn"], each["provider"]) if source in resources]
        for urn, each in resources.items()
    }
    return TopologicalSorter(graph).static_order()


_NEW = object()
"""An input that comes from a replaced resource. It reads the same in both renderings, but will not be."""


def _future_inputs(old: Resource, new: Resource, replaced: set[str]) -> dict[str, Any]:
    inputs = {
        key: _NEW if replaced.intersection(new["inputsFrom"].get(key, ())) else value
        for key, value in new["inputs"].items()
    }
    kept = [*new["ignoreChanges"], *(key for key in IMMUTABLE.get(new["type"], ()) if inputs.get(key) is None)]
    return inputs | {key: old["inputs"].get(key) for key in kept}


def _forcing_paths(old: Resource, new: Resource, inputs: dict[str, Any]) -> Iterator[str]:
    for path in (*_IMMUTABLE_IN_KUBERNETES.get(new["type"], ()), *new["replaceOnChanges"]):
        before = _at(old["inputs"], path)
        after = _at(inputs, path)
        if before != after and not (after is _NEW and before is None):
            yield path


def _at(value: Any, path: str) -> Any:
    """`path` is in Pulumi's syntax, such as `metadata.annotations["a.b/c"]`."""
    for quoted, plain in re.findall(r'\["(.*?)"\]|([^.\[\]]+)', path):
        if isinstance(value, dict):
            value = value.get(quoted or plain)
    return value
