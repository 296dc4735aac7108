"""Rules on EKS's system pool, whose nodes run the platform's controllers."""

from gpuyard.policies.registry import Problem, Problems, cluster_rule
from gpuyard.policies.rules.eks.pools import labels_fit_a_node_group
from gpuyard.policies.rules.pools import labels_are_free
from gpuyard.spec.addons.record import Pods
from gpuyard.spec.catalog import InstanceType, instance_type
from gpuyard.spec.resolved import Cluster
from gpuyard.spec.resolved.allocatable import kubelet_allocatable
from gpuyard.spec.sites.eks.nodes import system_pool
from gpuyard.spec.sites.eks.system_pods import Load, load, system_pods

_PATH = "eks.system.instanceType"
_LARGER = ("m6i.xlarge", "m6i.2xlarge", "m6i.4xlarge")


@cluster_rule("system-pool")
def system_pool_holds_the_platform(cluster: Cluster) -> Problems:
    """The system pool has no accelerator, and has the CPU, memory and pods for all that the file switches on."""
    if not (eks := cluster.spec.eks):
        return
    kind = instance_type(eks.system.instance_type)
    if kind.gpus or kind.unsupported_accelerator:
        yield Problem(_PATH, f"No job could use the accelerators of {kind.name}.", "Use a type such as m6i.xlarge.")
        return
    # The default of one node in each zone is meant to survive a zone's loss, so of three or more, one is a spare.
    spare = not eks.system.nodes and eks.system_nodes > 2
    nodes, parts = eks.system.bounds(eks.zones)[1] - spare, system_pods(cluster)
    if lacks := _shortfalls(parts, kind, nodes):
        when = " when one zone's node is lost" if spare else ""
        message = f"The platform does not fit on {nodes} {kind.name} nodes{when}: {'; '.join(lacks)}."
        yield Problem(_PATH, message, _fix(parts, kind, nodes))


def _shortfalls(parts: dict[str, tuple[Pods, ...]], kind: InstanceType, nodes: int) -> list[str]:
    """What `nodes` nodes of that instance type lack for the platform's pods, each as a clause of a message."""
    room = Load(*kubelet_allocatable(kind), kind.max_pods)
    units = ("m of CPU", "Mi of memory", " pods")
    if lacks := [
        f"it needs {needed:,}{unit}, and they have room for {each * nodes:,}"
        for needed, each, unit in zip(load(parts, nodes), room, units, strict=True)
        if needed > each * nodes
    ]:
        return lacks
    daemons = load({key: [each for each in part if each.copies is None] for key, part in parts.items()}, 1)
    return [
        f"a pod of {key} is larger than what one node has left beside its DaemonSets"
        for key, part in parts.items()
        if any(
            each.copies
            and (each.millicores > room.millicores - daemons.millicores or each.mib > room.mib - daemons.mib)
            for each in part
        )
    ]


def _fix(parts: dict[str, tuple[Pods, ...]], kind: InstanceType, nodes: int) -> str:
    """The advice for a system pool that is too small: a larger instance type, or more nodes."""
    larger = next((name for name in _LARGER if not _shortfalls(parts, instance_type(name), nodes)), None)
    more = next((count for count in range(nodes + 1, 4 * nodes) if not _shortfalls(parts, kind, count)), None)
    fix = f"Use a larger type, such as {larger}" if larger else "Use a larger type"
    return f"{fix}, or set `eks.system.nodes` to {more} or more." if more else f"{fix}."


@cluster_rule("system-zones", "warning")
def system_pool_is_in_every_zone(cluster: Cluster) -> Problems:
    """The system pool has a node for each zone, since a volume such as Prometheus's cannot leave its zone."""
    eks = cluster.spec.eks
    if eks and (nodes := eks.system.bounds(eks.zones)[1]) < (zones := len(set(eks.system.zone or eks.zones))):
        yield Problem(
            "eks.system.nodes",
            f"{nodes} system nodes cannot cover {zones} zones. When one is replaced in another zone, "
            "a pod whose volume stays behind, such as Prometheus, cannot start.",
            f"Remove eks.system.nodes, or set it to {zones} or more.",
        )


@cluster_rule("reserved-label")
def system_labels_are_possible(cluster: Cluster) -> Problems:
    if (eks := cluster.spec.eks) and eks.system.labels:
        pool = system_pool(eks)
        for problem in (*labels_are_free(pool), *labels_fit_a_node_group(pool)):
            yield problem._replace(path=f"eks.system.{problem.path}")
