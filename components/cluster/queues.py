"""Kueue's objects: a ResourceFlavor and a Cohort for each pool, and a ClusterQueue and LocalQueue per team."""

from collections.abc import Iterable
from typing import Any

import pulumi

from gpuyard.components.base import Component, digest
from gpuyard.components.kubernetes import Manifest, declare, manifest
from gpuyard.components.preflight import require
from gpuyard.spec.quantity import cpu_quantity
from gpuyard.spec.resolved import Pool, Team
from gpuyard.spec.resolved.quota import QueueQuota, quantity, queue_quota, unassigned

KUEUE_API = "kueue.x-k8s.io/v1beta2"

_HOSTNAME = "kubernetes.io/hostname"


class PoolQueue(Component):
    """A pool's ResourceFlavor, its Topology if the pool is packed, and the Cohort of its teams' queues."""

    def __init__(
        self, name: str, pool: Pool, teams: Iterable[Team], opts: pulumi.ResourceOptions | None = None
    ) -> None:
        require(pool)
        super().__init__("cluster:PoolQueue", name, opts)
        levels = [declare(name, topology(pool), self.child())] if pool.packed else []
        self.flavor = declare(name, flavor(pool), self.child(*levels))
        self.cohort = declare(name, cohort(pool, teams), self.child(self.flavor))
        self.register_outputs({"flavor": flavor_name(pool), "cohort": pool.name})


def topology(pool: Pool) -> Manifest:
    """The pool's Topology. Its levels are immutable, so its name includes their digest."""
    labels = [*(label for label in pool.spec.topology if label != _HOSTNAME), _HOSTNAME]
    levels = [{"nodeLabel": label} for label in labels]
    return manifest(KUEUE_API, "Topology", f"{pool.name}.{digest(labels)}", spec={"levels": levels})


def flavor(pool: Pool) -> Manifest:
    """The pool's ResourceFlavor. Kueue gives each pod that it admits the flavor's node selector and tolerations."""
    spec: dict[str, Any] = {"nodeLabels": pool.selector}
    if pool.tolerations:  # Kueue drops an empty list, and every preview would then show a change
        spec["tolerations"] = pool.tolerations
    if not pool.packed:
        return manifest(KUEUE_API, "ResourceFlavor", pool.name, spec=spec)
    spec["topologyName"] = topology(pool)["metadata"]["name"]
    # Kueue does not let a ResourceFlavor that has a topology be changed.
    return manifest(KUEUE_API, "ResourceFlavor", f"{pool.name}.{digest(spec)}", spec=spec)


def flavor_name(pool: Pool) -> str:
    """The name of the pool's ResourceFlavor, which includes a digest if the pool is packed."""
    return str(flavor(pool)["metadata"]["name"])


def cohort(pool: Pool, teams: Iterable[Team]) -> Manifest:
    """The pool's Cohort. Its own quota is the part of the pool that none of `teams` was given, which all may borrow."""
    spare = QueueQuota(unassigned(pool, teams), {}, {})
    return manifest(KUEUE_API, "Cohort", pool.name, spec={"resourceGroups": [_resource_group(pool, spare)]})


def cluster_queue(team: Team, pool: Pool) -> Manifest:
    """The ClusterQueue that holds a team's quota in one pool."""
    spec = {
        "cohortName": pool.name,
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": team.name}},
        "queueingStrategy": "BestEffortFIFO",
        # A team gets its guaranteed quota back whatever the priority of the job that borrowed it.
        "preemption": {"reclaimWithinCohort": "Any", "withinClusterQueue": "LowerPriority"},
        "fairSharing": {"weight": cpu_quantity(round(team.spec.weight * 1000))},
        "resourceGroups": [_resource_group(pool, queue_quota(team, pool))],
    }
    return manifest(KUEUE_API, "ClusterQueue", _queue_name(team, pool), spec=spec)


def local_queue(team: Team, pool: Pool) -> Manifest:
    """The LocalQueue that a team's jobs name. It is called after the pool."""
    return manifest(KUEUE_API, "LocalQueue", pool.name, team.name, spec={"clusterQueue": _queue_name(team, pool)})


def _queue_name(team: Team, pool: Pool) -> str:
    """The name of a ClusterQueue. It is unique, because the names of teams and pools have no dots."""
    return f"{team.name}.{pool.name}"


def _resource_group(pool: Pool, quota: QueueQuota) -> dict[str, Any]:
    """One resource group for all resources: a job cannot use a topology-aware flavor if its CPU comes from another."""
    kinds = {
        "nominalQuota": quota.guaranteed,
        "borrowingLimit": quota.borrowing_limit,
        "lendingLimit": quota.lending_limit,
    }
    resources = [
        {"name": name} | {key: quantity(name, amounts[name]) for key, amounts in kinds.items() if name in amounts}
        for name in quota.guaranteed
    ]
    return {
        "coveredResources": list(quota.guaranteed),
        "flavors": [{"name": flavor_name(pool), "resources": resources}],
    }
