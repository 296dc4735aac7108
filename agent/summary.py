"""What the agent tells all teams about the pools. It names no node and no job, since teams may not see those.

Commands of other versions read it, so a new field needs a default.
"""

from dataclasses import field

from gpuyard.spec.names import AGENT
from gpuyard.validation.records import Record

NAME, KEY = "status", "summary.json"
PATH = f"/api/v1/namespaces/{AGENT}/configmaps/{NAME}"
HEARTBEAT_SECONDS = 30
"""The agent writes the summary at least this often."""


class Devices(Record):
    """One kind of GPU, slice or share in a pool, or a CPU pool's vCPUs."""

    total: int
    """How many are on nodes in service."""
    free: int
    """How many of those no pod holds, and Kueue has not promised to a job."""
    unheld: int
    """The same, with those that are promised."""
    ending: int
    """How many are held by pods that have been told to stop."""
    most_on_one_node: int | None
    """The most that are free on any one node. None under DRA, where pods do not say how many they hold."""
    held: dict[str, int]
    """How many each team holds."""


class Nodes(Record):
    """A pool's nodes, counted by their state."""

    serving: int = 0
    starting: int = 0
    """Nodes that have just joined, or are being tested."""
    quarantined: int = 0
    maintenance: int = 0
    down: int = 0

    @property
    def count(self) -> int:
        return self.serving + self.starting + self.quarantined + self.maintenance + self.down


class PoolShape(Record):
    """What the stack file says about a pool."""

    gpu: str | None
    per_node: dict[str, int]
    """What quota counts on each node, by resource name."""
    units: dict[str, str]
    """What people call one of each resource, such as `GPU` or `1g.10gb slice`."""
    max_nodes: int
    grows: bool
    """Whether an autoscaler adds nodes, up to `max_nodes`."""
    vcpus: dict[str, int] = field(default_factory=dict)
    """In a CPU pool of several sizes, what quota counts on a node of each instance type. `per_node` is the largest."""
    capacity: dict[str, int] = field(default_factory=dict)
    """In a pool of several sizes, the most devices that its limits allow."""


class PoolSummary(Record):
    shape: PoolShape
    nodes: Nodes
    devices: dict[str, Devices]


class Summary(Record):
    at: float
    pools: dict[str, PoolSummary] = field(default_factory=dict)
