"""Refuses an update that would harm those who already use an existing cluster, before it changes anything."""

from typing import NotRequired

import pulumi
from pulumi.dynamic import CheckResult, Resource

from gpuyard.components.base import KubeAccess
from gpuyard.components.dynamic.kube_api import connect
from gpuyard.components.dynamic.provider import KubeInputs, Outputs, Provider, checked, say
from gpuyard.kube.errors import ApiError
from gpuyard.policies.adoption.footprint import Footprint
from gpuyard.policies.waivers import is_waived
from gpuyard.spec.findings import Finding, errors


class AdoptionGateInputs(KubeInputs):
    footprint: str
    """A `Footprint` as JSON, in which numbers keep their type."""
    recheck: NotRequired[bool]
    """Added by `check` if it could not read all that it needs."""


class AdoptionGateProvider(Provider[AdoptionGateInputs]):
    """Refuses in `check`, so that a preview shows the conflicts.

    A preview may run with a role that cannot read everything. It then only warns, and the update must look again.
    """

    fixed_id = "adoption"

    def on_check(self, old: AdoptionGateInputs | None, new: AdoptionGateInputs) -> CheckResult:
        findings, complete = _findings(new, old)
        for finding in findings:
            if finding.severity == "warning":
                say(finding.text())
        return checked(new if complete else {**new, "recheck": True}, _refusal(errors(findings)))

    def has_changes(self, old: AdoptionGateInputs, new: AdoptionGateInputs) -> bool:
        return bool(new.get("recheck"))

    def on_update(self, old: AdoptionGateInputs | None, new: AdoptionGateInputs) -> Outputs:
        if new.get("recheck"):
            findings, complete = _findings(new, old)
            if refusal := _refusal(errors(findings) if complete else findings):
                raise ValueError(refusal)
        return {"footprint": new["footprint"]}


def _findings(new: AdoptionGateInputs, old: AdoptionGateInputs | None) -> tuple[list[Finding], bool]:
    """The conflicts that are not waived, and whether every check ran."""
    # The checks load the official Kubernetes client, which only the provider's process needs.
    from gpuyard.policies.adoption.conflicts import NOT_CHECKED, conflicts, not_checked

    footprint = Footprint.model_validate_json(new["footprint"])
    try:
        found = conflicts(connect(new), footprint, Footprint.model_validate_json(old["footprint"]) if old else None)
    except ApiError as error:
        found = [not_checked("anything in the cluster", error)]
    findings = [each for each in found if not is_waived(each, footprint.waivers)]
    return findings, all(each.rule != NOT_CHECKED for each in findings)


def _refusal(findings: list[Finding]) -> str | None:
    if not findings:
        return None
    return "\n".join(
        ["The stack conflicts with the running cluster. Nothing was changed.", *map(Finding.text, findings)]
    )


class AdoptionGate(Resource, module="gpuyard", name="AdoptionGate"):
    """The check that every other resource of an existing cluster's stack depends on. `AdoptionGuard` declares it."""

    def __init__(
        self, name: str, footprint: pulumi.Input[str], access: KubeAccess, opts: pulumi.ResourceOptions
    ) -> None:
        super().__init__(AdoptionGateProvider(), name, {"footprint": footprint, **access.inputs}, opts)
