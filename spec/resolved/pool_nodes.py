"""How many nodes a pool has, of which sizes, and what launches them."""

from dataclasses import dataclass, field

from gpuyard.spec.catalog import GpuModel, InstanceType
from gpuyard.spec.pool import PoolSpec
from gpuyard.spec.resolved.sizes import NodeSize, limits_of, nodes_within


@dataclass(frozen=True)
class PoolNodes:
    """The part of `Pool` that concerns its nodes' number and sizes."""

    name: str
    spec: PoolSpec
    instance_types: tuple[InstanceType, ...]
    gpu: GpuModel | None
    """The GPUs' model, or the weakest of several."""
    sizes: tuple[NodeSize, ...] = field(default=(), kw_only=True)
    """Each of `instance_types`, with what it has left for teams' pods."""

    @property
    def min_nodes(self) -> int:
        return self.spec.nodes.min

    @property
    def max_nodes(self) -> int:
        """`nodes.max`, or as many of the smallest size as `limits` allow."""
        return max(map(self.nodes_of, self.sizes), default=self.spec.nodes.max)

    def nodes_of(self, size: NodeSize) -> int:
        """The most nodes that the pool can have if all are of this size."""
        return nodes_within(size, limits_of(self.spec))

    @property
    def mixed(self) -> bool:
        """Whether Karpenter chooses among several sizes. A node group's types all count as the smallest."""
        return self.karpenter and len(self.sizes) > 1

    @property
    def gpu_models(self) -> list[GpuModel]:
        """Every model of GPU that a node may have."""
        models = {each.gpu.name: each.gpu for each in self.instance_types if each.gpu}
        return list(models.values()) or ([self.gpu] if self.gpu else [])

    @property
    def gpus_differ(self) -> bool:
        """Whether the pool's sizes differ in their number or model of GPUs."""
        return self.mixed and len({(each.gpus, each.gpu and each.gpu.name) for each in self.instance_types}) > 1

    @property
    def fixed_size(self) -> bool:
        return self.min_nodes == self.max_nodes

    @property
    def created(self) -> bool:
        """Whether gpuyard creates the pool's nodes. An existing cluster's are named, or found by label."""
        return bool(self.instance_types) and not self.spec.selector and not self.spec.nodes.names

    @property
    def karpenter(self) -> bool:
        """Whether Karpenter launches the pool's nodes."""
        return self.spec.provisioner == "karpenter"

    @property
    def autoscaled(self) -> bool:
        """Whether Cluster Autoscaler sizes the pool."""
        return not self.karpenter and not self.fixed_size
