"""Collectives across a pool's nodes: rounds of pairs, and then all that proved sound together."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from gpuyard.validation.evaluation import typical
from gpuyard.validation.pool import pairing as isolation
from gpuyard.validation.pool.collectives import CollectivesJob, Scope
from gpuyard.validation.pool.pairing import Pair
from gpuyard.validation.report import Check

Run = Callable[[Scope, Sequence[Sequence[str]]], list[CollectivesJob]]
"""Runs one job on each group of nodes, all at once. A job that met a busy node is left out."""


@dataclass
class Findings:
    checks: list[Check] = field(default_factory=list)
    proven: set[str] = field(default_factory=set)
    faulty: set[str] = field(default_factory=set)
    rounds: int = 0


def across_nodes(free: Callable[[], Sequence[str]], run: Run) -> Findings:
    trials: dict[Pair, CollectivesJob] = {}
    judged: dict[Pair, list[Check]] = {}
    rounds = 0
    while rounds < isolation.ROUNDS and (pairs := _next_round(free(), judged)):
        rounds += 1
        trials |= {isolation.pair(*trial.nodes): trial for trial in run("pair", pairs)}
        # Each round says more of what is usual, so earlier ones are judged again.
        usual = typical([value for trial in trials.values() if (value := trial.bandwidth())])
        judged = {pair: trial.checks(usual) for pair, trial in trials.items()}
    conclusion = isolation.conclude(_passed(judged))
    checks = list(_attributed(judged, conclusion))
    if len(sound := [node for node in free() if node in conclusion.proven]) > 2:
        checks += [check for trial in run("pool", [sound]) for check in trial.checks()]
    return Findings(checks, conclusion.proven, set(conclusion.faulty), rounds)


def _passed(judged: dict[Pair, list[Check]]) -> dict[Pair, bool]:
    return {pair: checks[-1].status != "failed" for pair, checks in judged.items()}


def _next_round(nodes: Sequence[str], judged: dict[Pair, list[Check]]) -> list[Pair]:
    """Also repeats a slow pair of nodes that have both passed since. A wrong sum or a crash is never forgiven."""
    passed = _passed(judged)
    pairs = isolation.next_round(nodes, passed)
    idle = isolation.conclude(passed).proven.intersection(nodes).difference(*pairs)
    for pair, checks in judged.items():
        if not passed[pair] and checks[-1].check.endswith("-bandwidth") and idle.issuperset(pair):
            pairs.append(pair)
            idle.difference_update(pair)
    return pairs


def _attributed(judged: dict[Pair, list[Check]], conclusion: isolation.Conclusion) -> Iterator[Check]:
    """A faulty node gets one failure, in its name alone, in place of those of its pairs."""
    proven, faulty = conclusion
    for node, witnesses in sorted(faulty.items()):
        failure = judged[isolation.pair(node, witnesses[0])][-1]
        reason = f"{failure.reason}. It failed with {' and with '.join(witnesses)}, which passed with others"
        yield failure.model_copy(update={"nodes": [node], "reason": reason})
    for pair, (*earlier, last) in sorted(judged.items()):
        if last.status != "failed":
            yield from (*earlier, last)
        elif faulty.keys().isdisjoint(pair):
            if proven.issuperset(pair):
                doubt = "Each passed with another node, so the fault comes and goes, or is in the path between them"
            elif len(judged) == 1:
                doubt = "With only two nodes to test, it cannot be told which is at fault"
            else:
                doubt = (
                    "Neither passed with any node, so it cannot be told which is at fault; the pool may share the cause"
                )
            yield last.model_copy(update={"reason": f"{last.reason}. {doubt}"})
