"""How dynamic providers patch a node of an existing cluster."""

from collections.abc import Callable
from http import HTTPStatus

from gpuyard.agent.nodes.marks import BEFORE, annotations_of
from gpuyard.components.dynamic.kube_api import NODES, find_node
from gpuyard.kube.client import Json, KubeClient
from gpuyard.kube.errors import ApiError
from gpuyard.spec.names import POOL_LABEL

_ATTEMPTS = 10


def edit_node(api: KubeClient, name: str, patch_for: Callable[[Json], Json | None]) -> Json | None:
    """Patches the node, again if somebody else changed it meanwhile. Returns it, or None if there is no such node."""
    for attempts_left in reversed(range(_ATTEMPTS)):
        if not (node := find_node(api, name)) or not (patch := patch_for(node)):
            return node
        try:
            return api.merge(f"{NODES}/{name}", patch)
        except ApiError as error:
            if error.status not in (HTTPStatus.CONFLICT, HTTPStatus.NOT_FOUND) or not attempts_left:
                raise
    return None


def patched_labels(node: Json) -> set[str]:
    """The labels that only gpuyard's NodePatch holds, so that deleting it removes them."""
    ours, theirs = set[str](), set[str]()
    for entry in node["metadata"].get("managedFields", []):
        keys = {key.removeprefix("f:") for key in entry.get("fieldsV1", {}).get("f:metadata", {}).get("f:labels", {})}
        (ours if POOL_LABEL in keys and entry["manager"].startswith("pulumi-kubernetes") else theirs).update(keys)
    return ours - theirs


def unrecorded_labels(node: Json) -> set[str]:
    """The labels that an earlier version of gpuyard added, which kept no record of what they replaced."""
    return set() if BEFORE in annotations_of(node) else patched_labels(node)
