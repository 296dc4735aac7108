"""The patches that give a node its pool's labels and taints, and that leave it as it was before.

What must be undone is recorded in the node's annotations, in the same request as the change. Later versions read them.
"""

import json
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from gpuyard.kube.client import Json
from gpuyard.spec.names import CONFLICT_TAINT, FAULTY_TAINT, GATE_TAINT, HEALTH_TAINTS, POOL_LABEL
from gpuyard.validation.records import Record

OWNED = "gpuyard.io/taints"
"""The taints that gpuyard added, as JSON."""
BEFORE = "gpuyard.io/labels-before"
"""For each label that gpuyard set, the value that it had before, or null, as JSON."""
SELECTED = "gpuyard.io/selected"
"""Present on a node that is in its pool because of a selector, and not by name."""
ANNOTATIONS = (OWNED, BEFORE, SELECTED)

_GATE = {"key": GATE_TAINT, "value": HEALTH_TAINTS[GATE_TAINT], "effect": "NoSchedule"}
_CONFLICT = {"key": CONFLICT_TAINT, "effect": "NoSchedule"}


class Marks(Record):
    """What a pool puts on its nodes."""

    labels: dict[str, str]
    taints: list[dict[str, str]]
    gated: bool = False
    """Whether a node gets the health controller's taint for untested nodes as it joins."""


def labels_of(node: Json) -> dict[str, str]:
    return dict(node["metadata"].get("labels", {}))


def annotations_of(node: Json) -> dict[str, str]:
    return dict(node["metadata"].get("annotations", {}))


def identity(taint: Mapping[str, str]) -> tuple[str, str]:
    """A node holds one taint for each key and effect."""
    return taint["key"], taint["effect"]


def marking(node: Json, marks: Marks | None, *, selected: bool = False, ours: Collection[str] = ()) -> Json:
    """A merge patch that replaces the node's earlier marks with `marks`, or with None takes them all back.

    `ours` are the labels that gpuyard is known to have added, even if the node has no record of them.
    """
    labels, wanted = labels_of(node), marks.labels if marks else {}
    before = dict.fromkeys(ours) | _recorded(node, BEFORE, dict)
    kept = {key: before.get(key, labels.get(key)) for key in wanted}

    present = node["spec"].get("taints", [])
    owned = {identity(each) for each in _recorded(node, OWNED, list)}
    others = {identity(each) for each in present} - owned
    # A taint that is there already does the same work whatever its value, and its owner's pods may tolerate only that.
    added = {identity(each): each for each in (marks.taints if marks else ()) if identity(each) not in others}
    taints = [added.get(identity(each), each) for each in present if identity(each) in {*others, *added}]
    taints += [each for each in added.values() if each not in taints]
    if not marks:
        taints = [each for each in taints if each["key"] not in (GATE_TAINT, FAULTY_TAINT, CONFLICT_TAINT)]
    elif marks.gated and POOL_LABEL not in labels and identity(_GATE) not in others:
        taints.append(_GATE)

    annotations = {
        OWNED: json.dumps(list(added.values()), sort_keys=True) if added else None,
        BEFORE: json.dumps(kept, sort_keys=True) if kept else None,
        SELECTED: "true" if marks and selected else None,
    }
    return _patch(node, before | wanted, annotations, taints)


def with_conflict(node: Json, patch: Json | None, conflict: bool) -> Json:
    """`patch`, or one that changes nothing, with the taint for a node in two pools added or removed."""
    patch = patch or _patch(node, {}, {}, node["spec"].get("taints", []))
    taints = [each for each in patch["spec"]["taints"] if conflict or each["key"] != CONFLICT_TAINT]
    if conflict and all(each["key"] != CONFLICT_TAINT for each in taints):
        taints.append(_CONFLICT)
    return patch | {"spec": {"taints": taints}}


def changes(node: Json, patch: Json) -> bool:
    """Whether the patch would change the node."""
    metadata = patch["metadata"]
    return bool(
        metadata["labels"] or metadata["annotations"] or patch["spec"]["taints"] != node["spec"].get("taints", [])
    )


def _patch(
    node: Json, labels: Mapping[str, str | None], annotations: Mapping[str, str | None], taints: Sequence[Json]
) -> Json:
    """A patch replaces the whole list of taints, so it names the version of the node that it is based on."""
    has_labels, has_annotations = labels_of(node), annotations_of(node)
    metadata = {
        "resourceVersion": node["metadata"]["resourceVersion"],
        "labels": {key: value for key, value in labels.items() if has_labels.get(key) != value},
        "annotations": {key: value for key, value in annotations.items() if has_annotations.get(key) != value},
    }
    return {"metadata": metadata, "spec": {"taints": list(taints)}}


def _recorded(node: Json, annotation: str, kind: type) -> Any:
    """The annotation's JSON. It counts as empty if somebody has garbled it."""
    try:
        found = json.loads(annotations_of(node).get(annotation, ""))
    except ValueError:
        return kind()
    if isinstance(found, list) and kind is list:
        return [each for each in found if isinstance(each, dict) and {"key", "effect"} <= each.keys()]
    return found if isinstance(found, kind) else kind()
