"""The ServiceAccounts that a team needs in an adopted namespace, where its owners may have some of the same names.

Deleting one would void the tokens of running pods. So theirs are used as they are, and only gpuyard's are ever changed.
"""

from collections.abc import Sequence

from gpuyard.components.dynamic.provider import say
from gpuyard.kube.client import Json, KubeClient

_MADE = {"gpuyard.io/installed": "true"}


def accounts_in(api: KubeClient, namespace: str) -> dict[str, Json]:
    """The metadata of a namespace's ServiceAccounts, by name."""
    return {each["metadata"]["name"]: each["metadata"] for each in api.items(_path(namespace))}


def settle_accounts(api: KubeClient, namespace: str, wanted: Sequence[Json]) -> None:
    """Makes the `wanted` ServiceAccounts whose names are free, and deletes those that it made and are not wanted."""
    present = accounts_in(api, namespace)
    made = {name for name, metadata in present.items() if _MADE.items() <= metadata.get("labels", {}).items()}
    for account in wanted:
        name = account["metadata"]["name"]
        if name in made or name not in present:
            api.apply(account | {"metadata": account["metadata"] | {"labels": _MADE}}, "gpuyard", force="true")
        else:
            say(f"The ServiceAccount {namespace}/{name} exists. It keeps its rights, and does not get `pullSecrets`.")
    for name in made - {account["metadata"]["name"] for account in wanted}:
        api.delete(f"{_path(namespace)}/{name}")


def _path(namespace: str) -> str:
    return f"/api/v1/namespaces/{namespace}/serviceaccounts"
