"""A controller of gpuyard's own: one pod of a stock Python image, which runs its code from a ConfigMap."""

from collections.abc import Mapping, Sequence
from typing import Any

from gpuyard.components.base import digest
from gpuyard.components.kubernetes import Manifest, manifest
from gpuyard.components.pull_secrets import pulls
from gpuyard.spec import versions
from gpuyard.spec.addons.record import Addon
from gpuyard.spec.resolved import Cluster

ENTRY, SETTINGS = "main.py", "settings.json"
_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount"
_NOBODY = 65534


def code_config_map(namespace: str, files: Mapping[str, str]) -> tuple[Manifest, dict[str, Any]]:
    """A ConfigMap that holds `files` by their paths, and the source of a volume that lays them out.

    Its name includes their digest, so that other files restart the pod.
    """
    data = {_key(path): text for path, text in files.items()}
    code = manifest("v1", "ConfigMap", f"controller-{digest(data)}", namespace, data=data, immutable=True)
    return code, {"name": code["metadata"]["name"], "items": [{"key": _key(path), "path": path} for path in files]}


def _key(path: str) -> str:
    return path.replace("/", ".")


def controller_deployment(
    addon: Addon,
    cluster: Cluster,
    code: Mapping[str, Any],
    placed: Mapping[str, Any],
    arguments: Sequence[str] = (),
    **container_fields: Any,
) -> Manifest:
    """The Deployment, which like its ServiceAccount is named after the namespace. `code` is from `code_config_map`."""
    name, (size,) = addon.namespace, addon.pods
    labels = {"app.kubernetes.io/name": name}
    container = {
        "name": "controller",
        "image": cluster.spec.mirror.image(versions.PYTHON_IMAGE),
        "command": [
            "python3",
            f"/{name}/{ENTRY}",
            f"--settings=/{name}/{SETTINGS}",
            f"--account={_ACCOUNT}",
            *arguments,
        ],
        "env": [
            {"name": "POD_IP", "valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}},
            # glibc would give each thread a heap of its own.
            {"name": "MALLOC_ARENA_MAX", "value": "2"},
        ],
        **container_fields,
        "resources": {"requests": {"cpu": f"{size.millicores}m", "memory": f"{size.mib}Mi"}},
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "capabilities": {"drop": ["ALL"]},
            "readOnlyRootFilesystem": True,
            "runAsNonRoot": True,
            "runAsUser": _NOBODY,
            "seccompProfile": {"type": "RuntimeDefault"},
        },
        "volumeMounts": [{"name": "code", "mountPath": f"/{name}"}],
    }
    lost = ("node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable")
    pod = {
        **placed,
        **pulls(cluster.spec),
        "serviceAccountName": name,
        "containers": [container],
        "volumes": [{"name": "code", "configMap": code}],
        # By default a lost node keeps its pods for five minutes.
        "tolerations": [
            {"key": key, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 30} for key in lost
        ],
        "terminationGracePeriodSeconds": 10,
    }
    spec = {
        "replicas": 1,
        # There is no leader election, so two pods must never run at once.
        "strategy": {"type": "Recreate"},
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": pod},
    }
    return manifest("apps/v1", "Deployment", name, name, spec=spec)
