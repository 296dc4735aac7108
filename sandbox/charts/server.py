"""Creates objects on the sandbox's API server, as Helm does or as a controller does."""

import hashlib
import json
import re
from functools import cache
from urllib.parse import quote

from gpuyard.kube.client import Json, KubeClient
from gpuyard.kube.errors import ApiError, UnknownKind
from gpuyard.sandbox import credentials
from gpuyard.sandbox.charts import manifests
from gpuyard.sandbox.cluster.fields import dig
from gpuyard.sandbox.errors import SandboxError
from gpuyard.sandbox.layout import Layout

_DAY = 24 * 3600


class Server:
    """The sandbox's API server, as the administrator and as each workload controller."""

    def __init__(self, layout: Layout) -> None:
        self.api, self._layout = KubeClient.local(layout.admin_kubeconfig), layout
        self._as_controller = cache(self._log_in)
        self._valid_crds: set[bytes] = set()

    def dry_run(self, body: Json, namespace: str) -> None:
        """Raises `ApiError` if Helm could not create the object."""
        if body.get("kind") == "CustomResourceDefinition":
            # A CRD is slow to validate and depends on no other object, so each is sent once.
            if (digest := hashlib.sha256(json.dumps(body).encode()).digest()) not in self._valid_crds:
                self.create(body, namespace, dry_run=True)
                self._valid_crds.add(digest)
        elif not self.create(body, namespace, dry_run=True) and not manifests.hooks(body):
            metadata = body["metadata"] | {"namespace": dig(body, "metadata.namespace") or namespace}
            if _is_declared(self.api.find(self.api.path(body | {"metadata": metadata}))):
                raise ApiError("the stack creates it too, and Helm does not take over an object that exists", 409)

    def create(self, body: Json, namespace: str, *, dry_run: bool, controller: str = "") -> Json | None:
        """Creates an object, and returns it. None if it is admitted but exists already. A refusal raises `ApiError`.

        The request is a POST, like Helm 3's. Server-side apply would refuse some objects that Helm installs.
        """
        api_version, kind = body.get("apiVersion"), body.get("kind")
        if not (api_version and kind and isinstance(api_version, str) and isinstance(kind, str)):
            raise ApiError("it has no apiVersion or no kind", 400)
        api = self._as_controller(controller) if controller else self.api
        query = {"fieldValidation": "Strict"} | ({"dryRun": "All"} if dry_run else {})
        try:
            metadata = {"name": "-", "namespace": quote(str(dig(body, "metadata.namespace") or namespace), safe="")}
            path = self.api.path({"apiVersion": api_version, "kind": kind, "metadata": metadata})
            return api.request("POST", path.removesuffix("/-"), body, **query)
        except ApiError as error:
            if error.status == 0:
                raise SandboxError(f"Could not check the charts: {error}") from error
            if error.status == 409 and str(error).endswith("already exists"):
                return None
            # The client remembers a kind whose CRD has been removed since.
            if error.status == 404 and re.search("404 page not found|^the server could not find", str(error)):
                raise UnknownKind(api_version, kind) from error
            raise

    def is_built_in(self, api_version: str) -> bool:
        """Whether the API group is Kubernetes' own, so that no CRD can add a kind or a version to it."""
        group = api_version.rpartition("/")[0]
        selector = "kube-aggregator.kubernetes.io/automanaged=onstart"
        services = self.api.request("GET", "/apis/apiregistration.k8s.io/v1/apiservices", labelSelector=selector)
        return "." not in group or any(dig(each, "spec.group") == group for each in services["items"])

    def _log_in(self, controller: str) -> KubeClient:
        """A client with a controller's ServiceAccount.

        Admission policies ask who creates a pod, and may exempt admins.
        """
        # The controller manager makes each account only when its controller first has work.
        account = {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": controller}}
        self.create(account, "kube-system", dry_run=False)
        path = f"/api/v1/namespaces/kube-system/serviceaccounts/{controller}/token"
        token = self.api.request("POST", path, {"spec": {"expirationSeconds": _DAY}})["status"]["token"]
        kubeconfig = self._layout.folder / "tmp" / f"{controller}.kubeconfig"
        credentials.write_kubeconfig(kubeconfig, self._layout.api_server, self._layout.ca_certificate, token)
        return KubeClient.local(kubeconfig)


def _is_declared(existing: Json | None) -> bool:
    """Whether Pulumi declares the object itself, and not through a release."""
    managers = [each["manager"] for each in dig(existing, "metadata.managedFields", [])]
    by_helm = "meta.helm.sh/release-name" in dig(existing, "metadata.annotations", {})
    return not by_helm and any(manager.startswith("pulumi-kubernetes") for manager in managers)
