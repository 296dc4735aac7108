"""The three kinds of verdict."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from gpuyard.validation.plan import PoolPlan
from gpuyard.validation.report import Check

NOT_WITNESSED = "simulated nodes cannot show this"
NEEDS_A_GPU = "it needs a real GPU"
RAN_ON_CPU = "the probe ran on the CPU, not on CUDA"
SIMULATED_SHARE = 0.1
"""Processes that share a machine are noisy: among simulated nodes, an outlier is ten times slower."""

_MOST_REASONS = 3


def typical(values: Sequence[float]) -> float | None:
    """The upper quartile, since one slow node can be in half of the pairs. None for fewer than two."""
    return sorted(values)[math.ceil(0.75 * (len(values) - 1))] if len(values) > 1 else None


def verdict(check: str, pool: str | None, nodes: Sequence[str], problems: Sequence[str]) -> Check:
    more = [f"and {len(problems) - _MOST_REASONS} more"] if len(problems) > _MOST_REASONS else []
    reason = "; ".join([*problems[:_MOST_REASONS], *more]) or None
    return Check(check=check, pool=pool, nodes=list(nodes), status="failed" if problems else "passed", reason=reason)


def skipped(check: str, pool: str | None, nodes: Sequence[str], reason: str | None = None) -> Check:
    return Check(check=check, pool=pool, nodes=list(nodes), status="skipped", reason=reason or NOT_WITNESSED)


@dataclass(frozen=True)
class PoolEvaluator:
    """Of one pool."""

    plan: PoolPlan
    simulated: bool
    """Whether its GPUs are stand-ins, so that the probes run on the CPU."""
    real_containers: bool = False
    """Whether its nodes run containers all the same."""

    def verdict(self, check: str, nodes: Sequence[str], problems: Sequence[str]) -> Check:
        return verdict(check, self.plan.name, nodes, problems)

    def skipped(self, check: str, nodes: Sequence[str], reason: str | None = None) -> Check:
        return skipped(check, self.plan.name, nodes, reason or (NEEDS_A_GPU if self.real_containers else None))

    def against_floor(
        self, check: str, nodes: Sequence[str], value: float, floor: float | None, unit: str, subject: str
    ) -> Check:
        """A figure with no floor to meet is recorded, and has not passed."""
        if self.simulated or floor is None:
            result, floor = self.skipped(check, nodes, None if self.simulated else "there is no floor for it"), None
        else:
            low = [f"{subject} reaches {value:g} {unit}, under the floor of {floor:g}"] if value < floor else []
            result = self.verdict(check, nodes, low)
        result.measured, result.floor, result.unit = value, floor, unit
        return result
