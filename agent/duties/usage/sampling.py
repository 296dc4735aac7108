"""Works out what each team holds, uses and spends in one second."""

from collections import defaultdict
from dataclasses import field

from gpuyard.agent.gpus.activity import Device
from gpuyard.agent.gpus.devices import held, key_of, workload_key
from gpuyard.agent.ledger import NOBODY, Row, Rows
from gpuyard.kube.client import Json
from gpuyard.spec.names import INSTANCE_TYPE_LABEL, POOL_LABEL
from gpuyard.validation.records import Record


class PoolRates(Record):
    """What one of a pool's nodes has and costs."""

    gpus: int
    shares: dict[str, float]
    """The fraction of a node that one device is, by resource. A CPU pool's devices are its vCPUs."""
    usd_per_hour: float | None
    sizes: dict[str, "PoolRates"] = field(default_factory=dict)
    """In a pool of several sizes, the rates of each instance type."""

    def row(self, nodes: float) -> Row:
        """One second of that many nodes."""
        priced = 0 if self.usd_per_hour is None else nodes
        return Row(gpus=nodes * self.gpus, nodes=nodes, priced=priced, usd=priced * (self.usd_per_hour or 0) / 3600)


def each_second(
    pools: dict[str, PoolRates], nodes: list[Json], pods: list[Json], workloads: list[Json], use: dict[Device, float]
) -> Rows:
    """A pod holds its devices from when it is given a node until it has ended."""
    labelled = {node["metadata"]["name"]: node["metadata"]["labels"].get(POOL_LABEL) for node in nodes}
    pool_of = {node: pool for node, pool in labelled.items() if pool in pools}
    types = {node["metadata"]["name"]: node["metadata"]["labels"].get(INSTANCE_TYPE_LABEL, "") for node in nodes}
    rates_of = {node: pools[pool].sizes.get(types[node], pools[pool]) for node, pool in pool_of.items()}
    by_key = {key_of(workload): workload for workload in workloads}
    readings = defaultdict(list)
    for device, value in use.items():
        readings[device.team, device.pod, device.node].append(value)

    rows: Rows = defaultdict(lambda: defaultdict(Row))
    unheld: dict[str, float] = dict.fromkeys(pool_of, 1)
    for pod in pods:
        if not (pool := pool_of.get(node := pod["spec"].get("nodeName"))):
            continue
        rates, (team, name) = rates_of[node], key_of(pod)
        if not (devices := held(pod, by_key.get(workload_key(pod)), rates.shares)):
            continue
        row = rates.row(sum(rates.shares[resource] * count for resource, count in devices.items()))
        if values := readings.get((team, name, node)):
            row.measured = row.gpus * min(len(values) / sum(devices.values()), 1)
            row.busy = row.measured * sum(values) / len(values)
        rows[team][pool].add(row)
        unheld[node] -= row.nodes
    for node, left in unheld.items():
        # Seven sevenths of a node need not add up to exactly one.
        if left > 1e-6:
            rows[NOBODY][pool_of[node]].add(rates_of[node].row(left))
    return rows
