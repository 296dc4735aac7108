"""Where a probe's pod is in its life, read from its status."""

import re
from typing import Literal, NamedTuple

from gpuyard.kube.client import Json

Phase = Literal["without a pod", "unplaced", "starting", "refused", "running", "finished", "failed"]

NO_IMAGE = "the probe's image cannot be pulled"

_PULL_FAILED = {"ErrImagePull", "ImagePullBackOff"}
# What registries answer, as containerd and CRI-O pass it on. Any other failed pull may succeed at the next try.
_MISSING_OR_DENIED = re.compile(
    r"not found|(manifest|name) unknown|does not exist|access denied|denied:|unauthorized|forbidden"
    r"|authorization failed|no basic auth credentials",
    re.IGNORECASE,
)
# This is containerd's own store having lost a layer, and not the registry's answer.
_LOST_LAYER = re.compile(r"content digest \S+ not found")


class PodState(NamedTuple):
    phase: Phase
    detail: str = ""
    """A finished pod's output, or else the reason."""


def pod_state(pod: Json | None, last: PodState) -> PodState:
    """`last` is its state at the previous look, since some kubelets drop a failed pull's cause while they back off."""
    if not pod:
        return PodState("without a pod")
    status = pod["status"]
    state = (status.get("containerStatuses") or [{}])[0].get("state", {})
    if end := state.get("terminated"):
        message = end.get("message", "")
        if end["exitCode"] == 0:
            return PodState("finished", message)
        why = status.get("message") or (message.strip().splitlines() or [""])[-1][:300]
        return PodState("failed", f"the probe ended with code {end['exitCode']} ({end.get('reason')}) {why}".strip())
    if status["phase"] == "Failed":
        return PodState("failed", f"the node refused the probe: {status.get('message') or status.get('reason')}")
    if "running" in state:
        return PodState("running")
    for condition in status.get("conditions", []):
        if condition["type"] == "PodScheduled" and condition["status"] == "False":
            return PodState("unplaced", condition.get("message", ""))
    waiting = state.get("waiting", {})
    return _waiting(waiting.get("reason"), waiting.get("message", ""), last)


def _waiting(reason: str | None, message: str, last: PodState) -> PodState:
    hopeless = reason in _PULL_FAILED and _MISSING_OR_DENIED.search(_LOST_LAYER.sub("", message))
    if hopeless or reason == "InvalidImageName":
        return PodState("refused", f"{NO_IMAGE}: {message}")
    if reason == "ImagePullBackOff" and last.phase in ("starting", "refused") and last.detail:
        return last
    return PodState("refused" if reason == "CreateContainerConfigError" else "starting", message)
