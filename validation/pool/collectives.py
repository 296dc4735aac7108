"""The third layer: one job's sums, transport and bandwidth."""

from collections.abc import Iterator, Sequence
from typing import Literal

from gpuyard.spec.quantity import MIB
from gpuyard.validation.evaluation import RAN_ON_CPU, SIMULATED_SHARE, PoolEvaluator
from gpuyard.validation.jobs.results import OPERATIONS, CollectivesResult, EndedProbe, Operation
from gpuyard.validation.report import Check

Scope = Literal["node", "pair", "pool"]

_OUTLIER_SHARE = 0.7
# Only all-reduce gains from reduction in the switches and from trees, so the other two get this much of its floor.
_RING_SHARE = 0.75
# Two nodes exchange each byte once, which the formula for bus bandwidth counts as nearly twice. More nodes lose that
# gain: p4d.24xlarge has shown 57, 32 and 30 GB/s on 2, 3 and 4 nodes (NVIDIA/nccl issue 527).
_POOL_SHARE = 0.5
# A process on a busy machine loses this much to the scheduler.
_SIMULATED_NOISE_SECONDS = 0.1


def bus_bandwidth(operation: Operation, size: int, seconds: float, ranks: int) -> float:
    """In GB/s, as nccl-tests defines it."""
    return size / seconds / 1e9 * (ranks - 1) / ranks * (2 if operation == "all-reduce" else 1)


class CollectivesJob:
    """One job of collectives, over one node or several."""

    def __init__(self, evaluator: PoolEvaluator, scope: Scope, ends: Sequence[EndedProbe]) -> None:
        self._judge, self._scope = evaluator, scope
        self._needs_fabric = scope != "node" and bool(evaluator.plan.fabric)
        self.nodes = sorted(end.node for end in ends)
        self._results: dict[str, CollectivesResult] = {}
        self._problems: list[str] = []
        ranks = len(ends) * (1 if evaluator.simulated else evaluator.plan.gpus_per_node)
        # A rank that was only waiting for another comes last.
        for end in sorted(ends, key=lambda end: end.abandoned):
            result = end.read(CollectivesResult)
            if problem := result if isinstance(result, str) else self._problem(result, ranks):
                self._problems.append(problem if scope == "node" else f"on {end.node}, {problem}")
            elif not isinstance(result, str):
                self._results[end.node] = result

    def _problem(self, result: CollectivesResult, ranks: int) -> str | None:
        if result.error is not None:
            error = f"GPU {result.gpu}: {result.error}" + (f" (NCCL: {result.warning})" if result.warning else "")
            # Over the wrong transport a job can be too slow to finish, which looks like a hang.
            detour = self._detour(result) if self._needs_fabric and result.networks else None
            return f"{detour}. {error}" if detour else error
        if result.cpu and not self._judge.simulated:
            return RAN_ON_CPU
        return f"the probe had {result.ranks} ranks, not {ranks}" if result.ranks != ranks else None

    def _seconds(self, operation: Operation) -> float:
        return max(result.operations[operation].seconds for result in self._results.values())

    def bandwidth(self, operation: Operation = "all-reduce") -> float | None:
        if self._problems:
            return None
        first = next(iter(self._results.values()))
        return float(f"{bus_bandwidth(operation, first.bytes, self._seconds(operation), first.ranks):.4g}")

    def checks(self, usual: float | None = None) -> list[Check]:
        """Up to the first that fails. `usual` is the all-reduce bandwidth of like jobs in the pool."""
        checks = []
        for check in self._checks(usual):
            checks.append(check)
            if check.status == "failed":
                break
        return checks

    def _checks(self, usual: float | None) -> Iterator[Check]:
        evaluator, plan, scope = self._judge, self._judge.plan, self._scope
        for operation in OPERATIONS:
            wrong = [
                f"GPU {gpu} of {node} got a wrong result"
                for node, result in self._results.items()
                for gpu in result.operations[operation].wrong
            ]
            yield evaluator.verdict(f"{scope}-{operation}", self.nodes, self._problems or wrong)
        if self._needs_fabric:
            slow_paths = [
                f"on {node}, {why}" for node, result in self._results.items() if (why := self._detour(result))
            ]
            name = f"{scope}-transport"
            yield (
                evaluator.skipped(name, self.nodes)
                if evaluator.simulated
                else evaluator.verdict(name, self.nodes, slow_paths)
            )
        floor = plan.floors.node_bandwidth if scope == "node" else plan.floors.fabric_bandwidth
        if floor and scope == "pool":
            floor *= _POOL_SHARE
        for operation in OPERATIONS:
            if value := self.bandwidth(operation):
                own_floor = round(floor * _RING_SHARE, 2) if floor and operation != "all-reduce" else floor
                subject = f"{operation} of {next(iter(self._results.values())).bytes / MIB:.0f} MiB"
                check = evaluator.against_floor(
                    f"{scope}-{operation}-bandwidth", self.nodes, value, own_floor, "GB/s", subject
                )
                if operation == "all-reduce" and usual and check.status != "failed" and self._lags(value, usual):
                    check.status = "failed"
                    check.reason = f"all-reduce reaches {value:g} GB/s, and the rest of the pool {usual:g}"
                elif operation == "all-reduce" and evaluator.simulated and scope == "pair" and not usual:
                    check.reason = "a slow link shows only beside another pair, which takes three simulated nodes"
                yield check

    def _lags(self, value: float, usual: float) -> bool:
        if self._judge.simulated:
            return value < usual * SIMULATED_SHARE and self._seconds("all-reduce") > _SIMULATED_NOISE_SECONDS
        # Without a fabric, nodes may be in different zones, and their pairs are not alike.
        return value < usual * _OUTLIER_SHARE and bool(self._scope == "node" or self._judge.plan.fabric)

    def _detour(self, result: CollectivesResult) -> str | None:
        fabric = self._judge.plan.fabric
        if not result.networks:
            return "NCCL's log does not name its transport"
        if "Socket" in result.networks:
            hint = (
                "the image has the OFI plugin"
                if fabric == "efa"
                else "the image has RDMA libraries and the ports are up"
            )
            return f"NCCL uses sockets, not {fabric}. Check that {hint}"
        if fabric == "efa" and result.providers != ["efa"]:
            return f"NCCL uses {', '.join(result.providers or result.networks)}, not efa"
        return None
