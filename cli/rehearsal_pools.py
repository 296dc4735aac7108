"""The table of pools that ends a rehearsal: what the sandbox's AWS and API server hold, not what the file says."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from rich import box
from rich.console import Console, ConsoleOptions, RenderResult
from rich.table import Table
from rich.text import Text

from gpuyard.kube.client import Json, KubeClient
from gpuyard.sandbox.cluster.fields import dig
from gpuyard.sandbox.cluster.nodes.instances import INSTANCE_TYPE, Pool
from gpuyard.sandbox.cluster.nodes.pools import EksPools
from gpuyard.sandbox.layout import Layout
from gpuyard.spec.names import POOL_LABEL
from gpuyard.validation.report import Check

KUEUE = "/apis/kueue.x-k8s.io/v1beta2"
RESOURCE_SLICES = "/apis/resource.k8s.io/v1/resourceslices"
FROM_ZERO = "* The pool starts with no nodes. These were started for the rehearsal."


@dataclass
class Row:
    pool: Pool
    nodes: list[Json] = field(default_factory=list)
    devices: Counter[str] = field(default_factory=Counter)
    guarantees: Sequence[str] = ()

    def size(self) -> str:
        running = {node["metadata"]["labels"].get(INSTANCE_TYPE, "") for node in self.nodes}
        kinds = sorted(running or self.pool.instance_types)
        described = f"({len(kinds)} types)" if len(kinds) > 1 else "".join(kinds)
        return f"{len(self.nodes)}{'*' if self.pool.from_zero else ''} {described}"


@dataclass
class PoolTable:
    rows: Sequence[Row]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        """Where the screen is too narrow for the devices' full names, their domains are left out."""
        table = self._table(domains=True)
        too_wide = console.measure(table, options=options.update_width(1000)).maximum > options.max_width
        yield self._table(domains=False) if too_wide else table
        if any(row.pool.from_zero for row in self.rows):
            yield Text(FROM_ZERO, "dim")
        for row in self.rows:
            if row.pool.problem:
                yield Text(f"{row.pool.name} can start no node: {row.pool.problem}.", "yellow")

    def checks(self) -> list[Check]:
        """A failure for each pool that can start no node. To validation it looks like one that has scaled to zero."""
        return [
            Check(check="launch", pool=pool.name, status="failed", reason=f"it can start no node: {pool.problem}")
            for pool in (row.pool for row in self.rows)
            if pool.problem
        ]

    def _table(self, *, domains: bool) -> Table:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=not domains)
        for column in ("Pool", "Nodes", "Devices advertised" if domains else "Devices", "Queues (guarantee)"):
            table.add_column(column, overflow="fold")
        for row in self.rows:
            devices = (f"{n} {name if domains else name.rpartition('/')[2]}" for name, n in sorted(row.devices.items()))
            table.add_row(*map(Text, (row.pool.name, row.size(), "\n".join(devices), "\n".join(row.guarantees))))
        return table


def pools(layout: Layout) -> PoolTable:
    """Every pool, also those without nodes. The ones with devices come first."""
    api = KubeClient.local(layout.admin_kubeconfig)
    rows: dict[str, Row] = {}
    if layout.aws:
        eks = EksPools(api, layout)
        rows = {pool.name: Row(pool) for pool in (*eks.with_launch_template(), *eks.read())}
    by_dra = {each["spec"].get("nodeName"): each["spec"] for each in dig(api.find(RESOURCE_SLICES), "items", [])}
    for node in api.request("GET", "/api/v1/nodes")["items"]:
        name = node["metadata"]["labels"].get(POOL_LABEL, "(none)")
        row = rows.setdefault(name, Row(Pool(name)))
        row.nodes.append(node)
        row.devices += Counter({key: int(count) for key, count in node["status"]["allocatable"].items() if "/" in key})
        if offer := by_dra.get(node["metadata"]["name"]):
            row.devices[f"{offer['driver']} (DRA)"] += len(offer["devices"])
    for name, guarantees in _guarantees(api).items():
        rows.setdefault(name, Row(Pool(name))).guarantees = guarantees
    return PoolTable(sorted(rows.values(), key=lambda row: (not row.devices, not row.nodes, row.pool.name)))


def _guarantees(api: KubeClient) -> dict[str, list[str]]:
    """By the name of a LocalQueue, which is its pool's: each team that has one, and what that team is guaranteed."""
    cluster_queues = {each["metadata"]["name"]: each for each in dig(api.find(f"{KUEUE}/clusterqueues"), "items", [])}
    guarantees = defaultdict(list)
    for queue in dig(api.find(f"{KUEUE}/localqueues"), "items", []):
        quota = {
            resource["name"]: resource["nominalQuota"]
            for group in dig(cluster_queues.get(queue["spec"]["clusterQueue"]), "spec.resourceGroups", [])
            for flavor in group["flavors"]
            for resource in flavor["resources"]
        }
        gpus = [str(amount) for name, amount in sorted(quota.items()) if "gpu" in name or "/mig-" in name]
        amount = " + ".join(gpus) or f"{quota.get('cpu', 0)} vCPUs"
        guarantees[queue["metadata"]["name"]].append(f"{queue['metadata']['namespace']} {amount}")
    return guarantees
