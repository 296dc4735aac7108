"""The sizes of node that a pool has, and how many of them its limits allow."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from gpuyard.spec.catalog import GpuModel, InstanceType
from gpuyard.spec.pool import PoolSpec
from gpuyard.spec.quantity import MIB


@dataclass(frozen=True)
class NodeSize:
    """One instance type of a pool, with the CPU and memory that it has left for teams' pods."""

    instance: InstanceType
    cpu_millis: int
    memory_mib: int

    @property
    def count(self) -> int:
        """Its GPUs, or else its whole vCPUs for teams' pods."""
        return self.instance.gpus or self.cpu_millis // 1000

    @property
    def nominal(self) -> dict[str, int]:
        """What one such node counts against each limit. Memory is in MiB."""
        return {"nodes": 1, "gpus": self.instance.gpus, "cpu": self.instance.vcpus, "memory": self.instance.memory_mib}


def limits_of(spec: PoolSpec) -> dict[str, int]:
    """A pool's limits, with the keys of `NodeSize.nominal`."""
    given = spec.limits if spec.provisioner == "karpenter" else None
    limits = {"gpus": given.gpus, "cpu": given.cpu, "memory": math.ceil((given.memory or 0) / MIB)} if given else {}
    return {"nodes": spec.nodes.max} | {key: limit for key, limit in limits.items() if limit}


def nodes_within(size: NodeSize, limits: Mapping[str, int]) -> int:
    """How many nodes of this size, and no other, the limits allow."""
    return min(limit // size.nominal[key] for key, limit in limits.items() if size.nominal[key])


def most(sizes: Sequence[NodeSize], limits: Mapping[str, int], amount: Callable[[NodeSize], float]) -> float:
    """An upper bound on the sum of `amount` over any mix of nodes within the limits. It is exact for one size."""
    possible = [size for size in sizes if nodes_within(size, limits)]
    if len(possible) < 2:
        return sum(amount(size) * nodes_within(size, limits) for size in possible)
    return min(
        max(limit * amount(size) / size.nominal[key] for size in possible)
        for key, limit in limits.items()
        if all(size.nominal[key] for size in possible)
    )


def weakest(models: Sequence[GpuModel]) -> GpuModel | None:
    """The model whose jobs all the others can run too: it has the least memory, and BF16 only if they all have."""
    able = [a for a in models if all(a.memory_gb <= b.memory_gb and a.bf16 <= b.bf16 for b in models)]
    return min(able, key=lambda model: (model.tflops or 0, model.name), default=None)
