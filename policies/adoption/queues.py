"""Finds the queues of others that promise the same GPUs as a pool's."""

from collections.abc import Iterator

from gpuyard.kube.client import Json
from gpuyard.policies.adoption.footprint import Footprint, PoolFootprint
from gpuyard.policies.adoption.live import LiveCluster, listed
from gpuyard.spec.findings import Finding, Severity

_VOLCANO = "/apis/scheduling.volcano.sh/v1beta1"
_FIX = (
    "Stop the old queues from admitting more, which leaves their running jobs alone: set `spec.stopPolicy: Hold` on "
    "a ClusterQueue, or close a Volcano queue. If a queue also serves other nodes, set its quota for these to 0."
)


def double_promises(footprint: Footprint, live: LiveCluster) -> Iterator[Finding]:
    """An error for a pool whose queues are about to be made, and a warning once they exist."""
    if not (pools := [pool for pool in footprint.pools if pool.queues and pool.devices]):
        return
    kueue = {kind: _kueue_objects(live, kind) for kind in ("clusterqueues", "cohorts", "resourceflavors")}
    volcano = live.api.items(f"{_VOLCANO}/queues") if live.api.find(_VOLCANO) else []
    made = {each["metadata"]["name"] for each in (*kueue["clusterqueues"], *volcano) if live.is_own(each)}
    for pool in pools:
        if others := [*_of_kueue(pool, kueue, live), *_of_volcano(pool, volcano, live)]:
            severity: Severity = "warning" if any(queue.name in made for queue in pool.queues) else "error"
            message = (
                f"Other queues promise this pool's GPUs too: {listed(others)}. "
                "Jobs would be admitted twice over, and then wait for a node."
            )
            yield Finding("adoption-queue", severity, f"pools.{pool.name}", message, _FIX)


def _kueue_objects(live: LiveCluster, kind: str) -> list[Json]:
    group = live.api.find("/apis/kueue.x-k8s.io")
    return live.api.items(f"/apis/{group['preferredVersion']['groupVersion']}/{kind}") if group else []


def _of_kueue(pool: PoolFootprint, kueue: dict[str, list[Json]], live: LiveCluster) -> Iterator[str]:
    flavors = {each["metadata"]["name"] for each in kueue["resourceflavors"] if _reaches(each, pool, live)}
    others = (each for each in kueue["clusterqueues"] if not live.is_own(each))
    admitting = [each for each in others if each["spec"].get("stopPolicy", "None") == "None"]
    # A stopped queue lends nothing, and a Cohort's own quota counts only while one of its queues admits.
    drawn_on = {each["spec"].get("cohortName") or each["spec"].get("cohort") for each in admitting}
    parents = {each["metadata"]["name"]: each.get("spec", {}).get("parentName") for each in kueue["cohorts"]}
    while above := {parents.get(name) for name in drawn_on} - drawn_on:
        drawn_on |= above
    cohorts = [each for each in kueue["cohorts"] if each["metadata"]["name"] in drawn_on]
    for kind, holders in (("ClusterQueue", admitting), ("Cohort", cohorts)):
        for holder in holders:
            groups = holder.get("spec", {}).get("resourceGroups", ())
            quotas = (flavor for group in groups for flavor in group["flavors"] if flavor["name"] in flavors)
            for quota in (resource for flavor in quotas for resource in flavor["resources"]):
                if quota["name"] in pool.devices and str(quota["nominalQuota"]) != "0":
                    yield f"the {kind} {holder['metadata']['name']} ({quota['nominalQuota']} {quota['name']})"


def _reaches(flavor: Json, pool: PoolFootprint, live: LiveCluster) -> bool:
    """Whether a ResourceFlavor selects a node of the pool. With no node to go by, whether it could."""
    wanted = flavor.get("spec", {}).get("nodeLabels", {})
    if members := [node["metadata"].get("labels", {}) for node in live.nodes if pool.has(node)]:
        return any(wanted.items() <= labels.items() for labels in members)
    return bool(wanted.items() <= (pool.selector | pool.labels).items())


def _of_volcano(pool: PoolFootprint, queues: list[Json], live: LiveCluster) -> Iterator[str]:
    """A Volcano queue names no nodes, so its GPUs may be any pool's."""
    # Volcano itself writes the whole cluster's resources into the root queue, which admits no job.
    for queue in (each for each in queues if each["metadata"]["name"] != "root"):
        spec, is_open = queue.get("spec", {}), queue.get("status", {}).get("state", "Open") == "Open"
        promised = spec.get("guarantee", {}).get("resource", {}) | spec.get("deserved", {})
        for device in pool.devices if is_open and not live.is_own(queue) else ():
            if str(promised.get(device, 0)) != "0":
                yield f"the Volcano queue {queue['metadata']['name']} ({promised[device]} {device})"
