"""Policies on who may do what, and reach what, inside a cluster."""

from collections.abc import Iterator, Sequence

from gpuyard.policies.pack.policy import UNKNOWN, Declared, Policy, at, entries, items
from gpuyard.spec.names import TEAM_LABEL

_RBAC = "kubernetes:rbac.authorization.k8s.io/"
_WORKLOADS = ("system:serviceaccount", "system:authenticated", "system:unauthenticated", "system:anonymous")


def no_wildcard_rbac(resource: Declared) -> Iterator[str]:
    """No role has `*` among its API groups, resources or verbs."""
    rules = items(resource.inputs, "rules")
    for field in ("apiGroups", "resources", "verbs"):
        if any("*" in items(rule, field) for rule in rules):
            yield f"A rule has * among its {field}, which also grants whatever is added later. List them."


def no_cluster_admin_for_workloads(resource: Declared) -> Iterator[str]:
    """No service account, and no group that holds them, is bound to `cluster-admin`."""
    if resource.get("roleRef.name") == "cluster-admin":
        for subject in items(resource.inputs, "subjects"):
            name = str(at(subject, "name"))
            if at(subject, "kind") == "ServiceAccount" or name.startswith(_WORKLOADS):
                yield f"This gives cluster-admin to the pods of {name}. Bind a role with only what they need."


def default_deny(resources: Sequence[Declared]) -> Iterator[tuple[Declared, str]]:
    """Each namespace with the label `gpuyard.io/team` denies all ingress and egress that no NetworkPolicy allows."""
    closed: set[tuple[str, str]] = set()
    opened: set[tuple[str, str]] = set()
    for policy in (each for each in resources if each.kind == "NetworkPolicy"):
        if any(entries(policy.inputs, "spec.podSelector").values()):
            continue
        # Without policyTypes, Kubernetes assumes Ingress, and also Egress if there are egress rules.
        implied = ["Ingress", "Egress"] if policy.get("spec.egress") else ["Ingress"]
        if policy.get("spec.policyTypes") == UNKNOWN:
            implied = ["Ingress", "Egress"]
        for kind in items(policy.inputs, "spec.policyTypes") or implied:
            allows_all = {} in items(policy.inputs, f"spec.{kind.lower()}")
            (opened if allows_all else closed).add((policy.get("metadata.namespace"), kind))

    closed -= opened
    for namespace in resources:
        if namespace.kind == "Namespace" and TEAM_LABEL in entries(namespace.inputs, "metadata.labels"):
            names = (namespace.get("metadata.name"), UNKNOWN)
            if directions := [
                kind for kind in ("Ingress", "Egress") if not any((name, kind) in closed for name in names)
            ]:
                fix = "Add a NetworkPolicy with an empty podSelector, and none that allows everything."
                yield namespace, f"{' and '.join(directions)} is open in the team's namespace {names[0]}. {fix}"


POLICIES = (
    Policy("no-wildcard-rbac", (_RBAC,), no_wildcard_rbac),
    Policy("no-cluster-admin-for-workloads", (_RBAC,), no_cluster_admin_for_workloads),
    Policy(
        "default-deny",
        ("kubernetes:core/v1:Namespace", "kubernetes:networking.k8s.io/v1:NetworkPolicy"),
        check_stack=default_deny,
    ),
)
