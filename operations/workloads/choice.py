"""Chooses a pool for a workload that names none, and lists a team's pools for whoever must choose."""

from gpuyard.policies.workloads import workload_findings
from gpuyard.spec.workloads import JobSpec, NotebookSpec, ServerSpec
from gpuyard.spec.workloads.placement import Placed
from gpuyard.spec.workloads.team_info import PoolInfo, TeamInfo

_ABOUT_THE_POOL = ("workload-pool", "workload-sharing", "workload-fit", "volcano")


def only_pool(spec: JobSpec | ServerSpec | NotebookSpec | None, team: TeamInfo) -> str | None:
    """The team's one pool that can run the workload, or None.

    It never chooses between GPUs and CPUs for a workload that does not say, since either mistake is costly.
    """
    if len(team.pools) == 1:
        return next(iter(team.pools))
    if not spec or (not (spec.gpus or spec.profile) and len({bool(each.gpu) for each in team.pools.values()}) > 1):
        return None

    def suits(pool: str) -> bool:
        findings = workload_findings(Placed("any", spec.model_copy(update={"pool": pool}), team))
        return not any(each.severity == "error" and each.rule in _ABOUT_THE_POOL for each in findings)

    suitable = list(filter(suits, team.pools))
    return suitable[0] if len(suitable) == 1 else None


def pools_text(team: TeamInfo) -> str:
    """The team's pools, each with what one of its nodes has."""
    if not team.pools:
        return f"The team {team.name} has no pool. Ask the cluster's administrator for quota."
    width = max(map(len, team.pools))
    lines = [f"    {name:<{width}}  {_hardware(pool)}" for name, pool in sorted(team.pools.items())]
    return "\n".join([f"The pools of {team.name}:", *lines])


def _hardware(pool: PoolInfo) -> str:
    devices = [" ".join(filter(None, (f"{each.per_node} x", pool.gpu, each.profile))) for each in pool.devices]
    node = ", ".join(devices) or f"{pool.cpu_millis / 1000:.0f} CPUs"
    divided = f" ({pool.divided})" if pool.divided else ""
    if pool.sizes:
        counts = sorted({size.gpus or size.cpu_millis // 1000 for size in pool.sizes})
        span = f"{counts[0]} to {counts[-1]}" if len(counts) > 1 else counts[0]
        node = f"{span} x {pool.gpu}" if pool.gpu else f"{span} CPUs"
    return f"up to {pool.max_nodes} node{'s' * (pool.max_nodes != 1)} with {node}{divided}"
