"""Conflicts between what a stack creates, and the namespaces, objects and operators that the cluster has already."""

from collections import defaultdict
from collections.abc import Iterator

from gpuyard.kube.client import Json
from gpuyard.kube.errors import UnknownKind
from gpuyard.policies.adoption.footprint import Declared, Footprint
from gpuyard.policies.adoption.installed import installed_addons
from gpuyard.policies.adoption.live import LiveCluster, listed
from gpuyard.spec.findings import Finding, suggest
from gpuyard.spec.names import TEAM_LABEL
from gpuyard.spec.team import ORIGINAL

_RENAME = "Rename or delete yours. If it is named after a pool, store or workload, you can rename that instead."
_FIXES = {
    "Namespace": "If an operator runs there, list it under `existing.installed`, or for Prometheus use "
    "`monitoring.existing`. Otherwise switch that add-on off, or move what the namespace holds and then delete it.",
    "PersistentVolumeClaim": "Give the store or workload another name. Deleting your claim may delete its data.",
    "LocalQueue": "Give the pool another name. Deleting your LocalQueue would strand the jobs that wait in it.",
    "PriorityClass": "Delete yours, and put its value under `queues.priorities`. Running pods keep their priority, but "
    "no new pod can name the class until `pulumi up` has run, or after `destroy`. gpuyard's classes never preempt.",
}


def made_for_a_team(metadata: Json) -> bool:
    """Whether a namespace's metadata shows that gpuyard created it for a team, and did not adopt it."""
    return TEAM_LABEL in metadata.get("labels", {}) and ORIGINAL not in metadata.get("annotations", {})


def team_namespaces(footprint: Footprint, live: LiveCluster) -> Iterator[Finding]:
    """The teams whose `adopt` does not agree with who made their namespace."""
    for team, adopted in footprint.teams.items():
        metadata = live.namespaces.get(team, {}).get("metadata", {})
        made_here = made_for_a_team(metadata)
        if adopted and not metadata:
            problem = f"The cluster has no namespace {team} to adopt."
            fix = f"Remove `adopt`, and gpuyard creates it. {suggest(team, live.namespaces)}"
        elif adopted and _in_the_state(team, live):
            problem = f"This stack created the namespace {team}, and with `adopt` this update would delete it."
            fix = "Remove `adopt`. `protect` keeps the namespace from being deleted."
        elif adopted and made_here:
            problem = f"gpuyard created the namespace {team}, and with `adopt` this update would delete it."
            fix = f"Remove `adopt`. If no stack owns the namespace any more, remove its label {TEAM_LABEL}."
        elif metadata and not adopted and not made_here:
            problem = f"The namespace {team} exists, and gpuyard did not create it."
            fix = "Set `adopt: true` to take it over without ever deleting it, or give the team another name."
        else:
            continue
        yield Finding("adoption-namespace", "error", f"teams.{team}", problem, fix)


def _in_the_state(team: str, live: LiveCluster) -> bool:
    """Whether the stack's last update created the team's namespace, whatever has happened to its labels since."""
    made = live.before is not None and team in live.before.teams and live.before.teams[team] is None
    return made and live.is_own(live.namespaces[team])


def existing_objects(footprint: Footprint, live: LiveCluster) -> Iterator[Finding]:
    """The objects that the stack would create, and whose names somebody else has taken."""
    checked = set(live.before.objects if live.before else _in_own_namespaces(footprint, live))
    by_kind: defaultdict[tuple[str, str], set[Declared]] = defaultdict(set)
    for each in set(footprint.objects) - checked:
        is_team = each.kind == "Namespace" and each.name in footprint.teams
        if not is_team and (not each.namespace or each.namespace in live.namespaces):
            by_kind[each.api_version, each.kind].add(each)
    for (api_version, kind), wanted in sorted(by_kind.items()):
        taken = wanted & {
            Declared(api_version, kind, item["metadata"].get("namespace", ""), item["metadata"]["name"])
            for item in _all_of(live, api_version, kind)
            if _is_others(item, footprint, live)
        }
        if names := listed("/".join(filter(None, (each.namespace, each.name))) for each in taken):
            message = f"gpuyard would create a {kind} whose name is taken: {names}."
            yield Finding("adoption-object", "error", "existing", message, _FIXES.get(kind, _RENAME))


def _in_own_namespaces(footprint: Footprint, live: LiveCluster) -> Iterator[Declared]:
    """What the stack has in the namespaces that it made. A controller may have become the only manager of some."""
    if not live.is_new:
        own = live.own_namespaces(footprint)
        yield from (each for each in footprint.objects if each.namespace in own)


def _is_others(item: Json, footprint: Footprint, live: LiveCluster) -> bool:
    """An object with nothing but a name records no field manager. gpuyard puts none such in an adopted namespace."""
    metadata = item["metadata"]
    if not metadata.get("managedFields") and not footprint.teams.get(metadata.get("namespace", "")):
        return live.is_new
    return not live.is_own(item)


def _all_of(live: LiveCluster, api_version: str, kind: str) -> list[Json]:
    try:
        return live.api.metadata(live.api.collection(api_version, kind))
    except UnknownKind:
        return []


def second_installations(footprint: Footprint, live: LiveCluster) -> Iterator[Finding]:
    """The add-ons that the update would install, though the cluster runs them already."""
    if live.before:
        new = footprint.addons.keys() - live.before.addons.keys()
    else:
        new = set(footprint.addons) if live.is_new else set()
    for key, namespace in sorted(installed_addons(live.api).items()) if new else ():
        if key in new:
            where = f" in the namespace {namespace}" if namespace else ""
            message = f"The cluster runs {key} already{where}. A second one would fight it for the same objects."
            yield Finding("adoption-addon", "error", "existing.installed", message, footprint.addons[key])


def unusable_kueue(footprint: Footprint, live: LiveCluster) -> Iterator[Finding]:
    """The cluster's own Kueue, if it is missing or too old for the queues that the stack declares."""
    if (wanted := footprint.own_kueue_api) and not live.api.find(f"/apis/{wanted}"):
        if group := live.api.find(f"/apis/{wanted.partition('/')[0]}"):
            message = f"The cluster's Kueue serves {group['preferredVersion']['groupVersion']}, but not {wanted}."
            fix = "Upgrade it to Kueue 0.15 or later."
        else:
            message, fix = (
                "The cluster has no Kueue.",
                "Remove kueue from `existing.installed`, and gpuyard installs it.",
            )
        yield Finding("adoption-addon", "error", "existing.installed", message, fix)
