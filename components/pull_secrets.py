"""The Secret with which pods pull from the registries under `pullSecrets`. Each namespace needs a copy."""

import json
from base64 import b64encode
from typing import Any

import pulumi

from gpuyard.spec.charts import ChartSettings
from gpuyard.spec.names import PULL_SECRET


def pull_secrets(settings: ChartSettings, namespace: str, name: str = PULL_SECRET) -> list[dict[str, Any]]:
    """A list with the Secret's manifest, or an empty list if the stack has no pull secrets."""
    logins = {
        each.registry: {"auth": b64encode(f"{each.username}:{each.password.get_secret_value()}".encode()).decode()}
        for each in settings.pull_secrets.values()
    }
    secret = {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": name, "namespace": namespace},
        "type": "kubernetes.io/dockerconfigjson",
    }
    text = json.dumps({"auths": logins}, sort_keys=True)
    return [secret | {"stringData": {".dockerconfigjson": pulumi.Output.secret(text)}}] if logins else []


def pulls(settings: ChartSettings, name: str = PULL_SECRET) -> dict[str, Any]:
    """The `imagePullSecrets` field for a pod's spec or a ServiceAccount. Empty if the stack has no pull secrets."""
    return {"imagePullSecrets": [{"name": name}]} if settings.pull_secrets else {}
