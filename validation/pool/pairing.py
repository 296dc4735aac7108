"""Finds the faulty nodes from tests of pairs.

A node that passed with anybody is proven. One that failed with a proven node, and never passed, is faulty.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

ROUNDS = 3

Pair = tuple[str, str]
Trials = Mapping[Pair, bool]
"""Whether each pair passed. A pair's names are in order."""


class Conclusion(NamedTuple):
    proven: set[str]
    faulty: dict[str, list[str]]
    """With the proven nodes that each failed with."""


def pair(one: str, other: str) -> Pair:
    return (one, other) if one < other else (other, one)


def conclude(trials: Trials) -> Conclusion:
    proven = {node for nodes, passed in trials.items() if passed for node in nodes}
    faulty = defaultdict(list)
    for one, other in trials:
        if (one in proven) != (other in proven):
            suspect, witness = (other, one) if one in proven else (one, other)
            faulty[suspect].append(witness)
    return Conclusion(proven, dict(faulty))


def next_round(nodes: Sequence[str], trials: Trials) -> list[Pair]:
    """Disjoint pairs that have not been tried. None when there is nothing more to learn."""
    if len(nodes) == 3:
        # A slow node is in two pairs of the three, and shows only beside the third.
        return [each for each in combinations(sorted(nodes), 2) if each not in trials][:1]
    proven, faulty = conclude(trials)
    if not proven and len(trials) > 2:
        return []  # every pair failed, so the cause is not one node's
    failures: dict[str, int] = defaultdict(int)
    for one, other in trials:
        failures[one] += 1
        failures[other] += 1
    # A single failure could be chance, so it gets a second look once the others have had their first.
    open_cases = [node for node in nodes if node not in proven and (node not in faulty or failures[node] < 2)]
    open_cases.sort(key=lambda node: (node in faulty, node))
    return list(_match(open_cases, sorted(proven.intersection(nodes), reverse=True), trials))


def _match(suspects: list[str], witnesses: list[str], trials: Trials) -> Iterator[Pair]:
    """Each suspect with a witness, and those for whom none is left with each other."""
    waiting: list[str] = []
    for suspect in suspects:
        if partner := _take(witnesses, suspect, trials) or _take(waiting, suspect, trials):
            yield pair(suspect, partner)
        else:
            waiting.append(suspect)


def _take(candidates: list[str], node: str, trials: Trials) -> str | None:
    for index in reversed(range(len(candidates))):
        if pair(node, candidates[index]) not in trials:
            return candidates.pop(index)
    return None
