"""Helpers for rules on the Helm values that a stack file overrides. A path here is `CHART.KEY.KEY`."""

from collections.abc import Iterable
from typing import Any

from gpuyard.policies.registry import Problem, Problems
from gpuyard.spec.resolved import Cluster, Pool
from gpuyard.spec.taints import tolerates

UNSET: Any = object()
"""Stands for a value that the stack file does not override."""


def override_at(cluster: Cluster, path: str) -> Any:
    """The override at `path`, or `UNSET`. It is None if a parent key is replaced by something other than a map."""
    chart, *keys = path.split(".")
    value: Any = cluster.spec.overrides(chart)
    for key in keys:
        if value is not UNSET:
            value = value.get(key, UNSET) if isinstance(value, dict) else None
    return value


def override_problem(path: str, message: str, fix: str) -> Problem:
    """A problem with the override at `path`."""
    return Problem("charts." + path.replace(".", ".values.", 1), message, fix)


def changed_values(cluster: Cluster, relied_on: Iterable[tuple[str, Any, str]]) -> Problems:
    """A problem for each override of a value that gpuyard relies on.

    Each of `relied_on` is the value's path, the one override that is harmless, and a sentence that gives the reason.
    """
    for path, harmless, why in relied_on if cluster.spec.charts else ():
        value = override_at(cluster, path)
        if value is not UNSET and value != harmless and (value, harmless) != (None, False):
            message = f"gpuyard relies on its own value of {path.partition('.')[2]}. {why}"
            yield override_problem(path, message, "Remove the override.")


def dropped_tolerations(cluster: Cluster, path: str, pools: Iterable[Pool]) -> Problems:
    """A problem if the tolerations at `path` are overridden by a list that keeps a DaemonSet off any of `pools`."""
    if (value := override_at(cluster, path)) is UNSET:
        return
    declared = (taint for pool in pools for taint in (*pool.taints, *pool.health_taints))
    taints = {taint for taint in declared if taint.effect != "PreferNoSchedule"}
    if left := sorted(str(taint) for taint in taints if not any(tolerates(each, taint) for each in maps_in(value))):
        message = f"This list replaces gpuyard's, and would keep the pods off nodes with {', '.join(left)}."
        yield override_problem(path, message, "Add a toleration for each, or remove the override.")


def maps_in(value: Any) -> list[dict[str, Any]]:
    """The maps in a list. An override may hold anything, so all else is ignored."""
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []
