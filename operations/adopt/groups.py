"""Gives each group that a namespace's RoleBindings name the highest role that adds nothing to its rights."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import product

from gpuyard.components.cluster.tenancy.roles import cluster_roles
from gpuyard.kube.client import Json
from gpuyard.operations.adopt.notes import Notes
from gpuyard.operations.adopt.reading import KUEUE, Snapshot, full_name, name_of
from gpuyard.spec.resolved import Cluster

Right = tuple[str, str, str]
"""An API group, a resource and a verb."""

_RESERVED = ("system:", "eks:", "gpuyard:")
_LONGEST = 253
_READ = ("get", "list", "watch")


class Roles:
    """The cluster's roles and bindings, beside the roles that gpuyard would make."""

    def __init__(self, snapshot: Snapshot, cluster: Cluster) -> None:
        openings = [addon.access_in(cluster) for addon in cluster.addons_in_use.values()]
        self._ours = {
            role: {right for right in _rights(body["rules"]) if _counts(right, snapshot)}
            for role, body in reversed(cluster_roles(openings).items())
        }
        self._rules = {name_of(each): each.get("rules") or [] for each in snapshot["clusterroles"]}
        self._rules |= {full_name(each): each.get("rules") or [] for each in snapshot["roles"]}
        self._bindings = snapshot.by_namespace("rolebindings")
        self._everywhere = _held(snapshot["clusterrolebindings"], "Group")
        self._known: dict[frozenset[str], str | None] = {}

    def groups_in(self, namespace: str, notes: Notes) -> dict[str, str]:
        """The value of a team's `groups`."""
        groups = {}
        for group, held in sorted(_held(self._bindings[namespace], "Group").items()):
            if group.startswith(_RESERVED):
                continue
            # Pulumi takes `{secure: TEXT}` for a secret.
            if group in ("*", "secure") or group != group.strip() or not group.isprintable() or len(group) > _LONGEST:
                message = "A stack file cannot name these groups. They keep their own RoleBindings."
                notes.gap("groups", [f"{group[:_LONGEST]!r} in {namespace}"], message)
            elif role := self._highest(frozenset(held | self._everywhere[group])):
                groups[group] = role
            else:
                message = "They may do less than gpuyard's `viewer`, so they get no role, and keep their RoleBindings."
                notes.gap("groups", [f"{group} in {namespace}"], message, "Add them to `groups` to give them more.")
        users = [user for user in _held(self._bindings[namespace], "User") if not user.startswith("system:")]
        message = "Their RoleBindings name single users, and a team has only groups. The bindings stay."
        notes.gap("groups", [namespace] if users else [], message)
        return groups

    def _highest(self, held: frozenset[str]) -> str | None:
        if held not in self._known:
            have = set(_rights(rule for role in held for rule in self._rules.get(role, ())))
            fitting = (role for role, rights in self._ours.items() if all(_allows(have, each) for each in rights))
            self._known[held] = next(fitting, None)
        return self._known[held]


def _held(bindings: Iterable[Json], kind: str) -> dict[str, set[str]]:
    """Each subject's roles: a ClusterRole by its name, and a Role as NAMESPACE/NAME."""
    held = defaultdict(set)
    for binding in bindings:
        reference = binding["roleRef"]
        scope = f"{binding['metadata']['namespace']}/" if reference["kind"] == "Role" else ""
        for subject in binding.get("subjects") or ():
            if subject["kind"] == kind:
                held[subject["name"]].add(scope + reference["name"])
    return held


def _rights(rules: Iterable[Json]) -> Iterator[Right]:
    for rule in rules:
        if not rule.get("resourceNames"):
            # Both groups serve the same Events.
            groups = ["" if group == "events.k8s.io" else group for group in rule.get("apiGroups") or ()]
            for group, resource, verb in product(groups, rule.get("resources") or (), rule["verbs"]):
                is_wide = group == "" and "" not in rule["apiGroups"]
                yield group, "events" if is_wide else resource, verb


def _counts(right: Right, snapshot: Snapshot) -> bool:
    """Whether a right of gpuyard's roles needs to be held already.

    One for an API that the cluster lacks gives nothing. Kubernetes' `view` and `edit` cannot read queues, without which
    no role would ever fit, and a namespace's queues show nothing that its jobs do not.
    """
    group, _, verb = right
    return (not group or group in snapshot.versions) and not (group.endswith(KUEUE) and verb in _READ)


def _allows(have: set[Right], right: Right) -> bool:
    group, resource, verb = right
    resources = (resource, "*", *([f"*/{resource.partition('/')[2]}"] if "/" in resource else []))
    return any(each in have for each in product((group, "*"), resources, (verb, "*")))
