"""The objects of a chart that must really exist before the API server can admit its other objects."""

from collections.abc import Callable
from functools import partial

from gpuyard.kube.client import Json
from gpuyard.kube.errors import ApiError
from gpuyard.sandbox.charts.server import Server
from gpuyard.sandbox.cluster.crds import without_descriptions
from gpuyard.sandbox.cluster.fields import dig
from gpuyard.sandbox.runtime import Sandbox

CRD = ("apiextensions.k8s.io/v1", "CustomResourceDefinition")
NAMESPACE = ("v1", "Namespace")
# Each kind that a pod can name: the pod's field, and admission's words if there is no such object.
NAMED_BY_PODS = {
    ("v1", "ServiceAccount"): ("serviceAccountName", 'serviceaccount "{}" not found'),
    ("scheduling.k8s.io/v1", "PriorityClass"): ("priorityClassName", "no PriorityClass with name {} was found"),
    ("node.k8s.io/v1", "RuntimeClass"): ("runtimeClassName", 'RuntimeClass "{}" not found'),
}
KINDS = (NAMESPACE, CRD, *NAMED_BY_PODS)
# Marks a CRD as a chart's own. Once discovery lists the category, the API server has loaded that CRD's schema.
CATEGORY = "gpuyard-charts"


class Prerequisites:
    """The Namespaces, CRDs, ServiceAccounts and classes that one rendering of a chart has really created."""

    def __init__(self, sandbox: Sandbox, server: Server, namespace: str) -> None:
        self._sandbox, self._server, self._api, self._namespace = sandbox, server, server.api, namespace
        self._created: list[Json] = []
        self._pending: list[Callable[[], bool]] = []

    def add(self, body: Json) -> None:
        """Creates an object that has passed its dry run. A refusal raises `ApiError`."""
        if _kind(body) == CRD:
            self._add_crd(body)
        elif _kind(body) == NAMESPACE:
            # Applied, so that the labels are those of this rendering. Deleting a namespace takes seconds, so it stays.
            self._api.apply(body, "gpuyard-charts", force="true")
            account = f"/api/v1/namespaces/{body['metadata']['name']}/serviceaccounts/default"
            self._pending.append(lambda: bool(self._api.find(account)))
        elif created := self._server.create(body, self._namespace, dry_run=False):
            self._created.append(created)
            self._pending.append(partial(self._is_visible, created))

    def wait(self) -> None:
        """Waits until admission, which reads from caches, sees every change."""
        while self._pending:
            self._sandbox.processes.wait_until(self._pending.pop(), self._sandbox.layout.log("kube-apiserver"))

    def remove(self, *, keep_crds: bool = False) -> None:
        """Deletes the created objects but for Namespaces, so that a rendering with other values cannot rely on them."""
        while self._created:
            if _kind(body := self._created.pop()) == CRD and keep_crds:
                continue
            self._api.delete(self._api.path(body))
            self._pending.append(partial(self._is_gone, body))
        self.wait()

    def _add_crd(self, body: Json) -> None:
        names = body["spec"]["names"]
        spec = body["spec"] | {
            "names": names | {"categories": [*dig(names, "categories", []), CATEGORY]},
            # Conversion is off, because the chart's conversion webhook does not run.
            "conversion": {"strategy": "None"},
            "versions": [without_descriptions(version) for version in body["spec"]["versions"]],
        }
        crd = body | {"spec": spec}
        if not (existing := self._api.find(self._api.path(crd))):
            self._created += filter(None, [self._server.create(crd, self._namespace, dry_run=False)])
        elif _is_stand_in(existing):
            # A version that objects are stored in cannot be dropped.
            own = {version["name"] for version in spec["versions"]}
            older = [each | {"storage": False} for each in existing["spec"]["versions"] if each["name"] not in own]
            spec["versions"] = spec["versions"] + older
            self._api.request("PATCH", self._api.path(crd), [_replace("/spec", spec)], "json-patch+json")
        else:
            return
        self._pending.append(partial(self._is_loaded, crd))

    def _is_loaded(self, crd: Json) -> bool:
        if self._is_visible(crd):
            return True
        for condition in dig(self._api.find(self._api.path(crd)), "status.conditions", []):
            if (condition["type"], condition["status"]) == ("NamesAccepted", "False"):
                raise ApiError(f"the CRD {crd['metadata']['name']} is not served: {condition['message']}", 409)
        return False

    def _is_gone(self, body: Json) -> bool:
        return not self._api.find(self._api.path(body)) and not (self._is_served(body) and self._is_visible(body))

    def _is_served(self, body: Json) -> bool:
        return _kind(body) != CRD or any(version["served"] for version in body["spec"]["versions"])

    def _is_visible(self, body: Json) -> bool:
        """Whether discovery lists a CRD, or admission finds an object that a pod names."""
        if _kind(body) == CRD:
            spec = body["spec"]
            served = (f"/apis/{spec['group']}/{each['name']}" for each in spec["versions"] if each["served"])
            return all(
                any(
                    each["name"] == spec["names"]["plural"] and CATEGORY in each.get("categories", ())
                    for each in dig(self._api.find(path), "resources", [])
                )
                for path in served
            )
        name, (key, missing) = body["metadata"]["name"], NAMED_BY_PODS[_kind(body)]
        spec = {"containers": [{"name": "probe", "image": "probe"}], key: name}
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"generateName": "probe-"}, "spec": spec}
        try:
            self._server.create(pod, dig(body, "metadata.namespace", "default"), dry_run=True)
        except ApiError as error:
            return missing.format(name) not in str(error)
        return True


def is_prerequisite(body: Json) -> bool:
    """Whether the object must really exist before the API server can admit objects that refer to it."""
    return _kind(body) in KINDS


def _kind(body: Json) -> tuple[str, str]:
    return str(body.get("apiVersion")), str(body.get("kind"))


def _replace(path: str, value: Json) -> Json:
    return {"op": "replace", "path": path, "value": value}


def _is_stand_in(crd: Json) -> bool:
    """Whether the sandbox created the CRD in place of a chart's. With --upstream, Helm installs Kueue's own."""
    by_helm = "meta.helm.sh/release-name" in dig(crd, "metadata.annotations", {})
    return not by_helm and CATEGORY not in dig(crd, "spec.names.categories", [])
