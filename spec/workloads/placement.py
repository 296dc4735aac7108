"""Works out what one pod of a workload requests in its pool, and how many pods there are."""

import math
from dataclasses import dataclass
from functools import cached_property

from gpuyard.spec.accelerators.registry import DEFAULT
from gpuyard.spec.names import DRA_GPU
from gpuyard.spec.quantity import MIB
from gpuyard.spec.resolved import Cluster
from gpuyard.spec.workloads import JobSpec, NotebookSpec, ServerSpec
from gpuyard.spec.workloads.team_info import Device, PoolInfo, TeamInfo, team_info

# A pod requests this much of its part of a node by default. The rest is for DaemonSets that the pool's figures omit;
# without it, a pod that takes a whole node might never fit.
_REQUESTED_SHARE = 0.9
_PRIORITY = {"job": "training-standard", "server": "production-inference", "notebook": "development"}


@dataclass(frozen=True)
class Placed:
    """A workload in its team and pool, with its defaults worked out.

    Every member but `name`, `spec` and `team` needs the pool to be one of the team's, which the rules check first.
    """

    name: str
    spec: JobSpec | ServerSpec | NotebookSpec
    team: TeamInfo

    @property
    def pool(self) -> PoolInfo:
        return self.team.pools[self.spec.pool]

    @property
    def priority(self) -> str:
        return self.spec.priority or _PRIORITY[self.spec.kind]

    @property
    def nodes(self) -> int:
        """The most nodes that one run or one replica uses."""
        if isinstance(self.spec, JobSpec):
            return self.spec.nodes.max
        return self.spec.nodes if isinstance(self.spec, ServerSpec) else 1

    @cached_property
    def device(self) -> Device | None:
        """The device that each pod requests. None on a CPU pool, or if `profile` does not select exactly one."""
        found = [each for each in self.pool.devices if self.spec.profile in (None, each.profile)]
        return found[0] if len(found) == 1 else None

    @property
    def gpus(self) -> int:
        """How many devices each pod requests."""
        if not self.device:
            return 0
        return self.spec.gpus or (self.device.per_node if self.nodes > 1 and not self.pool.divided else 1)

    @property
    def uses_dra(self) -> bool:
        """Whether the pods get their GPUs through a ResourceClaim."""
        return bool(self.device and self.device.resource == DRA_GPU)

    @cached_property
    def amounts(self) -> dict[str, int]:
        """One pod's requests, by resource: CPU in millicores and memory in MiB."""
        spec, pool, device = self.spec, self.pool, self.device
        asked = round(spec.cpu * 1000) if spec.cpu else None
        if device:
            cpu, memory = (
                asked or int(self.gpus * device.cpu_millis * _REQUESTED_SHARE),
                self.gpus * device.memory_mib * _REQUESTED_SHARE,
            )
        else:
            whole = int(pool.cpu_millis * _REQUESTED_SHARE)
            cpu = asked or (whole if self.nodes > 1 else min(whole, 1000))
            memory = pool.memory_mib * min(cpu / max(pool.cpu_millis, 1), 1) * _REQUESTED_SHARE
        amounts = {"cpu": cpu, "memory": math.ceil(spec.memory / MIB) if spec.memory else int(memory)}
        if device:
            amounts[device.resource] = self.gpus
        if self.nodes > 1:
            part = min(self.gpus / device.per_node, 1) if device else 1
            amounts |= {resource: max(1, int(count * part)) for resource, count in pool.fabric.items()}
        return amounts

    def pods_within(self, quota: dict[str, int]) -> int:
        """How many of the workload's pods fit both in `quota` and on the pool's nodes."""
        node = {"cpu": self.pool.cpu_millis, "memory": self.pool.memory_mib}
        node |= {self.device.resource: self.device.per_node} if self.device else {}
        per_node = min(room // max(self.amounts[resource], 1) for resource, room in node.items())
        granted = min(quota.get(resource, 0) // max(amount, 1) for resource, amount in self.amounts.items())
        return min(granted, per_node * self.pool.max_nodes)

    def stock_image(self, key: str) -> str:
        """The vendor's image for Jupyter or an engine, from the mirror if there is one. Empty if it has none."""
        pool = self.team.pools.get(self.spec.pool)
        stock = (pool.accelerator if pool else DEFAULT).stock_images[key]
        return self.team.mirror.image(stock.image) if stock else ""

    @property
    def volumes(self) -> list[str]:
        """The team's volumes that the pods mount whole, at `/volumes/NAME`."""
        if isinstance(self.spec, ServerSpec):
            return []
        named = self.team.volumes if self.spec.volumes is None else self.spec.volumes
        extra = [self.spec.checkpoints] if isinstance(self.spec, JobSpec) and self.spec.checkpoints else []
        return sorted({*named, *extra} & self.team.volumes.keys())

    @property
    def checkpoints(self) -> str | None:
        """The volume for checkpoints: the named one, or else the only writable one.

        An S3 store is never the default, because Mountpoint cannot rename a file.
        """
        if isinstance(self.spec, JobSpec) and self.spec.checkpoints:
            return self.spec.checkpoints
        volumes = self.team.volumes
        able = [name for name in self.volumes if volumes[name].writable and volumes[name].kind != "s3"]
        return able[0] if len(able) == 1 else None


def declared_workloads(cluster: Cluster) -> list[Placed]:
    """The workloads that the stack file declares, for all teams."""
    return [
        Placed(name, spec, info)
        for team in cluster.teams.values()
        if team.spec.workloads and (info := team_info(cluster, team))
        for name, spec in sorted(team.spec.workloads.items())
    ]
