"""The Pods and PersistentVolumeClaims that Kubernetes' controllers would create from a workload's templates."""

from collections.abc import Iterator
from typing import NamedTuple

from gpuyard.kube.client import Json
from gpuyard.sandbox.cluster.fields import dig


class Workload(NamedTuple):
    """How one kind of workload gets its pods."""

    template: str
    """The path of the pod template in the workload's manifest."""
    owner: tuple[str, str]
    """The API version and kind of the object that owns the pods."""
    controller: str
    """The service account in kube-system that creates the pods."""


WORKLOADS = {
    ("apps/v1", "Deployment"): Workload("spec.template", ("apps/v1", "ReplicaSet"), "replicaset-controller"),
    ("apps/v1", "ReplicaSet"): Workload("spec.template", ("apps/v1", "ReplicaSet"), "replicaset-controller"),
    ("apps/v1", "DaemonSet"): Workload("spec.template", ("apps/v1", "DaemonSet"), "daemon-set-controller"),
    ("apps/v1", "StatefulSet"): Workload("spec.template", ("apps/v1", "StatefulSet"), "statefulset-controller"),
    ("batch/v1", "Job"): Workload("spec.template", ("batch/v1", "Job"), "job-controller"),
    ("batch/v1", "CronJob"): Workload("spec.jobTemplate.spec.template", ("batch/v1", "Job"), "job-controller"),
    ("v1", "ReplicationController"): Workload(
        "spec.template", ("v1", "ReplicationController"), "replication-controller"
    ),
}
# An owner reference needs a UID, and in a dry run the owner does not exist.
_NO_UID = "00000000-0000-0000-0000-000000000000"


def created_from(body: Json) -> Iterator[tuple[Json, str]]:
    """One Pod of a valid workload, and a StatefulSet's PersistentVolumeClaims, each with the controller that creates
    it.
    """
    if not (workload := WORKLOADS.get((body["apiVersion"], body["kind"]))):
        return
    name = dig(body, "metadata.name") or f"{body['metadata']['generateName']}0"
    template = dig(body, workload.template)
    spec = dict(template["spec"])
    claimed = []
    for claim in dig(body, "spec.volumeClaimTemplates", []):
        volume = dig(claim, "metadata.name", "")
        claimed.append({"name": volume, "persistentVolumeClaim": {"claimName": f"{volume}-{name}-0"}})
        metadata = _metadata(claim, body) | {"name": f"{volume}-{name}-0"}
        yield claim | {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": metadata}, workload.controller
    if claimed:
        # A claim template takes the place of a volume of its name.
        names = {volume["name"] for volume in claimed}
        spec["volumes"] = claimed + [volume for volume in dig(spec, "volumes", []) if volume.get("name") not in names]
    api_version, kind = workload.owner
    owner = {"apiVersion": api_version, "kind": kind, "name": name, "uid": _NO_UID, "controller": True}
    metadata = _metadata(template, body) | {"ownerReferences": [owner]}
    if kind == "StatefulSet":
        metadata["name"] = spec["hostname"] = f"{name}-0"
        spec["subdomain"] = dig(body, "spec.serviceName", "")
    else:
        metadata["name"] = f"{name[:57].rstrip('.-')}-xxxxx"  # not generated, so that the same refusal reads the same
    yield {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}, workload.controller


def _metadata(template: Json, owner: Json) -> Json:
    copied = {key: dig(template, f"metadata.{key}") for key in ("labels", "annotations", "finalizers")}
    return copied | {"namespace": dig(owner, "metadata.namespace")}
