"""Reads where an existing PersistentVolume's data is, so that teams' volumes can lead there too. It changes nothing."""

from typing import Any, NotRequired

import pulumi
from pulumi.dynamic import CheckResult, Resource

from gpuyard.components.base import KubeAccess
from gpuyard.components.dynamic.kube_api import connect, try_query
from gpuyard.components.dynamic.provider import KubeInputs, Outputs, Provider, checked
from gpuyard.components.dynamic.volume_api import VOLUMES, claims_path
from gpuyard.kube.client import Json, KubeClient
from gpuyard.spec.storage import VolumeSpec

SOURCES = ("csi", "nfs", "hostPath")
"""The kinds of source that several PersistentVolumes can share."""
_COPIED = (*SOURCES, "mountOptions", "nodeAffinity", "accessModes")


class VolumeSourceInputs(KubeInputs):
    store: str
    claim: NotRequired[str]
    volume: NotRequired[str]
    written: bool
    """Whether any team may write to the store."""
    original: Json
    """The copied fields of the PersistentVolume's spec. `check` fills it in, so that a preview knows it."""
    warning: str


class Unusable(Exception):
    """The volume cannot be a shared store. The message says why, and what to do."""


class VolumeSourceProvider(Provider[VolumeSourceInputs]):
    """Looks the volume up at every preview and update."""

    id_key = "store"
    watched = ("claim", "volume", "original", "warning")

    def on_check(self, old: VolumeSourceInputs | None, new: VolumeSourceInputs) -> CheckResult:
        last = {"original": old["original"]} if old else {}
        try:
            return checked({**new, **try_query(new, lambda api: look_up(api, new), last)})
        except Unusable as problem:
            return checked(new, str(problem))

    def on_update(self, old: VolumeSourceInputs | None, new: VolumeSourceInputs) -> Outputs:
        return {**new, **look_up(connect(new), new)}


def look_up(api: KubeClient, wanted: VolumeSourceInputs) -> Json:
    """The outputs `original` and `warning` for the volume that `wanted` names. Raises Unusable."""
    key = f"storage.{wanted['store']}"
    name = wanted.get("volume") or _bound_volume(api, key, wanted["claim"])
    if not (volume := api.find(f"{VOLUMES}/{name}")):
        raise Unusable(f"{key}: there is no PersistentVolume {name}. `kubectl get pv` lists them.")
    spec, subject = volume["spec"], f"{key}: the PersistentVolume {name}"
    modes = spec["accessModes"]
    if spec.get("volumeMode") == "Block" or not any(source in spec for source in SOURCES):
        raise Unusable(f"{subject} is not a CSI, NFS or hostPath file system, so teams cannot share it.")
    if "ReadWriteMany" not in modes and "ReadOnlyMany" not in modes:
        raise Unusable(
            f"{subject} is {' and '.join(modes)}. Mounting such a disk on several nodes can destroy its data. "
            "Use a volume that is ReadWriteMany or ReadOnlyMany."
        )
    if "ReadWriteMany" not in modes and wanted["written"]:
        raise Unusable(f"{subject} can be shared only as ReadOnlyMany. Give every team `read`.")
    warning = (
        f"{subject} has the reclaim policy Delete, so deleting its own claim deletes the data that teams use. To keep "
        f"""it, run: kubectl patch pv {name} --patch '{{"spec": {{"persistentVolumeReclaimPolicy": "Retain"}}}}'"""
    )
    return {
        "original": {field: spec[field] for field in _COPIED if field in spec},
        "warning": warning if spec["persistentVolumeReclaimPolicy"] == "Delete" else "",
    }


def _bound_volume(api: KubeClient, key: str, reference: str) -> str:
    if not (claim := api.find(claims_path(*reference.split("/")))):
        fix = "If its volume was kept, name that as `persistentVolume`."
        raise Unusable(f"{key}: there is no PersistentVolumeClaim {reference}. {fix}")
    # A claim may ask for a volume that it never gets, such as somebody else's.
    if claim.get("status", {}).get("phase") != "Bound":
        raise Unusable(f"{key}: the PersistentVolumeClaim {reference} is not Bound, so it has no data to share yet.")
    return str(claim["spec"]["volumeName"])


class VolumeSource(Resource, module="gpuyard", name="VolumeSource"):
    """The look-up of the PersistentVolume that a store names, by itself or through its claim."""

    original: pulumi.Output[dict[str, Any]]
    warning: pulumi.Output[str]
    """What endangers the data, or ""."""

    def __init__(
        self, name: str, store: str, spec: VolumeSpec, written: bool, access: KubeAccess, opts: pulumi.ResourceOptions
    ) -> None:
        # This stands for the source where no cluster can be asked, as in `gpuyard render`.
        unknown = {"csi": {"driver": f"${{{name}.driver}}", "volumeHandle": f"${{{name}.volumeHandle}}"}}
        named = {"store": store, "claim": spec.claim, "volume": spec.persistent_volume, "written": written}
        props = {**named, "original": unknown, "warning": "", **access.inputs}
        super().__init__(VolumeSourceProvider(), name, props, opts)
