"""Chooses which pairs of nodes to test, and works out from the results which nodes are faulty.

A node that passed with any other is healthy. A node that failed with a healthy one, and never passed, is faulty.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

MAX_ROUNDS = 3

Pair = tuple[str, str]
"""The names of two nodes, sorted."""
PairResults = Mapping[Pair, bool]
"""Whether each pair that was tested passed."""


class Conclusion(NamedTuple):
    """What the pairs tested so far show. A node that is neither healthy nor faulty is undecided."""

    healthy: set[str]
    faulty: dict[str, list[str]]
    """For each faulty node, the healthy nodes with which it failed."""


def pair(one: str, other: str) -> Pair:
    """The two names in sorted order, so that a pair has one key."""
    return (one, other) if one < other else (other, one)


def conclude(results: PairResults) -> Conclusion:
    """Sorts the tested nodes into healthy and faulty."""
    healthy = {node for nodes, passed in results.items() if passed for node in nodes}
    faulty = defaultdict(list)
    for one, other in results:
        if (one in healthy) != (other in healthy):
            suspect, partner = (other, one) if one in healthy else (one, other)
            faulty[suspect].append(partner)
    return Conclusion(healthy, dict(faulty))


def next_round(nodes: Sequence[str], results: PairResults) -> list[Pair]:
    """Disjoint pairs that have not been tested yet. The list is empty when there is nothing more to learn."""
    if len(nodes) == 3:
        # A slow node is in two of the three pairs, and stands out only against the third, so all three are tested.
        return [each for each in combinations(sorted(nodes), 2) if each not in results][:1]
    healthy, faulty = conclude(results)
    if not healthy and len(results) > 2:
        return []  # every pair failed, so the cause is not a single node
    times_tested: dict[str, int] = defaultdict(int)
    for one, other in results:
        times_tested[one] += 1
        times_tested[other] += 1
    # One failure could be chance, so a faulty node is tested a second time, after the undecided nodes.
    suspects = [node for node in nodes if node not in healthy and (node not in faulty or times_tested[node] < 2)]
    suspects.sort(key=lambda node: (node in faulty, node))
    return list(_match(suspects, sorted(healthy.intersection(nodes), reverse=True), results))


def _match(suspects: list[str], healthy: list[str], results: PairResults) -> Iterator[Pair]:
    """Pairs each suspect with a healthy node or, when none is left, with another suspect."""
    waiting: list[str] = []
    for suspect in suspects:
        if partner := _pop_new_partner(healthy, suspect, results) or _pop_new_partner(waiting, suspect, results):
            yield pair(suspect, partner)
        else:
            waiting.append(suspect)


def _pop_new_partner(candidates: list[str], node: str, results: PairResults) -> str | None:
    for index in reversed(range(len(candidates))):
        if pair(node, candidates[index]) not in results:
            return candidates.pop(index)
    return None
