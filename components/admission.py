"""ValidatingAdmissionPolicies, each with its binding."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pulumi

from gpuyard.components.base import Component
from gpuyard.components.kubernetes import Manifest, declare, manifest
from gpuyard.spec.cluster import ClusterSpec
from gpuyard.spec.team import WARN_LABEL

_API = "admissionregistration.k8s.io/v1"

((_KEY, _VALUE),) = WARN_LABEL.items()
WARNING_ONLY = {"key": _KEY, "operator": "In", "values": [_VALUE]}
"""The requirement of a label selector for the namespaces of teams with `admission: warn`."""
ENFORCING = WARNING_ONLY | {"operator": "NotIn"}


class Check(NamedTuple):
    """One validation of an admission policy."""

    holds: str
    """CEL that is true if the request may pass."""
    message: str
    """The refusal's text, in which CEL between « and » is evaluated."""


def literal(value: Any) -> str:
    """A string, number or list as CEL, whose syntax for these is JSON's."""
    return json.dumps(value)


def resources(
    group: str, names: Sequence[str], operations: Sequence[str] = ("CREATE", "UPDATE"), version: str = "v1"
) -> dict[str, Any]:
    """A policy's resource rule, which matches `operations` on the resources `names` of an API group."""
    return {
        "apiGroups": [group],
        "apiVersions": [version],
        "resources": list(names),
        "operations": list(operations),
        "scope": "*",
    }


def policy(
    name: str,
    rules: Sequence[Mapping[str, Any]],
    checks: Sequence[Check],
    *,
    variables: Mapping[str, str] | None = None,
    when: str | None = None,
    namespaces: Mapping[str, Any] | None = None,
    action: str = "Deny",
) -> tuple[Manifest, Manifest]:
    """A ValidatingAdmissionPolicy and its binding. A refusal gives the message of the first check that fails.

    `when` is CEL that limits the requests to check, and `namespaces` is a namespace selector.
    """
    match = {"resourceRules": list(rules), **({"namespaceSelector": namespaces} if namespaces else {})}
    spec: dict[str, Any] = {
        "failurePolicy": "Fail",
        "matchConstraints": match,
        "validations": [_validation(check) for check in checks],
    }
    if variables:
        spec["variables"] = [{"name": key, "expression": _one_line(cel)} for key, cel in variables.items()]
    if when:
        spec["matchConditions"] = [{"name": "applies", "expression": _one_line(when)}]
    binding = {"policyName": name, "validationActions": [action]}
    return (
        manifest(_API, "ValidatingAdmissionPolicy", name, spec=spec),
        manifest(_API, "ValidatingAdmissionPolicyBinding", name, spec=binding),
    )


def declare_policy(
    name: str, bodies: tuple[Manifest, Manifest], parent: Component, *, teams_of: ClusterSpec | None = None
) -> pulumi.CustomResource:
    """Declares a policy and its binding. Returns the binding, after which the policy is in force.

    With `teams_of`, a second binding makes the policy only warn in the namespaces of its teams with `admission: warn`.
    The first spares such namespaces on every existing cluster: a team leaves the stack file before it is released.
    """
    body, binding = bodies
    after = [declare(name, body, parent.child())]
    if teams_of and teams_of.existing and binding["spec"]["validationActions"] == ["Deny"]:
        if teams_of.some_teams_warn:
            spec = binding["spec"] | {"validationActions": ["Audit", "Warn"], "matchResources": _where(WARNING_ONLY)}
            warning = manifest(_API, binding["kind"], f"{binding['metadata']['name']}-warn", spec=spec)
            after.append(declare(f"{name}-warn", warning, parent.child(*after)))
        binding = binding | {"spec": binding["spec"] | {"matchResources": _where(ENFORCING)}}
    return declare(name, binding, parent.child(*after))


def _where(requirement: Mapping[str, Any]) -> dict[str, Any]:
    return {"namespaceSelector": {"matchExpressions": [requirement]}}


def _validation(check: Check) -> dict[str, str]:
    validation = {"expression": _one_line(check.holds), "reason": "Forbidden"}
    parts = check.message.replace("»", "«").split("«")
    if len(parts) == 1:
        return validation | {"message": check.message}
    terms = (f"string({part})" if index % 2 else literal(part) for index, part in enumerate(parts) if part)
    return validation | {"messageExpression": " + ".join(terms)}


def _one_line(cel: str) -> str:
    return " ".join(line.strip() for line in cel.strip().splitlines())
