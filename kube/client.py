"""A Kubernetes client that sends and returns plain JSON.

The official client's typed models are slow to build and know no custom resource, so only its kubeconfig loading and
connection pool are used. They are imported on first use, which keeps this module cheap to import.
"""

import json
import threading
from collections.abc import Iterator
from datetime import date
from http import HTTPStatus
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import quote, urlencode

from gpuyard.kube.errors import ApiError, UnknownKind

if TYPE_CHECKING:
    from kubernetes.client import Configuration
    from urllib3 import BaseHTTPResponse, PoolManager

Json = dict[str, Any]
"""A Kubernetes object, or a part of one."""

PARALLEL_REQUESTS = 16
_PAGE_SIZE = 500
_APPLY = "apply-patch+yaml"
_METADATA = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"


class KubeClient:
    """A connection to one API server. Threads may share it. Every failure is an `ApiError`."""

    def __init__(self, configuration: "Configuration", timeout: float = 60, stop: threading.Event | None = None):
        """Once `stop` is set, every request but a DELETE fails, so that the caller cleans up and returns."""
        from kubernetes.client.rest import RESTClientObject

        configuration.connection_pool_maxsize = 2 * PARALLEL_REQUESTS  # each watch holds a connection too
        self._configuration = configuration
        self._use(str(configuration.host), RESTClientObject(configuration).pool_manager, timeout, stop, timeout)

    def _use(
        self, host: str, pool: "PoolManager", timeout: float, stop: threading.Event | None, connect_timeout: float
    ) -> None:
        self.host, self._pool, self._stop = host, pool, stop or threading.Event()
        self._timeout, self._connect_timeout = timeout, connect_timeout
        self._slots = threading.Semaphore(PARALLEL_REQUESTS)
        self._kinds: dict[tuple[str, str], Json] = {}
        self.calls = 0
        """The number of requests sent, not counting retries."""

    @classmethod
    def connect(cls, kubeconfig: str | None, context: str | None, stop: threading.Event | None = None) -> Self:
        """A client for a user's cluster, which retries. See `load_kubeconfig` for the arguments."""
        from urllib3 import Retry

        from gpuyard.kube.kubeconfig import load_kubeconfig

        configuration = load_kubeconfig(kubeconfig, context)
        # A create that is sent twice fails with a conflict, which is better than a second Job.
        configuration.retries = Retry(
            4, backoff_factor=0.5, status_forcelist=(429, 502, 503, 504), raise_on_status=False
        )
        return cls(configuration, stop=stop)

    @classmethod
    def local(cls, source: "Path | Configuration") -> Self:
        """A client for an API server on this machine, from a kubeconfig file or a loaded configuration.

        It never retries, and ignores the proxy variables, which in the sandbox lead to the AWS mock.
        """
        from kubernetes.client import Configuration
        from kubernetes.config import load_kube_config

        configuration = Configuration() if isinstance(source, Path) else source
        if isinstance(source, Path):
            load_kube_config(str(source), client_configuration=configuration, persist_config=False)
        configuration.proxy, configuration.retries = None, False
        return cls(configuration, timeout=90)

    def headers(self) -> list[tuple[str, str]]:
        """The headers that say who is calling."""
        token = self._configuration.auth_settings().get("BearerToken")
        return [("User-Agent", "gpuyard"), *([("Authorization", str(token["value"]))] if token else [])]

    def request(self, method: str, path: str, body: Any = None, media: str = "json", **query: str) -> Json:
        """Sends `body` as `application/MEDIA`, and returns the object that the server answers with."""
        text = self.text(method, path, body, media, **query)
        try:
            answer = json.loads(text)
        except ValueError:
            raise ApiError(f"{method} {path} did not answer with JSON: {text[:200]}") from None
        if not isinstance(answer, dict):
            raise ApiError(f"{method} {path} did not answer with a Kubernetes object: {text[:200]}")
        return answer

    def text(self, method: str, path: str, body: Any = None, media: str = "json", **query: str) -> str:
        """Like `request`, for an answer that is not JSON, such as a pod's log."""
        with self._slots:
            return self._send(method, path, body, media, query).data.decode(errors="replace")

    def find(self, path: str, **query: str) -> Json | None:
        """The object at `path`, or None if the cluster has no such object or no such kind."""
        return self._unless_missing("GET", path, None, query)

    def items(self, path: str, **query: str) -> list[Json]:
        """The objects of the collection at `path`: all of them, in pages, unless `query` sets a `limit`.

        A kind that the cluster does not have gives an empty list.
        """
        found: list[Json] = []
        one_page, query = "limit" in query, {"limit": str(_PAGE_SIZE), **query}
        while True:
            page = self.find(path, **query) or {}
            items = page.get("items") or []
            if not isinstance(items, list) or not all(isinstance(each, dict) for each in items):
                raise ApiError(f"GET {path} did not answer with a Kubernetes object: its items are {str(items)[:200]}")
            found += items
            if one_page or not (isinstance(metadata := page.get("metadata"), dict) and metadata.get("continue")):
                return found
            query["continue"] = metadata["continue"]

    def metadata(self, path: str, **query: str) -> list[Json]:
        """The objects of the collection at `path`, with only their metadata, in one request."""
        with self._slots:
            found: list[Json] = json.loads(self._send("GET", path, None, "json", query, _METADATA).data)["items"] or []
        return found

    def delete(self, path: str, selector: str | None = None, **options: Any) -> None:
        """Deletes an object if it exists, or those of a collection that match a label selector."""
        query = {"labelSelector": selector} if selector else {}
        self._unless_missing("DELETE", path, {"propagationPolicy": "Background", **options}, query)

    def merge(self, path: str, patch: Json) -> Json:
        """Changes an object with a JSON merge patch."""
        return self.request("PATCH", path, patch, "merge-patch+json")

    def warnings_for(self, path: str, patch: Json) -> list[str]:
        """The warnings that the server gives for a dry run of a JSON merge patch. Nothing is changed."""
        with self._slots:
            response = self._send("PATCH", path, patch, "merge-patch+json", {"dryRun": "All"})
        return [json.loads(each.removeprefix("299 - ")) for each in response.headers.getlist("Warning")]

    def apply(self, body: Json, manager: str, **query: str) -> Json:
        """Creates or changes an object by server-side apply. An unknown field is an error, unless `query` says not."""
        query = {"fieldManager": manager, "fieldValidation": "Strict", **query}
        return self.request("PATCH", self.path(body), body, _APPLY, **query)

    def watch(self, path: str, **query: str) -> Iterator[Json]:
        """The events of the collection at `path`, until the server ends the watch."""
        return map(json.loads, self.lines(path, watch="true", **query))

    def lines(self, path: str, **query: str) -> Iterator[bytes]:
        """The lines of an answer as they arrive. `query` must have the key `watch` or `follow`."""
        from urllib3.exceptions import HTTPError

        response = self._send("GET", path, None, "json", query)
        try:
            yield from response
        except HTTPError as error:
            raise ApiError(f"The connection to {self.host} broke: {error}") from error
        finally:
            response.close()

    def path(self, body: Json) -> str:
        """The URL path of an object, from its apiVersion, kind, namespace and name."""
        resource, metadata = self.resource(body["apiVersion"], body["kind"]), body["metadata"]
        scope = f"/namespaces/{metadata.get('namespace') or 'default'}" if resource["namespaced"] else ""
        return f"{_root(body['apiVersion'])}{scope}/{resource['name']}/{quote(metadata['name'], safe='')}"

    def collection(self, api_version: str, kind: str) -> str:
        """The URL path of all objects of a kind, in every namespace."""
        return f"{_root(api_version)}/{self.resource(api_version, kind)['name']}"

    def resource(self, api_version: str, kind: str) -> Json:
        """The entry for a kind in the server's discovery document, which holds its plural and its scope."""
        if (api_version, kind) not in self._kinds:
            for resource in (self.find(_root(api_version)) or {}).get("resources", []):
                if "/" not in resource["name"]:
                    self._kinds[api_version, resource["kind"]] = resource
        if (api_version, kind) not in self._kinds:
            raise UnknownKind(api_version, kind)
        return self._kinds[api_version, kind]

    def _unless_missing(self, method: str, path: str, body: Json | None, query: dict[str, str]) -> Json | None:
        try:
            return self.request(method, path, body, **query)
        except ApiError as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise
            return None

    def _send(
        self, method: str, path: str, body: Any, media: str, query: dict[str, str], accept: str = "application/json"
    ) -> "BaseHTTPResponse":
        from urllib3 import HTTPHeaderDict, Timeout
        from urllib3.exceptions import HTTPError

        if self._stop.is_set() and method != "DELETE":
            raise ApiError("The command was interrupted.")
        self.calls += 1
        host, streamed = self.host, "watch" in query or "follow" in query
        headers = HTTPHeaderDict([("Accept", accept), ("Content-Type", f"application/{media}"), *self.headers()])
        # An apply is parsed as YAML, which has no surrogate pairs. A body that was read from YAML may hold dates.
        data = None if body is None else json.dumps(body, ensure_ascii=media != _APPLY, default=_iso_date).encode()
        try:
            response: BaseHTTPResponse = self._pool.request(
                method,
                f"{host}{path}?{urlencode(query)}".removesuffix("?"),
                body=data,
                headers=headers,
                preload_content=not streamed,
                timeout=Timeout(connect=self._connect_timeout, read=None if streamed else self._timeout),
            )
        except HTTPError as error:
            raise ApiError(f"Could not reach {host}: {getattr(error, 'reason', None) or error}") from error
        except ValueError:  # the error's own message would show the token
            raise ApiError("The kubeconfig's token has a line break, or a character that HTTP does not take.") from None
        if response.status >= HTTPStatus.BAD_REQUEST:
            raise ApiError.from_response(f"{method} {path}", response.status, response.data.decode(errors="replace"))
        return response


def _iso_date(value: object) -> str:
    if not isinstance(value, date):
        raise TypeError(f"A {type(value).__name__} cannot be sent as JSON.")
    return value.isoformat()


def _root(api_version: str) -> str:
    return f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"
