"""Reads and shortens the logs of failed probes."""

from gpuyard.kube.client import KubeClient
from gpuyard.kube.errors import ApiError
from gpuyard.validation.jobs.results import EndedProbe

# Pulumi's state holds the logs until the next run, so each pool saves only a few, and each is shortened.
MAX_LOGS = 8
_HEAD, _TAIL = 8_000, 24_000
_MAX_BYTES_READ = 8_000_000


def shortened(log: str) -> str:
    """Cuts the middle out of a long log. Python's tracebacks are at its start, and NCCL's last errors at its end."""
    if len(log) <= _HEAD + _TAIL:
        return log
    return f"{log[:_HEAD]}\n[{len(log) - _HEAD - _TAIL} characters are left out here]\n{log[-_TAIL:]}"


def read_log(kube: KubeClient, end: EndedProbe) -> str:
    """The pod's log. If that cannot be read, the reason and what the probe itself reported."""
    try:
        node = kube.request("GET", f"/api/v1/nodes/{end.node}")
        if node["status"].get("daemonEndpoints", {}).get("kubeletEndpoint", {}).get("Port"):
            return shortened(kube.text("GET", f"{end.pod_path}/log", limitBytes=str(_MAX_BYTES_READ)))
        reason = "the node's kubelet serves no logs"
    except ApiError as error:
        reason = str(error)
    return f"The log could not be read: {reason}\n{end.problem or end.output}\n"
