"""The DCGM exporter's counter list: the fields that rules and dashboards use, and any that the stack file adds."""

import json
import re
from typing import Any

from gpuyard.components.base import digest
from gpuyard.components.cluster.monitoring import dashboards
from gpuyard.components.cluster.monitoring.rules import prometheus_rule
from gpuyard.spec.accelerators.nvidia.names import nvidia_pools
from gpuyard.spec.resolved import Cluster


def counters(cluster: Cluster) -> dict[str, str]:
    """Prometheus types, by field."""
    queries = json.dumps(prometheus_rule(cluster)) + "".join(dashboards.files().values())
    used = {field: _type(field) for field in re.findall(r"\bDCGM_(?:FI|EXP)_[A-Z0-9_]+", queries)}
    return dict(sorted((cluster.spec.monitoring.extra_counters | used).items()))


def _type(field: str) -> str:
    return "counter" if re.search(r"_(VOL|COUNT)_TOTAL$|_EVENTS$|_ERROR_DL_", field) else "gauge"


def exporter_values(cluster: Cluster) -> dict[str, Any]:
    """The GPU Operator's `dcgmExporter` values."""
    if not cluster.spec.monitoring.enabled:
        return {}
    lines = [f"{field}, {kind}, DCGM's field of this name." for field, kind in counters(cluster).items()]
    return {
        # The file is mounted by subPath, so only a new name brings an edit to the exporters.
        "config": {"create": True, "name": f"gpuyard-dcgm-{digest(lines)}", "data": "\n".join(lines)},
        # gpuyard's own takes its place: the operator skips this one if it starts before the monitoring CRDs exist.
        "serviceMonitor": {"enabled": False},
        **_attribution(cluster),
    }


def _attribution(cluster: Cluster) -> dict[str, Any]:
    """By default, the exporter names a card's pod only if the pod got the whole card, or a slice, from the plugin."""
    shares = any(pool.spec.sharing.replicas > 1 for pool in nvidia_pools(cluster))
    wanted = {
        "KUBERNETES_VIRTUAL_GPUS": shares,
        "KUBERNETES_ENABLE_DRA": any(p.spec.dra for p in nvidia_pools(cluster)),
    }
    if not any(wanted.values()):
        return {}
    return {
        "env": [{"name": name, "value": "true"} for name, needed in wanted.items() if needed],
        # This is what makes the operator give the exporter a token, and the right to read pods.
        "enablePodUID": True,
        # It divides a card's use among pods by their processes. If it cannot see those, every pod reads 0.
        "hostPID": shares,
    }
