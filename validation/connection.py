"""The API server, as JSON."""

import json
import threading
from http import HTTPStatus
from typing import Any

import urllib3
import yaml
from kubernetes import client, config

from gpuyard.kube.kubeconfig import kubeconfig_problem

Json = dict[str, Any]

_TIMEOUT_SECONDS = 60
# A create that is sent twice fails with a conflict, which is better than a second Job.
_RETRIES = urllib3.Retry(4, backoff_factor=0.5, status_forcelist=(429, 502, 503, 504), raise_on_status=False)


class ApiError(Exception):
    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


def connect(kubeconfig: str | None, context: str | None) -> Any:
    """An `ApiClient` for a kubeconfig's text, or else for `context` in the usual files. Never for the current one."""
    if not kubeconfig and not context:
        raise ApiError("Neither a kubeconfig nor a context says which cluster to use.")
    if problem := kubeconfig_problem(kubeconfig or None):
        raise ApiError(problem)
    settings = client.Configuration()
    try:
        if kubeconfig:
            config.load_kube_config_from_dict(yaml.safe_load(kubeconfig), context, settings, persist_config=False)
        else:
            config.load_kube_config(None, context, settings, persist_config=False)
    except (config.ConfigException, yaml.YAMLError, AttributeError, OSError, TypeError, ValueError) as error:
        raise ApiError(f"Could not use the kubeconfig{f' context {context}' if context else ''}: {error}") from error
    settings.retries = _RETRIES
    return client.ApiClient(settings)


class Kube:
    def __init__(self, api_client: Any, stop: threading.Event | None = None) -> None:
        """Once `stop` is set, it only deletes, so that whoever uses it cleans up and returns."""
        self._client, self._stop = api_client, stop or threading.Event()
        self.calls = 0

    def request(self, method: str, path: str, body: Json | None = None, **query: str) -> Json:
        text = self.text(method, path, body, **query)
        try:
            answer = json.loads(text)
        except ValueError:
            raise ApiError(f"{method} {path} did not answer with JSON: {text[:200]}") from None
        if not isinstance(answer, dict):
            raise ApiError(f"{method} {path} did not answer with a Kubernetes object: {text[:200]}")
        return answer

    def text(self, method: str, path: str, body: Json | None = None, **query: str) -> str:
        if self._stop.is_set() and method != "DELETE":
            raise ApiError("Validation was interrupted.")
        self.calls += 1
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        request = self._client.param_serialize(
            method,
            path,
            query_params=list(query.items()),
            header_params={"Accept": "application/json", "Content-Type": kind},
            body=body,
            auth_settings=["BearerToken"],
        )
        try:
            response = self._client.call_api(*request, _request_timeout=_TIMEOUT_SECONDS)
            text: str = response.read().decode(errors="replace")
        except (urllib3.exceptions.HTTPError, client.ApiException) as error:
            cause = getattr(error, "reason", None) or error
            raise ApiError(f"Could not reach {self._client.configuration.host}: {cause}") from error
        except ValueError:  # its message holds the token
            raise ApiError("The kubeconfig's token has a line break, or a character that HTTP does not take.") from None
        if response.status < HTTPStatus.BAD_REQUEST:
            return text
        try:
            message = json.loads(text)["message"]
        except (ValueError, LookupError, TypeError):
            message = None
        raise ApiError(message or f"{method} {path} answered {response.status}: {text[:200]}", response.status)

    def find(self, path: str, method: str = "GET", **query: str) -> Json | None:
        """None where there is no such object, or no such kind."""
        try:
            return self.request(method, path, None, **query)
        except ApiError as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise
            return None

    def items(self, path: str, **query: str) -> list[Json]:
        items = (self.find(path, **query) or {}).get("items") or []
        if not isinstance(items, list) or not all(isinstance(each, dict) for each in items):
            raise ApiError(f"GET {path} did not answer with a Kubernetes object: its items are {str(items)[:200]}")
        return items
