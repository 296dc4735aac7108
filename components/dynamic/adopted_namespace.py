"""Labels and annotates a namespace that somebody else made, and puts it back as it was. It never deletes one."""

import json
import time
from collections.abc import Iterator, Mapping, Sequence

import pulumi
from pulumi.dynamic import Resource

from gpuyard.agent.ledger import TEAM_COPY
from gpuyard.components.base import KubeAccess
from gpuyard.components.dynamic.adopted_accounts import accounts_in, settle_accounts
from gpuyard.components.dynamic.kube_api import connect
from gpuyard.components.dynamic.provider import KubeInputs, Outputs, Provider
from gpuyard.kube.client import Json, KubeClient
from gpuyard.kube.conditions import is_true
from gpuyard.policies.adoption.live import listed
from gpuyard.policies.adoption.objects import made_for_a_team
from gpuyard.policies.adoption.taints import is_live
from gpuyard.spec.team import ORIGINAL

_PARTS = ("labels", "annotations")
# Long enough for Kubernetes to collect what is left of the workloads that the same update has just deleted.
_WAIT_SECONDS = 20


def marked(metadata: Json, wanted: Mapping[str, Mapping[str, str]]) -> Json:
    """A merge patch that sets the `wanted` labels and annotations, and restores those that are no longer wanted.

    What a key held before, or None, is kept in an annotation that the same request writes.
    """
    recorded = json.loads(metadata.get("annotations", {}).get(ORIGINAL, "{}"))
    patch: Json = {"resourceVersion": metadata["resourceVersion"]}
    original = {}
    for part in _PARTS:
        before = metadata.get(part, {}) | recorded.get(part, {})
        original[part] = {key: before.get(key) for key in wanted.get(part, ())}
        patch[part] = recorded.get(part, {}) | dict(wanted.get(part, {}))
    patch["annotations"][ORIGINAL] = json.dumps(original, sort_keys=True) if wanted else None
    return {"metadata": patch}


class AdoptedNamespaceInputs(KubeInputs):
    namespace: str
    labels: dict[str, str]
    annotations: dict[str, str]
    accounts: list[Json]


class AdoptedNamespaceProvider(Provider[AdoptedNamespaceInputs]):
    id_key = "namespace"
    watched = (*_PARTS, "accounts", "kubeconfig", "context")

    def on_update(self, old: AdoptedNamespaceInputs | None, new: AdoptedNamespaceInputs) -> Outputs:
        api, path = connect(new), _path(new["namespace"])
        metadata = api.request("GET", path)["metadata"]
        if made_for_a_team(metadata):
            raise ValueError(
                f"gpuyard created the namespace {new['namespace']}, so it cannot adopt it. Remove `adopt`."
            )
        api.merge(path, marked(metadata, {"labels": new["labels"], "annotations": new["annotations"]}))
        settle_accounts(api, new["namespace"], new["accounts"])
        return new

    def on_refresh(self, old: AdoptedNamespaceInputs) -> Outputs:
        """Drops what somebody has changed, so that the next update puts it back."""
        api = connect(old)
        metadata = (api.find(_path(old["namespace"])) or {}).get("metadata", {})
        present = accounts_in(api, old["namespace"])
        return {
            **old,
            "accounts": [each for each in old["accounts"] if each["metadata"]["name"] in present],
            "labels": dict(old["labels"].items() & metadata.get("labels", {}).items()),
            "annotations": dict(old["annotations"].items() & metadata.get("annotations", {}).items()),
        }

    def on_delete(self, old: AdoptedNamespaceInputs) -> None:
        api, path = connect(old), _path(old["namespace"])
        if namespace := api.find(path):
            api.merge(path, marked(namespace["metadata"], {}))
            settle_accounts(api, old["namespace"], [])
            # The agent writes this while the namespace has the team's label. It is a copy of part of its own ledger.
            api.delete(f"{path}/configmaps/{TEAM_COPY}")


class AdoptedNamespace(Resource, module="gpuyard", name="AdoptedNamespace"):
    """Gives a namespace that exists the labels and annotations of `metadata`, and `accounts`, while this exists."""

    def __init__(
        self, name: str, metadata: Json, accounts: Sequence[Json], access: KubeAccess, opts: pulumi.ResourceOptions
    ) -> None:
        parts = {part: metadata[part] for part in _PARTS}
        props = {"namespace": metadata["name"], **parts, "accounts": accounts, **access.inputs}
        super().__init__(AdoptedNamespaceProvider(), name, props, opts)


class NamespaceReleaseInputs(KubeInputs):
    namespace: str
    queues: list[str]
    claims: list[str]


class NamespaceReleaseProvider(Provider[NamespaceReleaseInputs]):
    """Refuses to be deleted while the namespace's jobs use gpuyard's queues or claims.

    Kubernetes deletes neither while it is in use, so the update would wait for those jobs, and then time out.
    """

    id_key = "namespace"
    watched = ("queues", "claims", "kubeconfig", "context")

    def on_delete(self, old: NamespaceReleaseInputs) -> None:
        api, deadline = connect(old), time.monotonic() + _WAIT_SECONDS
        while users := listed(_users(api, old)):
            if time.monotonic() > deadline:
                raise ValueError(
                    f"In the namespace {old['namespace']}, gpuyard's queues or volumes are still used by: {users}. "
                    "gpuyard ends no job in a namespace that it adopted. Let them finish or cancel them, and try again."
                )
            time.sleep(1)


def _users(api: KubeClient, inputs: NamespaceReleaseInputs) -> Iterator[str]:
    namespace = inputs["namespace"]
    for workload in api.items(f"/apis/kueue.x-k8s.io/v1beta2/namespaces/{namespace}/workloads"):
        if workload["spec"].get("queueName") in inputs["queues"] and not is_true(workload, "Finished"):
            owner = next(iter(workload["metadata"].get("ownerReferences", ())), workload["metadata"])
            yield f"{owner.get('kind', 'Workload')} {owner['name']}"
    # A pod that has finished holds its claims until it is deleted.
    for pod in api.items(f"{_path(namespace)}/pods") if inputs["claims"] else ():
        mounted = (each.get("persistentVolumeClaim", {}).get("claimName") for each in pod["spec"].get("volumes", ()))
        if any(claim in inputs["claims"] for claim in mounted) and "deletionTimestamp" not in pod["metadata"]:
            yield f"Pod {pod['metadata']['name']}" + ("" if is_live(pod) else " (finished: delete it)")


class NamespaceRelease(Resource, module="gpuyard", name="NamespaceRelease"):
    """Depends on all that gpuyard has in an adopted namespace, and so is the first of it to be deleted."""

    def __init__(
        self,
        name: str,
        namespace: str,
        queues: Sequence[str],
        claims: Sequence[str],
        access: KubeAccess,
        opts: pulumi.ResourceOptions,
    ) -> None:
        props = {"namespace": namespace, "queues": sorted(queues), "claims": sorted(claims), **access.inputs}
        super().__init__(NamespaceReleaseProvider(), name, props, opts)


def _path(namespace: str) -> str:
    return f"/api/v1/namespaces/{namespace}"
