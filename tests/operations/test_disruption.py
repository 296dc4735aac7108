"""What an update does to nodes. test_plan_on_the_engine.py compares the changes to resources with a real preview."""

import pytest

from gpuyard.operations.plan.document import document
from support.stacks import cluster

LEAN = {"monitoring": False, "teams": None, "storage": None}


def changes(stack, edits):
    return document(cluster(stack, LEAN | edits), cluster(stack, LEAN))["changes"]


def test_an_existing_cluster_s_nodes_are_named():
    found = changes(
        "onprem",
        {
            "pools.dgx.nodes": ["dgx-01", "dgx-02", "dgx-03"],
            "pools.dgx.sharing": {"mig": {"3g.40gb": 2}},
            "pools.infer.sharing": {"mps": 2},
        },
    )
    assert [(each["effect"], each["names"], each["gpus"]) for each in found["nodes"]] == [
        ("released", ("dgx-04",), 8),
        ("drained", ("dgx-01", "dgx-02", "dgx-03"), 24),
        ("reconfigured", ("infer-01",), 4),
    ]
    assert found["cost"]["peak"] is None


@pytest.mark.sandbox
@pytest.mark.parametrize(
    ("stack", "edits", "expected"),
    [
        ("prod", {"pools.train.labels": {"a": "b"}, "pools.experiments.nodes.max": 2, "pools.serve.nodes": 2}, {}),
        (
            "prod",
            {"pools.experiments.disk": "300Gi", "pools.serve.taints": ["a=b:NoExecute"], "pools.preprocess": None},
            {"experiments": "drifted", "serve": "drained", "preprocess": "removed"},
        ),
        ("prod", {"pools.preprocess.provisioner": "karpenter"}, {"preprocess": "replaced"}),
        ("dev", {"eks.version": "1.35"}, dict.fromkeys(("train", "notebooks", "serve", "system"), "rolled")),
        ("dev", {"name": "other"}, dict.fromkeys(("train", "notebooks", "serve", "system"), "replaced")),
        ("onprem", {"charts.gpu-operator.values.driver.version": "595.91.07"}, {"dgx": "drained", "infer": "drained"}),
    ],
)
def test_each_pool_gets_the_gravest_effect_on_it(stack, edits, expected):
    assert {each["pool"]: each["effect"] for each in changes(stack, edits)["nodes"]} == expected


@pytest.mark.sandbox
def test_a_step_back_in_kubernetes_is_called_impossible():
    assert "does not take it back to 1.33" in changes("dev", {"eks.version": "1.33"})["impossible"]
