"""Whether the platform fits on the system nodes."""

import pytest

from gpuyard.spec.sites.eks.system_pods import load, system_pods
from support import services
from support.rendering import rendered
from support.reviewing import reviewed
from support.stacks import cluster

OPERATORS = {"operators": dict.fromkeys(("jobset", "trainer", "ray", "leaderWorkerSet", "kserve", "keda"), True)}


def findings(stack, system, edits=None):
    edits = {"eks.system": system} | (edits or {})
    result = services.reviewed("eks", edits) if stack == "services" else reviewed(stack, edits)
    return [each for each in result.findings if each.rule == "system-pool"]


@pytest.mark.parametrize(("stack", "rendered_by_helm"), [("dev", (1800, 4732, 15)), ("prod", (2860, 6988, 19))])
def test_the_sum_is_that_of_the_real_charts_on_two_nodes(stack, rendered_by_helm):
    with_charts = [key for key, addon in cluster(stack).addons.items() if addon.charts]
    charts = {key: pods for key, pods in system_pods(cluster(stack)).items() if key in with_charts}
    assert load(charts, 2) == rendered_by_helm


@pytest.mark.parametrize("stack", ["prod", "services"])
def test_every_chart_and_addon_that_is_installed_is_counted(stack):
    resolved = services.reviewed("eks").cluster if stack == "services" else cluster(stack, OPERATORS)
    resources = services.everything("eks") if stack == "services" else rendered(stack, OPERATORS)
    counted = {key for key, pods in system_pods(resolved).items() if pods}
    assert {each["inputs"]["addonName"] for each in resources.of("Addon")} <= counted
    ours = {key for key, addon in resolved.addons.items() if addon.charts and not key.startswith("custom.")}
    # These two run only on the pools that they serve.
    assert ours - counted <= {"aws-efa-k8s-device-plugin", "nvidia-dra-driver"}


@pytest.mark.parametrize(
    ("stack", "system", "says"),
    [
        ("prod", {"instanceType": "c6i.large"}, "when one zone's node is lost: it needs 8,548Mi of memory"),
        ("prod", {"instanceType": "c6i.large", "nodes": 2}, "of memory"),
        ("services", {"instanceType": "t3.medium", "nodes": 2}, "pods, and they have room for 34"),
        ("dev", {"instanceType": "t3.small", "nodes": 12}, "a pod of kube-prometheus-stack is larger"),
    ],
)
def test_a_pool_that_is_too_small_is_refused(stack, system, says):
    (finding,) = findings(stack, system)
    assert (finding.severity, finding.path) == ("error", "eks.system.instanceType")
    assert says in finding.message


def test_the_addons_that_are_switched_on_decide_whether_the_pool_is_large_enough():
    small = {"instanceType": "m6i.large", "nodes": 2}
    assert not findings("dev", small)
    assert "of CPU" in findings("dev", small, OPERATORS)[0].message


def test_both_suggested_fixes_make_the_platform_fit():
    (finding,) = findings("prod", {"instanceType": "c6i.large", "nodes": 2})
    assert finding.fix == "Use a larger type, such as m6i.xlarge, or set `eks.system.nodes` to 3 or more."
    assert not findings("prod", {"instanceType": "m6i.xlarge", "nodes": 2})
    assert not findings("prod", {"instanceType": "c6i.large", "nodes": 3})


def test_a_chart_whose_requests_are_overridden_is_not_held_to_its_defaults():
    smaller = {"prometheus": {"prometheusSpec": {"resources": {"requests": {"memory": "100Mi"}}}}}
    system = {"instanceType": "c6i.large", "nodes": 2}
    assert not findings("prod", system, {"charts.kube-prometheus-stack.values": smaller})
