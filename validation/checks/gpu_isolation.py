"""The `gpu-isolation` check: a pod that requests no GPU sees none. It tests one node of each GPU pool."""

from collections.abc import Iterator

from gpuyard.validation.checks.base import Platform, PlatformCheck, errors_of, result_of, script
from gpuyard.validation.evaluation import pass_or_fail
from gpuyard.validation.jobs.manifests import Probe
from gpuyard.validation.report import Check

NAME = "gpu-isolation"
# Every CUDA image sets this variable, and a container toolkit that trusts it hands over all of the node's GPUs.
_ASK_FOR_ALL_GPUS = {"NVIDIA_VISIBLE_DEVICES": "all"}
_FIX = (
    "Switch CDI on in the node's containerd (`enable_cdi = true`), and only then set "
    "`accept-nvidia-visible-devices-envvar-when-unprivileged = false` in its NVIDIA container toolkit"
)


def _run(platform: Platform) -> Iterator[Check]:
    first_of_pool = {platform.pool_of[node]: node for node in reversed(platform.gpu_nodes)}
    probes = [Probe(script("devices"), node, environment=_ASK_FOR_ALL_GPUS) for node in first_of_pool.values()]
    for end in platform.run_probes(probes):
        seen = result_of(end).devices
        problems = errors_of("the probe", end) or ([] if seen is not None else ["the probe listed no devices"])
        if seen:
            problems = [f"a pod that asked for no GPU sees {len(seen)}. {_FIX}"]
        yield pass_or_fail(NAME, None, [end.node], problems)


CHECK = PlatformCheck(NAME, applies=lambda platform: bool(platform.gpu_nodes), run=_run)
