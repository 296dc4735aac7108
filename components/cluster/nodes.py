"""Labels and taints that make the nodes of an existing cluster members of their pools."""

from collections.abc import Sequence

import pulumi

from gpuyard.components.admission import declare_policy
from gpuyard.components.base import Component, KubeAccess
from gpuyard.components.cluster.membership import marks_of, membership, node_policy
from gpuyard.components.dynamic.selected_nodes import SelectedNodes
from gpuyard.components.dynamic.taints import NodeTaints
from gpuyard.components.kubernetes import declare, manifest
from gpuyard.components.preflight import require
from gpuyard.spec.resolved import Pool


class ExistingNodes(Component):
    """Gives each node that a pool lists or selects the pool's labels and taints.

    The child resources are named by node alone, so that moving a node to another pool is an update. If they were named
    by pool, the old pool's would be deleted last, and would remove the taints that both pools share.
    """

    def __init__(
        self, name: str, pools: Sequence[Pool], access: KubeAccess, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        for pool in pools:
            require(pool)
        super().__init__("cluster:ExistingNodes", name, opts)
        self.marks = {
            pool.name: [self._mark(node, pool, access) for node in sorted(pool.spec.nodes.names)] for pool in pools
        }
        if (settings := membership(pools)).pools:
            # The policy goes first, so that an agent with older settings cannot undo the marks.
            bounds = declare_policy(f"{name}.agent", node_policy(settings), self)
            named = [mark for marks in self.marks.values() for mark in marks]
            selected = SelectedNodes(f"{name}.selected", settings, access, self.child(bounds, *named))
            self.marks |= {pool: [selected] for pool in settings.pools}
        self.register_outputs({"nodes": {pool.name: sorted(pool.spec.nodes.names) for pool in pools}})

    def _mark(self, node: str, pool: Pool, access: KubeAccess) -> pulumi.Resource:
        name = f"{self.component_name}-{node}"
        # Taints go first: they fail if the node does not exist, whereas the patch of its labels would create it.
        taints = NodeTaints(name, node, marks_of(pool), access, self.child())
        # The GPU Operator sets some of these labels itself on a node that lacks them.
        labels = manifest("v1", "Node", node, labels=pool.labels, annotations={"pulumi.com/patchForce": "true"})
        return declare(name, labels | {"kind": "NodePatch"}, self.child(taints))
