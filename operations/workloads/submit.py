"""Creates a workload's objects in a cluster, with the user's own permissions."""

from contextlib import suppress

from gpuyard.components.kubernetes import Manifest
from gpuyard.kube.client import KubeClient
from gpuyard.kube.errors import ApiError
from gpuyard.spec.workloads.team_info import CONFIG_MAP, CONFIG_MAP_KEY, TeamInfo


def team_in_cluster(kube: KubeClient, team: str) -> TeamInfo:
    """The team's pools and volumes, from the ConfigMap that gpuyard puts in its namespace."""
    found = kube.find(f"/api/v1/namespaces/{team}/configmaps/{CONFIG_MAP}") or {}
    try:
        return TeamInfo.model_validate_json(found.get("data", {}).get(CONFIG_MAP_KEY, ""))
    except ValueError:
        raise ApiError(f"The namespace {team} is not a team's: it has no valid ConfigMap {CONFIG_MAP}.") from None


def _collection(body: Manifest) -> str:
    root = "api" if body["apiVersion"] == "v1" else "apis"
    return f"/{root}/{body['apiVersion']}/namespaces/{body['metadata']['namespace']}/{body['kind'].lower()}s"


def _path(body: Manifest) -> str:
    return f"{_collection(body)}/{body['metadata']['name']}"


def create_workload(kube: KubeClient, bodies: list[Manifest]) -> None:
    """Creates all of `bodies` or none, and changes nothing that exists.

    The last is the workload itself. It becomes the owner of the others, so that they are deleted with it.
    """
    # The workload comes first, so that a conflict names the object that the user knows.
    for body in reversed(bodies):
        if kube.find(_path(body)):
            kind, metadata = body["kind"], body["metadata"]
            raise ApiError(f"The {kind} {metadata['name']} exists already. Delete it, or choose another name.")
    created: list[Manifest] = []
    try:
        for body in bodies:
            created.append(kube.request("POST", _collection(body), body, fieldValidation="Strict"))
    except ApiError:
        for body in created:
            with suppress(ApiError):
                kube.delete(_path(body))
        raise
    *parts, workload = created
    owner = {key: workload[key] for key in ("apiVersion", "kind")} | {
        key: workload["metadata"][key] for key in ("name", "uid")
    }
    # A canary is of the same kind as its server, and gets no owner.
    for body in (body for body in parts if body["kind"] != workload["kind"]):
        kube.merge(_path(body), {"metadata": {"ownerReferences": [owner]}})
