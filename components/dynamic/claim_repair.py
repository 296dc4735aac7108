"""Recreates the PersistentVolumeClaims of shared stores that somebody has deleted.

Without a refresh, Pulumi does not notice that they are gone.
"""

from collections.abc import Sequence
from typing import TypedDict

import pulumi
from pulumi.dynamic import Resource
from pulumi.output import contains_unknowns

from gpuyard.components.base import KubeAccess
from gpuyard.components.dynamic.kube_api import by_name, connect, name_of, try_query
from gpuyard.components.dynamic.provider import KubeInputs, Outputs, Provider
from gpuyard.components.dynamic.volume_api import CLAIMS, VOLUMES, claims_path, reserve, wait
from gpuyard.kube.client import Json, KubeClient

# At its next update, the Kubernetes provider takes over the fields of a manager of this name without a conflict.
_MANAGER = "pulumi-kubernetes"


class ClaimPair(TypedDict):
    """The manifests of a PersistentVolume and of its claim."""

    volume: Json
    claim: Json
    id: str
    """The ID of the claim's Pulumi resource."""


class ClaimRepairInputs(KubeInputs):
    pairs: list[ClaimPair]


class ClaimRepairProvider(Provider[ClaimRepairInputs]):
    """Updates whenever a live claim is missing or not Bound."""

    fixed_id = "claims"

    def has_changes(self, old: ClaimRepairInputs, new: ClaimRepairInputs) -> bool:
        return try_query(new, lambda api: bool(_broken(api, new["pairs"])), False)

    def on_update(self, old: ClaimRepairInputs | None, new: ClaimRepairInputs) -> Outputs:
        api = connect(new)
        problems = [problem for pair in _broken(api, new["pairs"]) if (problem := _repair(api, pair))]
        if problems:
            raise ValueError("\n".join(problems))
        failure = "A recreated PersistentVolumeClaim did not bind. See `kubectl get pvc -A -l gpuyard.io/store`."
        wait(lambda: not _broken(api, new["pairs"]), failure)
        return {}


def _broken(api: KubeClient, pairs: Sequence[ClaimPair]) -> list[ClaimPair]:
    """The pairs whose claim is not Bound. One with an unknown ID is skipped, since the update creates it anyway."""
    live = by_name(api.items(CLAIMS))

    def is_bound(claim: Json | None) -> bool:
        return bool(claim and claim["status"].get("phase") == "Bound" and not _is_terminating(claim))

    known = (pair for pair in pairs if not contains_unknowns(pair))
    return [pair for pair in known if not is_bound(live.get(name_of(pair["claim"]["metadata"])))]


def _is_terminating(live: Json) -> bool:
    return "deletionTimestamp" in live["metadata"]


def _repair(api: KubeClient, pair: ClaimPair) -> str | None:
    """Recreates a pair's volume and claim where they are missing. Returns a message if that is not possible."""
    metadata, volume = pair["claim"]["metadata"], pair["volume"]["metadata"]["name"]
    namespace = api.find(f"/api/v1/namespaces/{metadata['namespace']}")
    if not namespace or _is_terminating(namespace):
        return (
            f"Somebody has deleted the namespace {metadata['namespace']}. Once it is gone, run `pulumi up --refresh`."
        )
    claim = api.find(claims_path(metadata["namespace"], metadata["name"]))
    if claim and _is_terminating(claim):
        return (
            f"Somebody has deleted the PersistentVolumeClaim {name_of(metadata)}, so no new pod can use it. "
            "Delete the pods that still mount it, finished or not, and `pulumi up` makes it again."
        )
    path = f"{VOLUMES}/{volume}"
    wait(
        lambda: not (live := api.find(path)) or not _is_terminating(live),
        f"The PersistentVolume {volume} is stuck in deletion.",
    )
    if not api.find(path):
        api.request("POST", VOLUMES, pair["volume"], fieldManager=_MANAGER)
    if claim:
        reserve(api, volume, claim["metadata"]["uid"])
    else:
        reserve(api, volume, None)
        api.request("POST", claims_path(metadata["namespace"]), pair["claim"], fieldManager=_MANAGER)
    return None


class ClaimRepair(Resource, module="gpuyard", name="ClaimRepair"):
    """Runs after the claims in `pairs`, and repairs them. Each pair has the keys of `ClaimPair`."""

    def __init__(self, name: str, pairs: Sequence[Json], access: KubeAccess, opts: pulumi.ResourceOptions) -> None:
        props = {"pairs": pairs, **access.inputs}
        super().__init__(ClaimRepairProvider(), name, props, opts)
