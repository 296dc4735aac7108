"""Tells a preview which StorageClasses the update will replace. It changes nothing."""

from collections.abc import Mapping

import pulumi
from pulumi.dynamic import CheckResult

from gpuyard.components.base import KubeAccess
from gpuyard.components.dynamic.kube_api import by_name, try_query
from gpuyard.components.dynamic.provider import KubeInputs
from gpuyard.components.dynamic.replacement_gate import ReplacementGate, ReplacementGateProvider
from gpuyard.kube.client import Json, KubeClient


class ClassGateInputs(KubeInputs):
    classes: dict[str, Json]
    """The immutable fields of each wanted StorageClass, by name."""
    replaced: list[str]


class ClassGateProvider(ReplacementGateProvider[ClassGateInputs]):
    """Compares the wanted StorageClasses with the live ones."""

    fixed_id = "classes"

    def on_check(self, old: ClassGateInputs | None, new: ClassGateInputs) -> CheckResult:
        return self.replacing(new, _replaced(new))

    def has_changes(self, old: ClassGateInputs, new: ClassGateInputs) -> bool:
        return bool(_replaced(new))


def _replaced(inputs: ClassGateInputs) -> list[str]:
    def compare(api: KubeClient) -> list[str]:
        live = by_name(api.items("/apis/storage.k8s.io/v1/storageclasses"))
        wanted = inputs["classes"]
        return [name for name in wanted if name in live and _immutable_fields(live[name]) != wanted[name]]

    return try_query(inputs, compare, [])


def _immutable_fields(storage_class: Json) -> Json:
    return {"provisioner": storage_class["provisioner"], "parameters": storage_class.get("parameters") or {}}


class ClassGate(ReplacementGate, module="gpuyard", name="ClassGate"):
    """The gate for StorageClasses. `classes` holds their manifests by name."""

    def __init__(self, name: str, classes: Mapping[str, Json], access: KubeAccess, opts: pulumi.ResourceOptions):
        inputs = {"classes": {each: _immutable_fields(body) for each, body in classes.items()}}
        super().__init__(ClassGateProvider(), name, inputs, access, opts)
