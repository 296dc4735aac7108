"""The alerts on teams' queues and volumes, and on series that other rules need and Prometheus lacks."""

from gpuyard.components.cluster.monitoring.rules.model import MINUTE, PERCENT, Alert, Record, Rule, copied, ratio
from gpuyard.spec.thresholds import Thresholds

_INPUTS = {
    "the pool label of nodes, from kube-state-metrics": "absent(gpuyard:node:info)",
    "the team label of namespaces, from kube-state-metrics": (
        "absent(gpuyard:team:info) and on () kueue_local_queue_status"
    ),
    "the metrics of Kueue": "absent(kueue_build_info)",
}


def _by_queue(series: str, *more: str) -> str:
    """A LocalQueue's series by team and pool, after which the queue is named. `max` merges Kueue's replicas."""
    return f"max by ({', '.join(('team', 'pool', *more))}) ({copied(series, team='namespace', pool='name')})"


def rules(limits: Thresholds) -> list[Rule]:
    """The queues' recording rules, followed by the alerts."""
    taken = "(sum by (pool) (gpuyard:team_gpus:allocated) or gpuyard:pool_gpus:count * 0)"
    used, capacity = (
        f"max by (namespace, persistentvolumeclaim) (kubelet_volume_stats_{figure}_bytes)"
        for figure in ("used", "capacity")
    )
    inactive = _by_queue('kueue_local_queue_status{active="False"}')
    return [
        Record(
            "gpuyard:queue_workloads:pending",
            f"sum by (team, pool) ({_by_queue('kueue_local_queue_pending_workloads', 'status')})",
        ),
        Record("gpuyard:pool_gpus_free:ratio", f"1 - {taken} / gpuyard:pool_gpus:count"),
        Alert(
            "QueueStarved",
            "warning",
            f"(gpuyard:pool_gpus_free:ratio >= {ratio(limits.pool_free)})"
            " * on (pool) group_right () sgn(gpuyard:queue_workloads:pending > 0)",
            f"Jobs of <team> wait for pool <pool>, while {PERCENT} of its GPUs are free.",
            "Read the reason in `kubectl describe workloads`.",
            hold=limits.starved_for,
        ),
        Alert(
            "QueueInactive",
            "critical",
            f"{inactive} == 1",
            "The queue of <team> for pool <pool> admits nothing.",
            "Read the reason in `kubectl describe localqueue`.",
            hold=10 * MINUTE,
        ),
        Alert(
            "StoreFillingUp",
            "warning",
            f"({used} / ({capacity} > 0) > {ratio(limits.store_used)})"
            " * on (namespace) group_left (team) gpuyard:team:info",
            f"Volume <persistentvolumeclaim> of <team> is {PERCENT} full.",
            "Delete old checkpoints or enlarge it, before a job fails to save.",
            hold=10 * MINUTE,
        ),
        Alert(
            "MetricsMissing",
            "warning",
            " or ".join(f'label_replace({expr}, "missing", "{what}", "", "")' for what, expr in _INPUTS.items()),
            "Prometheus does not have <missing>, so some alerts cannot fire.",
            "Look at Prometheus's targets.",
            hold=15 * MINUTE,
        ),
    ]
