"""The probes that test a pool's GPUs: which script each pod runs, and which devices it requests."""

from collections.abc import Sequence
from dataclasses import replace

from gpuyard.validation.jobs.manifests import Probe
from gpuyard.validation.plan import PoolPlan


def gpu_probes(plan: PoolPlan, node: str) -> list[Probe]:
    """One probe for all of a node's whole GPUs, or one for each MIG slice or shared GPU.

    Where a pod must stay on one NUMA node, each whole GPU gets its own probe too.
    """
    if plan.division == "whole" and not plan.one_numa_node:
        return [_with_all_gpus(plan, node, "gpu.py", f"--gpus={plan.gpus_per_node}")]
    # A process sees only one slice, and a container gets only one share. The device plugin spreads shares over GPUs.
    script = ["gpu.py", "--gpus=1", *(["--share"] if plan.division == "shares" else [])]
    return [Probe(script, node, devices={resource: 1}) for resource, count in plan.probed.items() for _ in range(count)]


def collectives_probes(plan: PoolPlan, nodes: Sequence[str], *, simulated: bool) -> list[Probe]:
    """The pods of one collectives job, one on each node. A job across nodes also requests the fabric's devices."""
    count, gpus = len(nodes), 1 if simulated else plan.gpus_per_node
    size = plan.floors.message_bytes if count == 1 else plan.floors.fabric_message_bytes

    def probe(rank: int, node: str) -> Probe:
        arguments = (f"--nodes={count}", f"--node-rank={rank}", f"--gpus={gpus}", f"--bytes={size}")
        alone = _with_all_gpus(plan, node, "collectives.py", *arguments)
        if count == 1:
            return alone
        # The pod requests no huge pages, and would be killed if libfabric used one.
        environment = {"FI_EFA_USE_HUGE_PAGE": "0"} if plan.fabric == "efa" else {}
        devices = {**alone.devices, **plan.fabric_request}
        return replace(alone, devices=devices, annotations=plan.annotations, environment=environment)

    return [probe(rank, node) for rank, node in enumerate(nodes)]


def _with_all_gpus(plan: PoolPlan, node: str, *script: str) -> Probe:
    return Probe(script, node, devices={} if plan.dra else plan.probed, claims_gpus=plan.dra, shared_memory=True)
