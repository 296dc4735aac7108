"""Keeps teams from changing the ConfigMaps, Secrets and Services that gpuyard declares in their namespaces."""

from gpuyard.components.admission import Check, literal, policy, resources
from gpuyard.components.cluster.kueue import TEAM_NAMESPACES
from gpuyard.components.cluster.tenancy import expressions
from gpuyard.components.kubernetes import Manifest

_LABEL = "gpuyard.io/kept"
_KINDS = {"ConfigMap": "configmaps", "Secret": "secrets", "Service": "services"}


def admin_only(body: Manifest) -> Manifest:
    """`body` with the label that lets only an administrator change or delete it, if teams may write its kind."""
    if body["kind"] not in _KINDS:
        return body
    metadata = body["metadata"]
    return body | {"metadata": metadata | {"labels": metadata.get("labels", {}) | {_LABEL: "true"}}}


def admin_only_policy() -> tuple[Manifest, Manifest]:
    """The admission policy that enforces the label."""
    check = Check(
        expressions.BY_ADMINISTRATOR,
        "The «request.kind.kind» «oldObject.metadata.name» comes from the cluster's stack file, "
        "and can be changed only there.",
    )
    return policy(
        "gpuyard-kept",
        [resources("", list(_KINDS.values()), ["UPDATE", "DELETE"])],
        [check],
        when=f"oldObject.metadata.?labels[?{literal(_LABEL)}].hasValue() && !{expressions.BY_CONTROLLER}",
        namespaces=TEAM_NAMESPACES,
    )
