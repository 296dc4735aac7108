"""The RBAC roles and service accounts of a team. No role may change roles, quota, queues or network policies."""

from collections.abc import Iterable, Sequence
from typing import Any

from gpuyard.components.kubernetes import Manifest, manifest
from gpuyard.spec.addons.opening import Kinds, Opening
from gpuyard.spec.resolved import Team

_RBAC = "rbac.authorization.k8s.io"
_READ = ("get", "list", "watch")
_WRITE = ("create", "update", "patch", "delete", "deletecollection")

SERVICE_ACCOUNTS = ("training", "inference")


def _rule(group: str, resources: str, verbs: Sequence[str]) -> dict[str, Any]:
    return {"apiGroups": [group], "resources": resources.split(), "verbs": list(verbs)}


_VIEWER = [
    _rule("", "pods pods/log events configmaps services persistentvolumeclaims serviceaccounts", _READ),
    _rule("", "resourcequotas limitranges", _READ),
    # Granted by a RoleBinding, this covers only the binding's own namespace.
    _rule("", "namespaces", ["get"]),
    _rule("apps", "deployments replicasets statefulsets controllerrevisions", _READ),
    _rule("autoscaling", "horizontalpodautoscalers", _READ),
    _rule("batch", "jobs cronjobs", _READ),
    _rule("discovery.k8s.io", "endpointslices", _READ),
    _rule("events.k8s.io", "events", _READ),
    _rule("kueue.x-k8s.io", "localqueues workloads", _READ),
    _rule("metrics.k8s.io", "pods", _READ),
    _rule("networking.k8s.io", "networkpolicies", _READ),
    _rule("policy", "poddisruptionbudgets", _READ),
    _rule("resource.k8s.io", "resourceclaims resourceclaimtemplates", _READ),
    _rule("visibility.kueue.x-k8s.io", "localqueues/pendingworkloads", _READ),
]
_SCIENTIST = [
    # Pods cannot be updated: an update could lift the scheduling gate that holds a pod until its queue admits it.
    _rule("", "pods", ["create", "delete", "deletecollection"]),
    _rule("", "pods/attach pods/exec pods/portforward", ["get", "create"]),
    _rule("", "configmaps persistentvolumeclaims", _WRITE),
    _rule("", "secrets", ["create"]),
    _rule("batch", "jobs cronjobs", _WRITE),
    # Kueue counts only the ResourceClaims that come from a template.
    _rule("resource.k8s.io", "resourceclaimtemplates", _WRITE),
]
_ENGINEER = [
    _rule("", "secrets", _READ),
    _rule("", "secrets services", _WRITE),
    _rule("apps", "deployments statefulsets", _WRITE),
    _rule("apps", "deployments/scale statefulsets/scale", ["get", "update", "patch"]),
    _rule("autoscaling", "horizontalpodautoscalers", _WRITE),
    _rule("policy", "poddisruptionbudgets", _WRITE),
]


def cluster_roles(openings: Sequence[Opening] = ()) -> dict[str, Manifest]:
    """The ClusterRoles viewer, scientist and engineer. Each may do all that the one before it may."""

    def written_by(role: str) -> list[Kinds]:
        return [kinds for opening in openings for kinds in opening.write.get(role, ())]

    read = [
        *(kinds for opening in openings for kinds in opening.read),
        *written_by("scientist"),
        *written_by("engineer"),
    ]
    viewer = [*_VIEWER, *_rules(read, _READ)]
    scientist = [*viewer, *_SCIENTIST, *_rules(written_by("scientist"), _WRITE)]
    engineer = [*scientist, *_ENGINEER, *_rules(written_by("engineer"), _WRITE)]
    rules = {"viewer": viewer, "scientist": scientist, "engineer": engineer}
    return {role: manifest(f"{_RBAC}/v1", "ClusterRole", f"gpuyard-{role}", rules=rules[role]) for role in rules}


def _rules(kinds: Iterable[Kinds], verbs: Sequence[str]) -> list[dict[str, Any]]:
    return [_rule(group, " ".join(resources), verbs) for group, resources in kinds]


def role_bindings(team: Team) -> list[Manifest]:
    """A RoleBinding for each role that one of the team's groups or IAM roles has."""
    groups = {*team.spec.groups.items(), *((team.group(role), role) for role in team.spec.aws_roles.values())}
    return [
        manifest(
            f"{_RBAC}/v1",
            "RoleBinding",
            f"gpuyard-{role}",
            team.name,
            roleRef={"apiGroup": _RBAC, "kind": "ClusterRole", "name": f"gpuyard-{role}"},
            subjects=[
                {"apiGroup": _RBAC, "kind": "Group", "name": group} for group, held in sorted(groups) if held == role
            ],
        )
        for role in sorted({role for _, role in groups})
    ]


def service_accounts(team: Team) -> list[Manifest]:
    """The ServiceAccounts of the team's workloads. They have no Kubernetes rights, and so need no token."""
    return [
        manifest("v1", "ServiceAccount", name, team.name, automountServiceAccountToken=False)
        for name in SERVICE_ACCOUNTS
    ]
