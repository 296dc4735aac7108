"""Settings that would do nothing, and alerts that would reach nobody."""

import pytest

from gpuyard.spec.addons.catalog import CHARTS
from gpuyard.stacks import AiCluster
from support.rendering import rendered_program
from support.reviewing import found
from support.stacks import cluster

BARE = {"teams": None, "storage": None}
SLACK = {"slack": "https://hooks.example/a"}


@pytest.mark.parametrize(
    ("stack", "edits"),
    [
        ("dev", BARE | {"pools": {"cpu": {"instanceType": "m7i.large", "nodes": 1}}, "monitoring": False}),
        ("prod", {"teams": None, "services": {"istio": True, "falco": True}, "operators": {"kserve": True}}),
        ("onprem", BARE),
        ("onprem", BARE | {"existing.installed": ["gpu-operator", "kueue"]}),
    ],
)
def test_an_override_is_pointed_out_exactly_where_no_release_of_its_chart_is_declared(stack, edits):
    edits = edits | {"charts": {key: {"values": {"overridden": key}} for key in CHARTS}}
    resources = rendered_program(lambda: AiCluster("it", cluster(stack, edits)))
    releases = [each["inputs"] for each in resources if each["type"] == "kubernetes:helm.sh/v3:Release"]
    installed = {each["values"].get("overridden") for each in releases}
    warned = [path for rule, path in found(stack, edits, "warning") if rule == "no-effect" and "charts." in path]
    assert sorted(warned) == sorted(f"charts.{key}" for key in CHARTS.keys() - installed)


@pytest.mark.parametrize(
    ("edits", "warned"),
    [
        ({}, True),
        ({"monitoring.receivers.vision": SLACK | {"teams": "vision"}}, True),
        ({"monitoring.receivers.ops": SLACK}, False),
        ({"monitoring": False}, False),
        ({"monitoring.existing": {}}, False),
        ({"charts.kube-prometheus-stack.values.alertmanager.config.route.receiver": "ours"}, False),
    ],
)
def test_alerts_that_would_reach_nobody_are_announced(edits, warned):
    assert (("no-receivers", "monitoring.receivers") in found("onprem", edits, "warning")) == warned
