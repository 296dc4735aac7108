"""A workload's objects, sent to a cluster with the user's own rights."""

from contextlib import suppress

from gpuyard.components.kubernetes import Manifest
from gpuyard.kube.client import KubeClient
from gpuyard.kube.errors import ApiError
from gpuyard.spec.workloads.team_info import CONFIG_MAP, CONFIG_MAP_KEY, TeamInfo


def team_in_cluster(kube: KubeClient, team: str) -> TeamInfo:
    found = kube.find(f"/api/v1/namespaces/{team}/configmaps/{CONFIG_MAP}") or {}
    try:
        return TeamInfo.model_validate_json(found.get("data", {}).get(CONFIG_MAP_KEY, ""))
    except ValueError:
        raise ApiError(f"The namespace {team} holds no facts of a team (the ConfigMap {CONFIG_MAP}).") from None


def _collection(body: Manifest) -> str:
    root = "api" if body["apiVersion"] == "v1" else "apis"
    return f"/{root}/{body['apiVersion']}/namespaces/{body['metadata']['namespace']}/{body['kind'].lower()}s"


def _path(body: Manifest) -> str:
    return f"{_collection(body)}/{body['metadata']['name']}"


def submit(kube: KubeClient, bodies: list[Manifest]) -> None:
    """Creates all of `bodies` or none, and changes nothing that exists. The others are deleted with the last."""
    # A name that is taken is best told by the object that the user knows.
    for body in reversed(bodies):
        if kube.find(_path(body)):
            kind, metadata = body["kind"], body["metadata"]
            raise ApiError(f"The {kind} {metadata['name']} exists already. Delete it, or choose another name.")
    made: list[Manifest] = []
    try:
        for body in bodies:
            made.append(kube.request("POST", _collection(body), body, fieldValidation="Strict"))
    except ApiError:
        for body in made:
            with suppress(ApiError):
                kube.delete(_path(body))
        raise
    *parts, whole = made
    owner = {key: whole[key] for key in ("apiVersion", "kind")} | {
        key: whole["metadata"][key] for key in ("name", "uid")
    }
    # A canary is of the same kind as its server, and stands by itself.
    for body in (body for body in parts if body["kind"] != whole["kind"]):
        kube.merge(_path(body), {"metadata": {"ownerReferences": [owner]}})
