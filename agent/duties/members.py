"""Marks each node that starts to match a pool's selector, and frees each that stops."""

import logging
from collections.abc import Callable
from http import HTTPStatus

from gpuyard.agent.nodes.marks import ANNOTATIONS, annotations_of, labels_of
from gpuyard.agent.nodes.membership import Membership
from gpuyard.agent.view import ClusterView
from gpuyard.kube.client import Json
from gpuyard.kube.errors import ApiError

SECONDS = 0.25
_NODES = "/api/v1/nodes"
_RETRY_SECONDS = 5
# Node Feature Discovery adds about a hundred labels to each node.
_DROPPED_LABELS = "feature.node.kubernetes.io/"

log = logging.getLogger(__name__)


class Settings(Membership):
    pass


def start(view: ClusterView, settings: Settings) -> Callable[[float], None]:
    read = {key for pool in settings.pools.values() for key in (*pool.selector, *pool.marks.labels)}

    def trim(node: Json) -> Json:
        labels = {key: text for key, text in labels_of(node).items() if key in read or _DROPPED_LABELS not in key}
        annotations = {key: text for key, text in annotations_of(node).items() if key in ANNOTATIONS}
        identity = {key: node["metadata"][key] for key in ("name", "uid", "resourceVersion")}
        metadata = identity | {"labels": labels, "annotations": annotations}
        return {"metadata": metadata, "spec": {"taints": node["spec"].get("taints", [])}}

    nodes = view.follow(_NODES, trim)
    # By the node's UID: the version that was last looked at, and the time at which to try it again after a refusal.
    seen: dict[str, tuple[str, float | None]] = {}

    def step(now: float) -> None:
        nonlocal seen
        earlier, seen, refusal = seen, {}, None
        for node in nodes.objects():
            name, uid, version = (node["metadata"][key] for key in ("name", "uid", "resourceVersion"))
            last, retry = earlier.get(uid, ("", None))
            if last == version and (retry is None or now < retry):
                seen[uid] = earlier[uid]
                continue
            seen[uid] = version, None
            if settings.is_changing_hands(node) or not (patch := settings.patch(node)):
                continue
            try:
                nodes.wrote(view.kube.merge(f"{_NODES}/{name}", patch))
                log.info("%s %s", name, _outcome(settings.claims(node)))
            except ApiError as error:  # one node's refusal must not hold up the others
                seen[uid] = version, now + _RETRY_SECONDS
                refusal = refusal if error.status in (HTTPStatus.CONFLICT, HTTPStatus.NOT_FOUND) else error
        if refusal:
            raise refusal

    return step


def _outcome(claims: list[str]) -> str:
    if len(claims) > 1:
        return f"matches the pools {' and '.join(claims)}, and takes no new pods until it matches only one"
    return f"is in the pool {claims[0]}" if claims else "is in no pool"
