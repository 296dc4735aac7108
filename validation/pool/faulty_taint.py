"""Adds and removes the taint that keeps jobs off the nodes that failed validation."""

from collections.abc import Mapping
from contextlib import suppress

from gpuyard.kube.client import Json, KubeClient
from gpuyard.kube.errors import ApiError
from gpuyard.spec.names import FAULTY_TAINT
from gpuyard.validation.nodes import NODES, has_faulty_taint
from gpuyard.validation.pool.run import PoolRun

_ATTEMPTS = 5


def update_faulty_taints(run: PoolRun, nodes: Mapping[str, Json]) -> None:
    """Taints the faulty nodes if `validation.taint` is on, and always lifts the taint from a node that passed."""
    for name, node in nodes.items():
        tainted = has_faulty_taint(node)
        wanted = (run.plan.taint and name in run.outcome.faulty_nodes) or (tainted and name not in run.remaining)
        if wanted != tainted and not _set_taint(run.kube, name, wanted):
            problem = f"could not change its {FAULTY_TAINT} taint"
            run.outcome.checks.append(run.evaluator.pass_or_fail("taint", [name], [problem]))


def _set_taint(kube: KubeClient, name: str, wanted: bool) -> bool:
    """Whether the change succeeded. A patch replaces the whole list of taints, so it names the version that it read."""
    for _ in range(_ATTEMPTS):
        with suppress(ApiError):
            node = kube.request("GET", f"{NODES}/{name}")
            taints = [taint for taint in node["spec"].get("taints", []) if taint["key"] != FAULTY_TAINT]
            taints += [{"key": FAULTY_TAINT, "effect": "NoSchedule"}] if wanted else []
            version = {"resourceVersion": node["metadata"]["resourceVersion"]}
            kube.merge(f"{NODES}/{name}", {"metadata": version, "spec": {"taints": taints}})
            return True
    return False
