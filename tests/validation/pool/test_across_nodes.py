import random

import pytest

from gpuyard.validation.pool import pairing
from gpuyard.validation.pool.across_nodes import across_nodes
from gpuyard.validation.pool.collectives import CollectivesJob
from support.probe_outputs import collectives_end, evaluator_for, failures

TRAIN = evaluator_for()
FAULTS = {
    "wrong sums": {"wrong": [3]},
    "under the floor": {"seconds": 1.0},
    "sockets": {"networks": ["Socket"]},
    "hang": {"error": "hung for 300 s while running all-reduce", "gpu": 0},
}


def names(count):
    return [f"n{index:04}" for index in range(count)]


def isolate(nodes, faulty):
    results, rounds = {}, 0
    while pairs := pairing.next_round(nodes, results):
        rounds += 1
        assert len({node for pair in pairs for node in pair}) == 2 * len(pairs), "pairs overlap"
        results |= {pair: faulty.isdisjoint(pair) for pair in pairs}
    return pairing.conclude(results), rounds


def cases():
    draw = random.Random(5)
    for count in range(3, 12):
        yield from ((count, {node}) for node in names(count))
    for count in [40, 41, 999, 1000, *(draw.randint(12, 1000) for _ in range(60))]:
        nodes, most = names(count), max(count // 20, 1)
        yield count, set(draw.sample(nodes, draw.randint(1, most)))
        yield count, set(nodes[:most])  # neighbours, which the first round pairs with each other
        yield count, set(nodes[-most:])  # with the odd one out


def test_exactly_the_faulty_nodes_are_named_within_three_rounds():
    for count, faulty in cases():
        conclusion, rounds = isolate(names(count), faulty)
        assert set(conclusion.faulty) == faulty, (count, faulty)
        assert conclusion.healthy == set(names(count)) - faulty
        assert rounds <= 3


@pytest.mark.parametrize(("count", "rounds"), [(2, 1), (4, 1), (5, 2), (1000, 1)])
def test_a_healthy_pool_takes_as_few_rounds_as_its_count_allows(count, rounds):
    assert isolate(names(count), set()) == ((set(names(count)), {}), rounds)


def run_with(output):
    """A fake job runner, and the list of its calls. `output(node, group)` gives what differs from a healthy result."""
    calls = []

    def run(scope, groups):
        calls.append((scope, groups))
        return [
            CollectivesJob(TRAIN, scope, [collectives_end(n, 8 * len(g), **output(n, g)) for n in g]) for g in groups
        ]

    return run, calls


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("count", [3, 4, 7])
def test_a_faulty_node_gets_one_failure_and_its_partners_none(fault, count):
    run, calls = run_with(lambda node, group: FAULTS[fault] if node == "n0001" else {})
    found = across_nodes(lambda: names(count), run)
    assert found.faulty == {"n0001"}
    assert [nodes for _, nodes, _ in failures(found.checks)] == [["n0001"]]
    whole = [groups for scope, groups in calls if scope == "pool"]
    assert whole == ([[[node for node in names(count) if node != "n0001"]]] if count > 3 else [])


@pytest.mark.parametrize("slow", range(3))
@pytest.mark.parametrize("count", [3, 4, 5])
def test_a_node_above_the_floor_but_behind_its_pool_is_named(count, slow):
    run, _ = run_with(lambda node, group: {"seconds": 0.03 if node == names(count)[slow] else 0.017})
    found = across_nodes(lambda: names(count), run)
    assert found.faulty == {names(count)[slow]}
    assert "the rest of the pool" in failures(found.checks)[0][2]


def test_of_two_nodes_neither_is_named_as_faulty():
    found = across_nodes(lambda: names(2), run_with(lambda node, group: {"seconds": 1.0})[0])
    ((_, nodes, reason),) = failures(found.checks)
    assert (found.faulty, nodes) == (set(), names(2))
    assert "cannot be told" in reason


def test_a_cause_that_all_share_names_no_node_and_stops_early():
    found = across_nodes(lambda: names(8), run_with(lambda node, group: FAULTS["sockets"])[0])
    assert (found.faulty, found.rounds) == (set(), 1)
    assert all("sockets" in reason and "may share the cause" in reason for _, _, reason in failures(found.checks))


@pytest.mark.parametrize(("fault", "retried"), [("under the floor", True), ("wrong sums", False)])
def test_a_pair_that_fails_once_gets_a_retry_only_if_it_was_slow(fault, retried):
    run, calls = run_with(lambda node, group: FAULTS[fault] if len(calls) == 1 and node == "n0000" else {})
    found = across_nodes(lambda: names(4), run)
    assert found.faulty == set()
    assert [nodes for _, nodes, _ in failures(found.checks)] == ([] if retried else [["n0000", "n0001"]])


def test_a_bad_path_between_two_healthy_nodes_is_reported_as_that():
    run, _ = run_with(lambda node, group: {"seconds": 1.0} if tuple(group) == ("n0000", "n0001") else {})
    found = across_nodes(lambda: names(6), run)
    ((_, nodes, reason),) = failures(found.checks)
    assert (found.faulty, nodes) == (set(), ["n0000", "n0001"])
    assert "path between them" in reason
