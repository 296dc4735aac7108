"""Loads a kubeconfig, and says what is wrong with one that cannot be used.

The official client assumes that a file has the right layout and crashes if not, so the layout is checked first.
"""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import yaml

from gpuyard.kube.errors import ApiError

if TYPE_CHECKING:
    from kubernetes.client import Configuration

_LISTS = {"clusters": "cluster", "contexts": "context", "users": "user"}
_FILE_KEYS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")


class Context(NamedTuple):
    """A kubeconfig's context, with the cluster and the user that it names."""

    name: str
    namespace: str | None
    cluster_name: str
    cluster: dict[str, Any]
    user: dict[str, Any]

    @property
    def is_a_teams(self) -> bool:
        """Whether it is called CLUSTER.TEAM, as those that `gpuyard kubeconfig` prints are."""
        return self.name == f"{self.cluster_name}.{self.namespace}"


def user_contexts() -> tuple[dict[str, Context], str | None]:
    """The contexts of the user's kubeconfig files by name, and the current one's name. The first file to say wins."""
    found: dict[str, dict[str, Any]] = {key: {} for key in _LISTS}
    current = None
    for path, document in _user_documents():
        current = current or document.get("current-context")
        for key, part in _LISTS.items():
            for entry in document.get(key) or []:
                body = entry.get(part) or {}
                files = {name: str(path.parent / str(body[name])) for name in _FILE_KEYS if body.get(name)}
                found[key].setdefault(entry["name"], body | files)
    contexts = {
        name: Context(
            name,
            str(each["namespace"]) if each.get("namespace") else None,
            str(each.get("cluster")),
            found["clusters"].get(str(each.get("cluster")), {}),
            found["users"].get(str(each.get("user")), {}),
        )
        for name, each in found["contexts"].items()
    }
    return contexts, str(current) if current else None


def load_kubeconfig(text: str | None, context: str | None) -> "Configuration":
    """The server and credentials of the kubeconfig `text`, or else of `context` in the user's kubeconfig files.

    The current context of those files is never used, because it may point at any cluster.
    """
    from kubernetes import client, config

    if not text and not context:
        raise ApiError("Neither a kubeconfig nor a context says which cluster to use.")
    if problem := kubeconfig_problem(text or None):
        raise ApiError(problem)
    settings = client.Configuration()
    try:
        if text:
            config.load_kube_config_from_dict(yaml.safe_load(text), context, settings, persist_config=False)
        else:
            config.load_kube_config(None, context, settings, persist_config=False)
    except (config.ConfigException, yaml.YAMLError, AttributeError, OSError, TypeError, ValueError) as error:
        raise ApiError(f"Could not use the kubeconfig{f' context {context}' if context else ''}: {error}") from error
    return settings


def kubeconfig_paths() -> str:
    """The user's kubeconfig files, in the form of the KUBECONFIG variable."""
    return os.environ.get("KUBECONFIG") or "~/.kube/config"


def kubeconfig_problem(text: str | None = None) -> str | None:
    """A sentence on what is wrong with the kubeconfig `text`, or else with the user's files. None if nothing is."""
    try:
        if text is None:
            _user_documents()
        else:
            _document(text, "The kubeconfig")
    except ApiError as error:
        return str(error)
    return None


def _user_documents() -> list[tuple[Path, dict[str, Any]]]:
    documents = []
    for name in filter(None, kubeconfig_paths().split(os.pathsep)):
        try:
            data = (path := Path(os.path.expanduser(name))).read_bytes()  # noqa: PTH111
        except FileNotFoundError:
            continue
        except OSError as error:
            raise ApiError(f"The kubeconfig {name} cannot be read: {error.strerror}.") from None
        documents.append((path, _document(data, f"The kubeconfig {name}")))
    return documents


def _document(data: str | bytes, subject: str) -> dict[str, Any]:
    try:
        document: dict[str, Any] = yaml.safe_load(data)
    except (RecursionError, ValueError, yaml.YAMLError) as error:
        # The parser's own message quotes the line, which may hold a token.
        mark = getattr(error, "problem_mark", None)
        cause: str | None = f"is not valid YAML at line {mark.line + 1}" if mark else "is not YAML text"
    else:
        cause = _wrong_layout(document)
    if cause:
        raise ApiError(f"{subject} {cause}.")
    return document


def _wrong_layout(document: Any) -> str | None:
    if not isinstance(document, dict):
        return f"is {_kind(document)}, but must be a map with `clusters`, `contexts` and `users`"
    for key, part in _LISTS.items():
        entries = document.get(key) or []
        if not isinstance(entries, list):
            return f"has {_kind(entries)} under `{key}`, which must be a list"
        for number, entry in enumerate(entries, 1):
            if not isinstance(entry, dict) or not isinstance(entry.get("name"), str):
                return f"has no `name` in entry {number} of `{key}`"
            if not isinstance(entry.get(part) or {}, dict):
                return f"has {_kind(entry[part])} under the `{part}` of {entry['name']}, which must be a map"
    return None


def _kind(value: Any) -> str:
    return {type(None): "empty", list: "a list", dict: "a map"}.get(type(value), "a single value")
