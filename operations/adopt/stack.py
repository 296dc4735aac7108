"""Puts a running cluster's stack file together, and checks it."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from gpuyard.kube.client import Json
from gpuyard.operations.adopt.groups import Roles
from gpuyard.operations.adopt.namespaces import team_namespaces
from gpuyard.operations.adopt.notes import Gap, Notes, free_name
from gpuyard.operations.adopt.platform import existing_section, monitoring_section, security_section
from gpuyard.operations.adopt.pools import Draft, draft_pools, spare_running_pods
from gpuyard.operations.adopt.quota.grant import Target
from gpuyard.operations.adopt.quota.settling import quota_by_team
from gpuyard.operations.adopt.reading import KINDS, Snapshot, labels_of, name_of, read_cluster
from gpuyard.operations.adopt.risks import answers
from gpuyard.operations.adopt.stores import shared_stores
from gpuyard.operations.adopt.teams import HARMLESS, limits_by_team, pod_security
from gpuyard.operations.adopt.writing import stack_text
from gpuyard.operations.cluster_access import ClusterAccess, connected
from gpuyard.operations.errors import ArgumentError, OperationError
from gpuyard.policies.adoption.installed import addons_among
from gpuyard.policies.review import review, review_file
from gpuyard.spec.findings import Finding, errors
from gpuyard.spec.names import TEAM_LABEL
from gpuyard.spec.resolved import Cluster


class Adoption(NamedTuple):
    """A stack file for a running cluster."""

    text: str
    cluster: Json
    """The value of `gpuyard:cluster` in `text`."""
    gaps: list[Gap]
    findings: list[Finding]
    """What `gpuyard check` says of `text`."""


def adopt(context: str, name: str | None = None) -> Adoption:
    """Reads the cluster of a kubeconfig's context, and describes it. `name` is by default made from the context's."""
    if not context.strip():
        raise ArgumentError("context", "It is empty. `kubectl config get-contexts` lists the names.")
    if name is not None and free_name(name, (), "cluster") != name:
        raise ArgumentError(
            "name", f"{name!r} cannot be a name. Use at most 30 lower-case letters, digits and hyphens."
        )
    with connected(ClusterAccess(None, context)) as api:
        snapshot = read_cluster(api, context)
    return describe(snapshot, name or name_from(context))


def name_from(context: str) -> str:
    """The cluster's name in a context as EKS, eksctl, GKE, kubeadm or OpenShift writes it."""
    if context.count("/") == 2 and ":" in (server := context.split("/")[1]):
        context = server.partition(":")[0].removeprefix("api-")
    context = context.rpartition("/")[2].rpartition("@")[2]
    if context.startswith("gke_"):
        context = context.rpartition("_")[2]
    return free_name(context.partition(".")[0] if context.endswith(".eksctl.io") else context, (), "cluster")


def describe(snapshot: Snapshot, name: str) -> Adoption:
    """The stack file for `snapshot`."""
    notes = Notes()
    _note_reading(snapshot, notes)
    controllers = [*snapshot["deployments"], *snapshot["daemonsets"]]
    addons = addons_among(controllers, snapshot["validatingwebhookconfigurations"])
    existing = existing_section(snapshot, addons, notes)
    base = {"name": name, "existing": existing, "monitoring": monitoring_section(snapshot, addons, notes)}
    drafts = draft_pools(snapshot, existing, snapshot.autoscaler_status or "cluster-autoscaler" in addons, notes)
    namespaces = team_namespaces(snapshot, set(addons.values()), notes)
    cluster = _without_refused(base, drafts, namespaces, notes)

    targets = {pool: Target(cluster.pools[pool], draft.group) for pool, draft in drafts.items()}
    quota, limits = quota_by_team(snapshot, namespaces, targets, notes), limits_by_team(namespaces, snapshot)
    stores, volumes = shared_stores(snapshot, namespaces, notes)
    roles = Roles(snapshot, cluster)
    teams = {}
    for team, namespace in namespaces.items():
        given = {"groups": roles.groups_in(team, notes), **quota[team], "volumes": volumes[team]}
        teams[team] = HARMLESS | {key: value for key, value in given.items() if value != {}}
        teams[team] |= pod_security(team, namespace, notes) | limits[team]
    if teams:
        text = "Each team takes over its namespace. With `warn`, gpuyard's rules refuse nothing and cut off nothing."
        notes.comment(("teams",), text)
    _open_unnamed_pools(drafts, {pool for keys in quota.values() for pool in keys.get("quota", ())}, notes)
    spare_running_pods(drafts, _without_refused(base, drafts, {}, notes).pools, snapshot, notes)

    work = [pod for pod in snapshot.pods if pod["metadata"]["namespace"] in teams]
    sections = {
        "pools": {pool: draft.keys for pool, draft in drafts.items()},
        "storage": stores,
        "teams": teams,
        "security": security_section(work, cluster.spec.trusted_registries, notes),
    }
    written: Json = {"name": name, "existing": existing} | {key: value for key, value in sections.items() if value}
    written["monitoring"] = base["monitoring"]
    written |= answers(written, drafts, cluster, snapshot, notes)
    text = stack_text(written, notes)
    return Adoption(text, written, notes.gaps, _checked(text))


def _note_reading(snapshot: Snapshot, notes: Notes) -> None:
    for kind, reason in sorted(snapshot.unread.items()):
        effect = KINDS.get(kind, "a pool that Cluster Autoscaler sizes may be written with a fixed size")
        notes.gap("access", [kind], f"They could not be read, so {effect}.", f"The API server said: {reason}")
    notes.gap(
        "teams",
        (name_of(each) for each in snapshot["namespaces"] if TEAM_LABEL in labels_of(each)),
        "A stack of gpuyard has these namespaces already, and a cluster can have only one.",
        "Use that stack's own file. This one lists what it installed as the cluster's own.",
    )


def _without_refused(base: Json, drafts: dict[str, Draft], namespaces: dict[str, Json], notes: Notes) -> Cluster:
    """The cluster so far. A pool or a team that the rules refuse is taken out of its map, and listed with the cause."""
    while True:
        pools = {name: draft.keys for name, draft in drafts.items()}
        result = review(base | {"pools": pools, "teams": dict.fromkeys(namespaces, HARMLESS)}, None)
        if result.cluster:
            return result.cluster
        before = len(drafts) + len(namespaces)
        for finding in errors(result.findings):
            section, name = [*finding.path.split("."), ""][:2]
            if section == "pools" and name in drafts:
                notes.gap("nodes", drafts.pop(name).group.names, f"In no pool. {finding.message}", finding.fix)
            elif section == "teams" and name in namespaces:
                del namespaces[name]
                message = "A team has its namespace's name, which may not be reserved or longer than 30 characters."
                notes.gap("teams", [name], message, "They stay as they are, outside gpuyard's quota and rules.")
        if len(drafts) + len(namespaces) == before:
            found = "\n".join(finding.text() for finding in errors(result.findings))
            raise OperationError(f"The cluster cannot be described:\n{found}")


def _open_unnamed_pools(drafts: Mapping[str, Draft], named: set[str], notes: Notes) -> None:
    for name in drafts.keys() - named:
        drafts[name].keys["queued"] = False
        text = "No team has quota here today. To queue the pool, remove this and name the pool in teams' `quota`."
        notes.comment(("pools", name, "queued"), text)


def _checked(text: str) -> list[Finding]:
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "Pulumi.adopted.yaml")).write_text(text, encoding="utf-8")
        return review_file(file).findings
