"""What validation needs to know about a cluster, as plain data that a dynamic provider can take as an input.

Pulumi's state holds the plans as JSON, so their field names must not change.
"""

from datetime import UTC, datetime
from typing import Literal

from pydantic import Field

from gpuyard.spec import versions
from gpuyard.spec.accelerators.record import Accelerator, Dra
from gpuyard.spec.accelerators.registry import DEFAULT, accelerator_of
from gpuyard.spec.names import PULL_SECRET
from gpuyard.spec.resolved import Cluster, Pool
from gpuyard.spec.storage import EbsSpec, LustreSpec, SharedSpec
from gpuyard.spec.validation import ValidationSpec
from gpuyard.validation.floors import Floors, floors
from gpuyard.validation.report import Record

PLATFORM = "gpuyard.platform"
"""The name that stands for the platform where a pool's name is expected. No pool's name has a dot."""


class ProbeSettings(Record):
    """How the probes' pods are run, in both kinds of plan."""

    image: str
    pull_secrets: list[str] = Field(default_factory=list)
    tolerations: list[dict[str, str]]
    wait_seconds: float
    deadline_seconds: int


class PoolPlan(ProbeSettings):
    """What one pool's nodes should look like, and how to test them."""

    name: str
    min_nodes: int
    node_names: list[str]
    """The nodes that the stack file lists by name, on an existing cluster."""
    maintenance: list[str]
    idle_reason: str | None
    """Why the pool is not expected to have nodes now, in which case it is skipped."""
    labels: dict[str, str]
    advertised: dict[str, int]
    """The extended resources that each node should have as allocatable."""
    disk_gib: int | None
    gpu: str | None
    gpus_per_node: int
    division: Literal["whole", "slices", "shares"]
    """Whether pods get whole GPUs, MIG slices, or time-sliced or MPS shares."""
    dra: bool
    probed: dict[str, int]
    """The number of physical GPUs or MIG slices on one node, by the resource name that requests them."""
    fabric: str | None
    interfaces: list[str]
    fabric_request: dict[str, int]
    """The fabric's devices that a pod requests for a job across nodes."""
    annotations: dict[str, str]
    """The pod annotations that attach the fabric."""
    floors: Floors
    wake: bool
    taint: bool

    @property
    def accelerator(self) -> Accelerator | None:
        """The vendor of the pool's GPUs."""
        return accelerator_of(self.gpu) if self.gpu else None

    @property
    def dra_driver(self) -> Dra | None:
        """The vendor's DRA driver, if the pool uses DRA."""
        return self.accelerator.dra if self.accelerator and self.dra else None


class Queue(Record):
    """One team's LocalQueue for one pool."""

    team: str
    pool: str
    device: str | None
    """The GPU resource that the test job requests, if any."""
    guaranteed: bool
    """Whether the team has quota of its own there. Without it, the team can only borrow."""


class PlatformPlan(ProbeSettings):
    """What the platform checks test."""

    cluster: str
    on_aws: bool
    stores: dict[str, Literal["read", "write"]]
    """The shared stores, and whether the probes write to each or only list it."""
    own_lustre: list[str] = Field(default_factory=list)
    """The Lustre stores that the stack made, whose top folder may be writable only by root."""
    storage_classes: list[str]
    queues: list[Queue]
    closed_team: str | None
    """A team with no `ingress`, whose NetworkPolicy the `network` check tests."""
    gpu_pools: list[str]
    maintenance: list[str]
    monitoring_namespace: str | None
    skip: list[str]


def pool_plan(pool: Pool, cluster: Cluster) -> PoolPlan:
    """The plan for validating one pool."""
    spec, sharing = cluster.spec.validation, pool.spec.sharing
    default_image = (pool.accelerator or DEFAULT).probe_image(pool)
    return PoolPlan(
        image=spec.image or cluster.spec.mirror.image(default_image),
        pull_secrets=_pull_secrets(cluster),
        tolerations=pool.tolerations,
        wait_seconds=spec.wait_minutes * 60,
        deadline_seconds=spec.deadline_seconds,
        name=pool.name,
        min_nodes=pool.min_nodes,
        node_names=sorted(pool.spec.nodes.names),
        maintenance=list(pool.maintenance),
        idle_reason=pool.idle_reason(datetime.now(UTC)),
        labels=pool.labels,
        advertised=pool.advertised,
        disk_gib=cluster.site.disk_gib(pool),
        gpu=pool.gpu.name if pool.gpu else None,
        gpus_per_node=pool.gpus_per_node,
        division="slices" if sharing.mig else "shares" if sharing.replicas > 1 else "whole",
        dra=pool.spec.dra,
        probed={name: count // sharing.replicas for name, count in pool.devices.items()} if pool.gpu else {},
        fabric=pool.fabric.spec.kind if pool.fabric else None,
        interfaces=list(pool.fabric.spec.interfaces) if pool.fabric else [],
        fabric_request=pool.fabric.request if pool.fabric else {},
        annotations=pool.fabric.annotations if pool.fabric else {},
        floors=floors(pool, spec.floors.get(pool.name)),
        wake=spec.wake,
        taint=spec.taint,
    )


def platform_plan(cluster: Cluster) -> PlatformPlan:
    """The plan for the platform checks."""
    spec: ValidationSpec = cluster.spec.validation
    teams, monitoring = cluster.teams.values(), cluster.spec.monitoring
    written = {store for team in teams for store, access in team.spec.volumes.items() if access == "write"}
    classes = {name for name, each in cluster.storage.items() if isinstance(each, EbsSpec)}
    classes |= {cluster.site.storage_class or ""}
    return PlatformPlan(
        image=spec.platform_image or cluster.spec.mirror.image(versions.PYTHON_IMAGE),
        pull_secrets=_pull_secrets(cluster),
        tolerations=cluster.tolerations,
        wait_seconds=spec.wait_minutes * 60,
        deadline_seconds=spec.deadline_seconds,
        cluster=cluster.name,
        on_aws=cluster.site.cloud == "aws",
        # A store that no team may write to may well be exported read-only.
        stores={
            name: "write" if name in written else "read"
            for name, each in cluster.storage.items()
            if isinstance(each, SharedSpec)
        },
        own_lustre=[name for name, each in cluster.storage.items() if isinstance(each, LustreSpec) and not each.id],
        storage_classes=sorted(filter(None, classes)),
        queues=[
            _queue(team.name, pool, team.quota[pool.name])
            for team in teams
            for pool in team.pools.values()
            if pool.on_kueue
        ],
        closed_team=next((team.name for team in teams if not team.spec.ingress), None),
        gpu_pools=[pool.name for pool in cluster.gpu_pools],
        maintenance=sorted(node for pool in cluster.pools.values() for node in pool.maintenance),
        monitoring_namespace=monitoring.namespace if monitoring.enabled else None,
        skip=sorted(spec.skip),
    )


def _pull_secrets(cluster: Cluster) -> list[str]:
    return [PULL_SECRET] if cluster.spec.pull_secrets else []


def _queue(team: str, pool: Pool, quota: dict[str, int]) -> Queue:
    most = max(quota, key=quota.__getitem__)
    device = most if pool.gpu and not pool.spec.dra else None
    return Queue(team=team, pool=pool.name, device=device, guaranteed=quota[most] > 0)


def claim_name(store: str, access: str) -> str:
    """The name of the probes' PersistentVolumeClaim. It includes the access mode, since a claim cannot be changed."""
    return f"{store}.{access}"
