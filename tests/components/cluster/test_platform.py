"""What holds for all of the platform's own namespaces, pods and releases."""

import json
import re

import pytest

from gpuyard.spec.queues import PRIORITIES
from support.fabrics import FABRICS
from support.rendering import rendered
from support.services import everything

LEVEL = "pod-security.kubernetes.io/enforce"
OPERATORS = {
    "operators": dict.fromkeys(("jobset", "trainer", "ray", "leaderWorkerSet", "kserve", "keda"), True),
    "pools.infer.scheduler": "volcano",
    "pools.infer.sharing": None,
    "teams": None,
    **FABRICS["roce"],
}
STACKS = {"services": lambda: everything("eks"), "operators": lambda: rendered("onprem", OPERATORS)}
# Where each chart's templates read a priority.
RANKED = {
    "services": {
        "argo-cd": "global",
        "argo-workflows": "controller server",
        "external-secrets": ". webhook certController",
        "istiod": "global",
        "kube-prometheus-stack": "prometheusOperator prometheus.prometheusSpec alertmanager.alertmanagerSpec grafana "
        "kube-state-metrics prometheus-node-exporter",
        "falco": "falcosidekick",
        "kyverno": "global",
        "opencost": ".",
        "velero": ".",
    },
    "operators": {"cert-manager": "global", "keda": ".", "kuberay-operator": ".", "lws": "."},
}


def levels(stack):
    namespaces = (each["inputs"]["metadata"] for each in STACKS[stack]().of("Namespace"))
    return {each["name"]: each.get("labels", {}).get(LEVEL) for each in namespaces}


@pytest.mark.parametrize("stack", STACKS)
def test_every_namespace_names_its_pod_security_level(stack):
    assert set(levels(stack).values()) == {"privileged", "baseline", "restricted"}


def test_operators_are_restricted_unless_their_pods_would_be_refused():
    expected = dict.fromkeys(("cert-manager", "jobset-system", "keda", "kserve", "kubeflow-system"), "restricted")
    expected |= {"ray-system": "restricted", "lws-system": "baseline", "volcano-system": "baseline"}
    assert expected.items() <= levels("operators").items()


@pytest.mark.parametrize("stack", STACKS)
def test_every_chart_that_takes_a_priority_gets_one(stack):
    for chart, paths in RANKED[stack].items():
        for path in paths.split():
            values = STACKS[stack]().release(chart)["inputs"]["values"]
            for key in filter(None, path.split(".")):
                values = values[key]
            assert values["priorityClassName"].startswith("gpuyard-platform-"), (chart, path)


@pytest.mark.parametrize(
    ("stack", "charts"),
    [("services", {"fluid"}), ("operators", {"jobset", "kserve", "kubeflow-trainer", "network-operator"})],
)
def test_the_other_charts_are_patched_after_their_release(stack, charts):
    resources = STACKS[stack]()
    patches = {each["inputs"]["release"]: each for each in resources.of("ChartPriority")}
    classes = {each["inputs"]["metadata"]["name"]: each for each in resources.of("PriorityClass")}
    assert patches.keys() == charts
    for chart, patch in patches.items():
        assert resources.depends(resources.release(chart), classes[patch["inputs"]["priorityClass"]])
        # Fluid's patch depends on its whole component, and not on the release.
        assert any(resources.depends(patch, each) for each in (resources.release(chart), *resources.of("Fluid")))


def test_mlflow_and_falco_have_the_platforms_priority():
    pod = everything("eks").one("Deployment", "mlflow")["inputs"]["spec"]["template"]["spec"]
    assert pod["priorityClassName"] == "gpuyard-platform-mlflow"
    assert everything("eks").release("falco")["inputs"]["values"]["podPriorityClassName"] == "gpuyard-platform-falco"


@pytest.mark.parametrize("stack", STACKS)
def test_a_platform_class_preempts_teams_and_exists_before_the_pods_that_name_it(stack):
    resources = STACKS[stack]()
    classes = {each["inputs"]["metadata"]["name"]: each for each in resources.of("PriorityClass")}
    users = [
        (each, classes[name])
        for each in resources
        for name in re.findall(r'riorityClassName": "(gpuyard-platform-[^"]+)', json.dumps(each["inputs"]))
    ]
    assert users
    for user, priority in users:
        assert resources.depends(user, priority), user["name"]
        assert priority["inputs"]["value"] > max(PRIORITIES.values())
        assert priority["inputs"].get("preemptionPolicy") != "Never"


def test_grafana_reads_only_its_own_namespace_and_kube_state_metrics_reads_no_secret():
    values = rendered("dev").release("kube-prometheus-stack")["inputs"]["values"]
    assert values["grafana"]["rbac"] == {"namespaced": True}
    assert values["grafana"]["sidecar"]["dashboards"]["searchNamespace"] == "monitoring"
    assert values["kube-state-metrics"]["collectorsExclude"] == ["secrets"]


def test_helm_waits_for_controllers_but_not_for_agents_that_dead_nodes_would_hold_up():
    releases = [each["inputs"] for each in (*everything("eks").of("Release"), *rendered("prod").of("Release"))]
    skipped = {each["name"] for each in releases if each.get("skipAwait")}
    assert skipped == {"aws-efa-k8s-device-plugin", "aws-fsx-csi-driver", "falco", "fluid", "istio-cni", "vector"}
