"""Why a pool's nodes have no room for a job: some are out of service, or what is free is scattered."""

from gpuyard.agent.summary import PoolSummary
from gpuyard.operations.jobs.why.answer import Answer
from gpuyard.operations.jobs.words import counted, joined


def nodes_out(name: str, pool_name: str, pool: PoolSummary) -> Answer | None:
    """The answer for a job that lacks room while some nodes are out of service. None if all are in service."""
    nodes = pool.nodes
    states = {
        "quarantined for a fault": nodes.quarantined,
        "down": nodes.down,
        "in maintenance": nodes.maintenance,
        "starting or being tested": nodes.starting,
        "missing": 0 if pool.shape.grows else pool.shape.max_nodes - nodes.count,
    }
    out = [f"{count} {'is' if count == 1 else 'are'} {state}" for state, count in states.items() if count > 0]
    if not out:
        return None
    size = counted(nodes.count + max(states["missing"], 0), "node")
    return Answer(
        cause="quarantine" if nodes.quarantined else "nodes-out",
        sentence=f"{name} waits for nodes: of the {size} of {pool_name}, {joined(out)}, and the rest have no room.",
        help="It starts when a node is back or has room. A smaller job, or one with `--nodes MIN:MAX`, may start now.",
    )


def no_whole_node(
    name: str, pool_name: str, pool: PoolSummary, resource: str, per_pod: float, pods: int
) -> Answer | None:
    """The answer for a job that fits on no nodes, although the pool has enough free devices. None if it has not."""
    devices, unit = pool.devices[resource], pool.shape.units[resource]
    if not 0 < per_pod * pods <= devices.unheld:
        return None
    needed = f"{counted(pods, 'node')} with {counted(per_pod, f'free {unit}')}{' each' if pods > 1 else ''}"
    most = devices.most_on_one_node
    if most is not None and most < per_pod:
        scattered = f"but at most {most} on any one node"
        advice = f"It starts when other jobs end on one node. A job with at most {counted(most, unit)} a node fits now."
    else:
        scattered = "but too few nodes have that many, with the CPU, memory and labels that it asks for"
        advice = "It starts when other jobs end. A job on fewer nodes, or with less `--cpu` or `--memory`, may fit now."
    sentence = f"{name} needs {needed}: {pool_name} has {devices.unheld} free, {scattered}."
    return Answer(cause="no-whole-node", sentence=sentence, help=advice)


def reclaiming(name: str, grace_seconds: int) -> Answer:
    """The answer for a job whose devices are still held by the pods of jobs that have been stopped."""
    sentence = f"{name} waits for the pods of jobs that were preempted or cancelled to end."
    return Answer(
        cause="reclaiming", sentence=sentence, help=f"They have at most {grace_seconds} s to save their work."
    )
