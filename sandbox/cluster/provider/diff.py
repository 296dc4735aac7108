"""Works out what changed in an object, and whether that replaces it, by the official provider's rules.

The live object is compared with the new inputs. So, as with the official provider, a custom resource's value that the
server rewrites (`2048Gi`) is a change at every preview, and changing an immutable field that is not listed here fails
the update.
"""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

from gpuyard.kube.client import Json

Path = tuple[str | int, ...]
Change = tuple[Path, Literal["ADD", "DELETE", "UPDATE"]]

VOLUME_SOURCES = ("csi", "nfs", "local", "hostPath", "iscsi", "fc", "cephfs", "rbd", "awsElasticBlockStore")
STATEFUL_SET = ("podManagementPolicy", "revisionHistoryLimit", "selector", "serviceName", "volumeClaimTemplates")
REPLACING_FIELDS = {
    "ClusterRoleBinding": ["roleRef"],
    "RoleBinding": ["roleRef"],
    "DaemonSet": ["spec.selector"],
    "Deployment": ["spec.selector"],
    "StatefulSet": [f"spec.{field}" for field in STATEFUL_SET],
    "Job": ["spec.completions", "spec.parallelism", "spec.selector", "spec.template"],
    "PersistentVolume": [f"spec.{source}" for source in VOLUME_SOURCES],
    "PersistentVolumeClaim": ["spec.accessModes", "spec.selector", "spec.storageClassName", "spec.volumeName"],
    "Pod": ["spec"],
    "ResourceQuota": ["spec.scopes"],
    "Secret": ["type"],
    "Service": ["spec.clusterIP"],
    "StorageClass": ["parameters", "provisioner"],
}


def replacing_fields(body: Json, mutable_data: bool) -> list[str]:
    """The fields whose change replaces the object. With `mutable_data`, a ConfigMap's or Secret's data is not one."""
    holds_data = body["kind"] in ("ConfigMap", "Secret") and (body.get("immutable") or not mutable_data)
    return REPLACING_FIELDS.get(body["kind"], []) + (["data", "binaryData"] if holds_data else [])


def prune(live: Any, inputs: Any) -> Any:
    """The live object, reduced to the fields that the inputs have."""
    if isinstance(live, dict) and isinstance(inputs, dict):
        return {key: prune(item, inputs[key]) for key, item in live.items() if key in inputs}
    if isinstance(live, list) and isinstance(inputs, list):
        return [prune(item, wanted) for item, wanted in zip(live, inputs, strict=False)]
    return live


def changes(old: Any, new: Any, path: Path = ()) -> Iterator[Change]:
    """The path and kind of each difference between two values."""
    if isinstance(old, list) and isinstance(new, list):
        old, new = dict(enumerate(old)), dict(enumerate(new))
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from changes(old.get(key), new.get(key), (*path, key))
    elif old != new:
        yield path, "ADD" if old is None else "DELETE" if new is None else "UPDATE"


def is_within(path: Path, fields: Sequence[str]) -> bool:
    """Whether `path` is one of `fields`, or lies below one."""
    text = property_path(path)
    return any(text == field or text.startswith((f"{field}.", f"{field}[")) for field in fields)


def property_path(path: Path) -> str:
    """A path in Pulumi's syntax, such as `metadata.labels["a.b/c"]` or `rules[0].verbs`."""
    return "".join(_step(key) for key in path).removeprefix(".")


def _step(key: str | int) -> str:
    if isinstance(key, int):
        return f"[{key}]"
    return '["{}"]'.format(key.replace('"', '\\"')) if set(key) & set('."[]') else f".{key}"
