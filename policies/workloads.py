"""Declares and runs the rules on workloads, whether from a stack file, a team's own stack or `gpuyard job`."""

import functools
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from gpuyard.policies.registry import Problem, Problems, cluster_rule, workload_rules
from gpuyard.policies.waivers import is_waived
from gpuyard.spec.findings import Finding, Severity
from gpuyard.spec.resolved import Cluster

if TYPE_CHECKING:
    from gpuyard.spec.workloads.placement import Placed

Check = Callable[["Placed"], Iterable[Problem]]

_RULES: list[tuple[str, Severity, Check]] = []


def workload_rule(name: str, severity: Severity = "error", *, placed: bool = True) -> Callable[[Check], Check]:
    """Declares a rule on a workload. Unless `placed` is false, it skips workloads whose pool or device is unknown."""

    def register(check: Check) -> Check:
        def guarded(workload: "Placed") -> Iterable[Problem]:
            return check(workload) if not placed or _is_placed(workload) else ()

        @functools.wraps(check)
        def in_the_file(cluster: Cluster) -> Problems:
            for workload in _declared(cluster):
                for path, message, fix in guarded(workload):
                    yield Problem(f"teams.{workload.team.name}.workloads.{workload.name}.{path}", message, fix)

        _RULES.append((name, severity, guarded))
        cluster_rule(name, severity)(in_the_file)
        return check

    return register


def _is_placed(workload: "Placed") -> bool:
    pool = workload.team.pools.get(workload.spec.pool)
    # A pool whose hardware is unknown has findings of its own.
    return bool(pool and pool.cpu_millis and (workload.device or not pool.gpu))


def _declared(cluster: Cluster) -> list["Placed"]:
    if not any(team.spec.workloads for team in cluster.teams.values()):
        return []
    from gpuyard.spec.workloads.placement import declared_workloads

    return declared_workloads(cluster)


def workload_findings(workload: "Placed") -> list[Finding]:
    """The findings for one workload that its cluster has not waived. Their paths start with the workload's name."""
    workload_rules()
    found = [
        Finding(name, severity, f"{workload.name}.{path}".strip("."), message, fix)
        for name, severity, check in _RULES
        for path, message, fix in check(workload)
    ]
    return [each for each in found if not is_waived(each, workload.team.waivers)]
