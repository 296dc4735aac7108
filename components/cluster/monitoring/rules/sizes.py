"""The rules for pools of several sizes, in which a node's GPUs and price follow from its instance type."""

from gpuyard.components.cluster.monitoring.rules.model import Record, copied, number
from gpuyard.spec.resolved import Cluster
from gpuyard.spec.resolved.cost import prices_by_type

CARDS, DEVICES, COST = "gpuyard:node_cards:declared", "gpuyard:node_size:devices", "gpuyard:node_cost:usd_per_hour"
"""For each node of such a pool: its GPUs, its GPUs or vCPUs as quota counts them, and its price."""
_LABEL = "label_node_kubernetes_io_instance_type"


def has_sizes(cluster: Cluster) -> bool:
    return any(pool.mixed for pool in cluster.pools.values())


def rules(cluster: Cluster) -> list[Record]:
    """The rules that record `CARDS`, `DEVICES` and `COST`. They need `gpuyard:node:info`."""
    if not has_sizes(cluster):
        return []
    sources = {CARDS: "gpuyard:size_cards:per_node", DEVICES: "gpuyard:size_devices:per_node"}
    sources[COST] = "gpuyard:size_cost:usd_per_hour"
    records = []
    for pool in cluster.pools.values():
        prices = prices_by_type(cluster, pool)
        for size in pool.sizes if pool.mixed else ():
            name = size.instance.name
            values = {CARDS: size.instance.gpus or None, DEVICES: size.count, COST: prices.get(name)}
            records += [
                Record(sources[series], f"vector({number(value)})", {"pool": pool.name, "instance_type": name})
                for series, value in values.items()
                if value is not None
            ]
    types = copied(f'kube_node_labels{{{_LABEL}!=""}}', instance_type=_LABEL)
    nodes = (
        f"topk by (node) (1, group by (node, instance_type) ({types})) * on (node) group_left (pool) gpuyard:node:info"
    )
    return records + [
        Record(series, f"max by (node, pool) ({nodes} * on (pool, instance_type) group_left () {source})")
        for series, source in sources.items()
    ]
