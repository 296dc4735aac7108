"""Pools by label, as the stack file alone can judge them."""

import pytest

from gpuyard.operations.plan.disruption import disruptions
from gpuyard.spec.findings import Refused
from support.selected import cluster

GROUP = "example.com/group"


@pytest.mark.parametrize(
    ("edits", "rule", "path", "words"),
    [
        ({"pools.train.selector": {}, "pools.train.nodes": ["a"], "teams": {}}, "selector", "", "every node"),
        ({"pools.mixed.nodes": ["a"]}, "selector", "pools.mixed.nodes", "both a selector and node names"),
        ({"pools.hub.selector": dict.fromkeys("abcdefghi", "x")}, "selector", "pools.hub.selector", "Kueue allows 8"),
        ({"pools.hub.selector": {"gpuyard.io/pool": "hub"}}, "selector", "", "in a pool already"),
        ({"pools.train.selector": {"tier": "iron"}}, "selector", "pools.train.selector.tier", "no longer match"),
        ({"pools.hub.selector": {GROUP: "train"}}, "selector-overlap", "pools.train.selector", "Every node of hub"),
        ({"pools.hub.selector": {GROUP: "train", "a": "b"}}, "selector-overlap", "pools.train.selector", "of hub"),
        ({"pools.hub.selector": {"tier": "gold"}}, "selector-overlap", "pools.hub.selector", "Every node of train"),
        ({"pools.hub.idleGpus": "1h", "monitoring.enabled": True}, "idle-gpus", "pools.hub.idleGpus", "has no queue"),
        ({"pools.mixed.scheduler": "volcano"}, "volcano", "pools.mixed.tainted", "does not work with"),
        ({"teams.alpha.quota.hub": 1}, "quota-pool", "teams.alpha.quota.hub", "open to all"),
        (
            {"storage": {"scratch": {"kind": "local", "pools": ["train"], "path": "/raid", "size": "1Ti"}}},
            "local-storage",
            "storage.scratch.pools",
            "tied to a node's name",
        ),
    ],
)
def test_a_mistake_gets_one_error_that_names_its_cause(edits, rule, path, words):
    with pytest.raises(Refused) as refused:
        cluster(edits)
    (error,) = (each for each in refused.value.findings if each.severity == "error")
    assert (error.rule, words in error.message, path in error.path) == (rule, True, True)


def test_selectors_on_different_labels_are_left_to_the_preview():
    assert cluster({"pools.hub.selector": {"role": "hub"}}).pools["hub"].selector == {"role": "hub"}


def test_the_agent_runs_without_teams_only_if_a_pool_has_a_selector():
    named = {"pools": {"cpu": {"hardware": {"cpu": 8, "memory": "32Gi"}, "nodes": ["a"]}}}
    assert "gpuyard-agent" in cluster({"teams": {}}).addons
    assert "gpuyard-agent" not in cluster({"teams": {}, **named}).addons


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ({"pools.hub.nodes": {"min": 0, "max": 1}}, []),
        ({"pools.hub.selector": {"role": "hub"}}, [("released", 2, "only for nodes that do not match role=hub")]),
    ],
)
def test_a_plan_never_says_that_selected_nodes_are_removed(edits, expected):
    assert [(each.effect, each.nodes, each.why) for each in disruptions(cluster(), cluster(edits), [])] == expected
