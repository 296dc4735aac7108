"""Reads teams' quota from Kueue's queues, in v1beta1 or v1beta2."""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Mapping

from gpuyard.kube.client import Json
from gpuyard.operations.adopt.amounts import amount
from gpuyard.operations.adopt.notes import Notes, some
from gpuyard.operations.adopt.nvidia.gpus import is_gpu
from gpuyard.operations.adopt.quota.grant import Grant, Target, shared_out
from gpuyard.operations.adopt.reading import Snapshot, labels_of, name_of
from gpuyard.operations.adopt.selectors import has, selects

_LIGHTEST, _HEAVIEST = 0.001, 10**6
_NOT_CARRIED = ("admissionChecks", "admissionChecksStrategy", "admissionScope")


class KueueQuota:
    """What the cluster's ClusterQueues give to `teams`, which are namespaces by name."""

    def __init__(self, snapshot: Snapshot, teams: Mapping[str, Json], targets: Mapping[str, Target], notes: Notes):
        self._targets, self._notes = targets, notes
        self._flavors = {name_of(each): each.get("spec") or {} for each in snapshot["resourceflavors"]}
        self.grants: list[Grant] = []
        self.queues: dict[str, list[Json]] = defaultdict(list)
        """The ClusterQueues that each team may use."""
        self._cohorts: dict[str, set[str]] = defaultdict(set)
        self._old = snapshot["clusterqueues"]
        pointing = defaultdict(set)
        for local in snapshot["localqueues"]:
            pointing[local.get("spec", {}).get("clusterQueue")].add(local["metadata"]["namespace"])
        for queue in self._old:
            selector = queue.get("spec", {}).get("namespaceSelector")
            users = [
                each
                for each in sorted(pointing[name_of(queue)] & teams.keys())
                if selects(selector, labels_of(teams[each]))
            ]
            for team in users:
                self.queues[team].append(queue)
            if users:
                self._read(queue, users)
            else:
                notes.gap("quota", [name_of(queue)], "No team has a LocalQueue that these ClusterQueues admit from.")
        self._note_cohorts(snapshot["cohorts"])

    def _read(self, queue: Json, users: list[str]) -> None:
        name, spec, notes = name_of(queue), queue["spec"], self._notes
        cohort = spec.get("cohortName") or spec.get("cohort")
        before = len(self.grants)
        for flavor, quota, covered in _quotas(queue):
            resource, nominal = quota["name"], int(amount(quota["nominalQuota"]))
            # CPUs are a pool's quota only in a flavor that selects nodes without GPUs.
            if not is_gpu(resource) and (resource != "cpu" or any(map(is_gpu, covered))):
                continue
            pools = self._pools(flavor, resource)
            if not pools and nominal and is_gpu(resource):
                message = "No pool has nodes of that flavor with that resource, so this quota is left out."
                notes.gap("quota", [f"{name} ({nominal} {resource} of {flavor})"], message)
            if len(pools) > 1 and nominal:
                message = f"Its flavor {flavor} spans {some(pools)}, so its quota is divided among them by their size."
                notes.gap("quota", [name], message, "Move quota to the pool that its teams use.")
            borrowing, lending = (
                int(amount(quota[key])) if key in quota else None for key in ("borrowingLimit", "lendingLimit")
            )
            # Outside a cohort, a queue neither borrows nor lends.
            ceiling = nominal if not cohort else None if borrowing is None else nominal + borrowing
            self.grants += shared_out(users, resource, pools, nominal, ceiling, lending if cohort else 0)
            for pool in pools if cohort else ():
                self._cohorts[pool].add(cohort)
        if len(self.grants) == before:
            notes.gap("quota", [name], "These ClusterQueues have no quota for any pool's devices.", "They can stay.")
            return
        if len(users) > 1:
            message = "Several teams share each of these ClusterQueues. Each gets an equal part, and borrows the rest."
            notes.gap("quota", [name], message, "Change the parts as you see fit.")
        unsaid = [key for key in _NOT_CARRIED if spec.get(key)]
        unsaid += ["queueingStrategy"] * (spec.get("queueingStrategy") == "StrictFIFO")
        notes.gap("quota", [name] if unsaid else [], f"gpuyard's queues have nothing like their {some(unsaid)}.")

    def _pools(self, flavor: str, resource: str, *, by_taint: bool = True) -> dict[str, int]:
        """The pools on which a flavor's jobs run, each with the number of devices that the flavor reaches."""
        spec = self._flavors.get(flavor)
        if spec is None or (resource == "cpu" and not spec.get("nodeLabels") and by_taint):
            return {}
        found = {}
        for name, (pool, group) in self._targets.items():
            nodes = sum(has(labels_of(node), spec.get("nodeLabels") or {}) for node in group.nodes)
            if devices := nodes * pool.devices.get(resource, 0):
                found[name] = devices
        # A flavor may pick its nodes by tolerating one value of a taint, such as the card's name.
        chosen = {
            (each["key"], each["value"])
            for each in spec.get("tolerations") or ()
            if each.get("key") and each.get("value")
        }
        chosen = {(key, value) for key, value in chosen if not is_gpu(key) and by_taint}
        taints = {name: {(each.key, each.value) for each in self._targets[name].group.taints} for name in found}
        named = {name: devices for name, devices in found.items() if taints[name] & chosen}
        return named or {
            name: devices for name, devices in found.items() if not dict(taints[name]).keys() & dict(chosen).keys()
        }

    def _note_cohorts(self, cohorts: list[Json]) -> None:
        for pool, names in self._cohorts.items():
            message = f"They share the pool {pool}, which is one cohort in gpuyard, so their teams lend to each other."
            self._notes.gap("quota", names if len(names) > 1 else [], message, "Set `lendingLimit` to prevent that.")
        self._notes.gap(
            "quota",
            (name_of(each) for each in cohorts if each.get("spec", {}).keys() & {"parentName", "resourceGroups"}),
            "These Cohorts have a parent or quota of their own. In gpuyard, teams borrow what no team is guaranteed.",
        )

    def weight(self, team: str) -> float:
        """The team's weight in fair sharing: that of its heaviest queue."""
        weights = {float(amount(each["spec"].get("fairSharing", {}).get("weight", 1))) for each in self.queues[team]}
        message = "Their ClusterQueues have different weights, and a team has one. They get the highest."
        self._notes.gap("quota", [team] if len(weights) > 1 else [], message)
        return min(max(round(max(weights, default=1), 3), _LIGHTEST), _HEAVIEST)

    def note_double_promises(self, queued: set[str], context: str) -> None:
        """Says what to do about each ClusterQueue that still admits jobs to the devices of the `queued` pools."""
        kubectl = f"kubectl --context {shlex.quote(context)}"
        for queue in (each for each in self._old if each.get("spec", {}).get("stopPolicy", "None") == "None"):
            positive = ((flavor, each["name"]) for flavor, each, _ in _quotas(queue) if amount(each["nominalQuota"]))
            if pools := queued & {pool for each in positive for pool in self._pools(*each, by_taint=False)}:
                patch = '\'{"spec":{"stopPolicy":"Hold"}}\''
                self._notes.gap(
                    "quota",
                    [name_of(queue)],
                    f"This ClusterQueue promises the devices of {some(pools)} too, so the preview refuses until it is "
                    "stopped.",
                    "Stop it just before you deploy. Its running jobs finish; send waiting ones to the new queues.",
                    f"{kubectl} patch clusterqueue {name_of(queue)} --type merge --patch {patch}",
                )


def _quotas(queue: Json) -> Iterator[tuple[str, Json, list[str]]]:
    """Each quota of a ClusterQueue, after its flavor's name and before the resources that are assigned with it."""
    for group in queue.get("spec", {}).get("resourceGroups") or ():
        for flavor in group["flavors"]:
            yield from ((flavor["name"], quota, group["coveredResources"]) for quota in flavor["resources"])
