"""Writes the keys of a team that follow from its namespace alone."""

import math
from collections.abc import Mapping
from fractions import Fraction

from pydantic.alias_generators import to_camel

from gpuyard.kube.client import Json
from gpuyard.operations.adopt.amounts import amount, requested
from gpuyard.operations.adopt.namespaces import uses_gpus
from gpuyard.operations.adopt.notes import Notes
from gpuyard.operations.adopt.reading import Snapshot, labels_of
from gpuyard.spec.quantity import GIB, bytes_quantity
from gpuyard.spec.team import LimitsSpec

HARMLESS = {"adopt": True, "admission": "warn", "network": "warn"}
"""The keys with which deploying a team refuses nothing and cuts off nothing."""

_LEVEL = "pod-security.kubernetes.io/enforce"
# The keys of a ResourceQuota that each of a team's limits stands for.
_QUOTA_KEYS = {
    "cpu": ("requests.cpu", "cpu"),
    "memory": ("requests.memory", "memory"),
    "pods": ("pods", "count/pods"),
    "storage": ("requests.storage",),
    "claims": ("persistentvolumeclaims", "count/persistentvolumeclaims"),
    "load_balancers": ("services.loadbalancers",),
}


def pod_security(name: str, namespace: Json, notes: Notes) -> Json:
    level = labels_of(namespace).get(_LEVEL)
    if level == "privileged":
        message = "Their Pod Security level is `privileged`, and a team's is `baseline` at most."
        notes.gap("teams", [name], message, "`admission: warn` keeps theirs, and warns of each pod that needs it.")
    return {"podSecurity": level} if level in ("baseline", "restricted") else {}


def hard_limits(quotas: list[Json]) -> dict[str, Fraction]:
    """The lowest limit for each key among a namespace's ResourceQuotas that apply to all its pods."""
    found: dict[str, Fraction] = {}
    for spec in (each.get("spec", {}) for each in quotas):
        for key, quantity in () if spec.get("scopes") or spec.get("scopeSelector") else spec.get("hard", {}).items():
            found[key] = min(amount(quantity), found.get(key, amount(quantity)))
    return found


def limits_by_team(teams: Mapping[str, Json], snapshot: Snapshot) -> dict[str, Json]:
    """Each team's `limits`: those of its ResourceQuotas, or else twice its use, where that is above the default."""
    pods, quotas, claims, services = map(
        snapshot.by_namespace, ("pods", "resourcequotas", "persistentvolumeclaims", "services")
    )
    defaults, found = LimitsSpec(), {}
    for name in teams:
        plain, hard = [pod for pod in pods[name] if not uses_gpus(pod)], hard_limits(quotas[name])
        sizes = (each["spec"].get("resources", {}).get("requests", {}).get("storage", 0) for each in claims[name])
        use = {
            "cpu": sum(requested(pod, "cpu") for pod in plain),
            "memory": sum(requested(pod, "memory") for pod in plain),
            "pods": len(pods[name]),
            "storage": sum(map(amount, sizes)),
            "claims": len(claims[name]),
            "load_balancers": sum(each["spec"].get("type") in ("LoadBalancer", "NodePort") for each in services[name]),
        }
        limits: Json = {}
        for key, used in use.items():
            given = [hard[each] for each in _QUOTA_KEYS[key] if each in hard]
            wanted = math.ceil(max(min(given), used) if given else 2 * used)
            if wanted > getattr(defaults, key):
                is_size = key in ("memory", "storage")
                limits[to_camel(key)] = bytes_quantity(math.ceil(wanted / GIB) * GIB) if is_size else wanted
        found[name] = {"limits": limits} if limits else {}
    return found
