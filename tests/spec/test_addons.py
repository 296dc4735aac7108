"""Add-ons' records, and which of them a cluster gets."""

import pkgutil
import re
import subprocess
import sys
from dataclasses import MISSING, fields, replace

import pytest
import yaml

from gpuyard.policies.waivers import ESTIMATES
from gpuyard.spec import Addon, Chart, JobKind
from gpuyard.spec.addons.catalog import ADDONS, CHARTS, keys_in
from gpuyard.spec.addons.conflicts import conflicts, record_problems
from gpuyard.spec.addons.core.kueue import FRAMEWORKS
from gpuyard.spec.addons.record import Switch, always
from support.reviewing import found
from support.stacks import ROOT, cluster, stack_file

OWN = replace(ADDONS["ray"], key="mine", when=always, namespace="mine", charts=(), monitors=(), job_kinds=())
REQUIRED = {
    Addon: "key component stage when needs namespace pod_security charts pods monitors job_kinds access",
    Chart: "key repository version images pull_secrets upgrade_crds",
}


@pytest.mark.parametrize(("kind", "part"), [(kind, part) for kind in REQUIRED for part in REQUIRED[kind].split()])
def test_leaving_out_a_required_part_is_an_error_that_names_it(kind, part):
    whole = ADDONS["ray"] if kind is Addon else CHARTS["kuberay-operator"]
    required = {each.name: getattr(whole, each.name) for each in fields(kind) if each.default is MISSING}
    kind(**required)
    with pytest.raises(TypeError, match=f"'{part}'"):
        kind(**{name: value for name, value in required.items() if name != part})


@pytest.mark.parametrize(
    ("part", "says"),
    [
        ({"stage": "operator"}, "stage 'operator'"),
        ({"namespace": "My NS"}, "DNS label"),
        ({"pod_security": "x"}, "level"),
        ({"charts": CHARTS["keda"]}, "one Chart as `charts`"),
    ],
)
def test_a_mistyped_part_is_refused(part, says):
    with pytest.raises(ValueError, match=says):
        replace(OWN, **part)


@pytest.mark.parametrize("key", ADDONS)
def test_a_record_names_a_component_and_addons_that_exist(key):
    assert callable(pkgutil.resolve_name(ADDONS[key].component).for_addon)
    assert ADDONS[key].key == key
    section = next((each for each in ("operators", "services") if key in keys_in(f"addons.{each}")), None)
    assert section == (ADDONS[key].stage if isinstance(ADDONS[key].when, Switch) else None)
    assert list(record_problems(ADDONS[key], ADDONS)) == []


def test_no_record_or_chart_hides_another_of_the_same_key():
    files = [path for path in (ROOT / "spec").rglob("*.py") if "\nADDON = " in path.read_text()]
    assert sorted(path.stem for path in files) == sorted(addon.field for addon in ADDONS.values())
    assert len(CHARTS) == sum(len(addon.charts) for addon in ADDONS.values())


def test_the_integrations_are_those_that_kueues_chart_lists(upstream_files):
    text = (upstream_files / "kueue/values.yaml").read_text().partition("frameworks:\n")[2].partition("external")[0]
    listed = {yaml.safe_load(line.partition("- ")[2]) for line in text.splitlines() if "- " in line}
    # Spark's needs a feature gate.
    others = {"batch/job", "pod", "deployment", "statefulset", "sparkoperator.k8s.io/sparkapplication"}
    assert set(FRAMEWORKS.split()) == listed - others


def test_the_three_stacks_get_the_addons_that_their_pools_and_stores_need():
    everywhere = {"gpu-operator", "gpuyard-agent", "kueue", "kube-prometheus-stack"}
    on_eks = everywhere | {"aws-ebs-csi-driver", "gpu-isolation", "cluster-autoscaler", "aws-efs-csi-driver"}
    assert cluster("onprem").addons.keys() == everywhere | {"network-operator"}
    assert cluster("dev").addons.keys() >= on_eks and "karpenter" not in cluster("dev").addons
    assert cluster("prod").addons.keys() >= everywhere | {"karpenter", "aws-efa-k8s-device-plugin"}


def test_what_the_cluster_has_already_is_used_and_not_installed():
    lab = cluster("onprem", {"existing.installed": ["kueue"], "monitoring.existing": {}})
    assert lab.addons_in_use.keys() - lab.addons.keys() == {"kueue", "kube-prometheus-stack"}


def test_an_addon_comes_after_what_it_needs_and_brings_nothing_that_it_only_waits_for():
    own = replace(OWN, stage="services", needs=("kserve",), after=("istio", "falco"))
    keys = list(replace(cluster("onprem", {"services.falco": True}), own_addons=(own,)).addons)
    assert keys.index("cert-manager") < keys.index("kserve") < keys.index("mine") > keys.index("falco")
    assert "istio" not in keys


@pytest.mark.parametrize(("edits", "refused"), [({}, False), ({"services.falco": True}, True)])
def test_a_services_namespace_is_kept_from_teams_only_while_it_is_on(edits, refused):
    edits = edits | {"teams.falco": {"groups": {"birds": "scientist"}}}
    assert (("team-name", "teams.falco") in found("onprem", edits)) == refused


def test_check_imports_only_the_operators_and_services_that_the_file_switches_on(tmp_path):
    edits = {"services.falco": True, "operators.trainer": True, "charts.falco.values.tty": True}
    program = f"""if True:
        import sys, pathlib
        from gpuyard.policies.review import review_file
        assert review_file(pathlib.Path({str(stack_file(tmp_path, "prod", edits))!r})).cluster
        print(*sys.modules)"""
    modules = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert set(re.findall(r"spec\.addons\.(?:operators|services)\.(\w+)", modules)) == {"falco", "trainer", "jobset"}


def test_a_custom_chart_may_have_the_name_of_an_addon():
    chart = {"repository": "https://charts.example", "version": "1.0.0"}
    lab = cluster("onprem", {"services.custom.ray": chart, "operators.ray": True})
    assert {lab.addons["ray"].namespace, lab.addons["custom.ray"].namespace} == {"ray-system", "ray"}


@pytest.mark.parametrize(
    ("part", "says"),
    [
        ({"key": "kueue"}, "the key of another add-on"),
        ({"when": ADDONS["ray"].when}, "Use `when=always`"),
        ({"key": "My Key"}, "Use lower-case letters"),
        ({"when": True}, "has `when=True`"),
        ({"needs": "cert-manager"}, "as `needs`, which takes a tuple or list of str"),
        ({"pods": ADDONS["ray"].pods[0]}, "as `pods`, which takes a tuple or list of Pods"),
        ({"namespace": "kube-public"}, "which is the platform's"),
        ({"stage": "site"}, "the stage `site`"),
        ({"namespace": "ray-system"}, "the namespace ray-system, which is ray's"),
        ({"namespace": "network-operator"}, "which is network-operator's"),
        ({"charts": ADDONS["keda"].charts}, "a chart with the key keda"),
        ({"needs": ("cert-manger",)}, "cert-manager"),
        ({"needs": ("mine",)}, "nor listed before it"),
        ({"needs": ("mlflow",), "stage": "services"}, "which has settings"),
        ({"after": ("mlflow",)}, "whose stage `services` comes after its own"),
        ({"job_kinds": (JobKind("kubeflow.org", "mpijobs", "kubeflow.org/mpijobs"),)}, "which Kueue lacks"),
    ],
)
def test_a_programs_record_that_cannot_work_is_refused_with_the_cause(part, says):
    assert list(conflicts([OWN])) == []
    (problem,) = conflicts([replace(OWN, **part)])
    assert says in problem


@pytest.mark.parametrize("rule", sorted(ESTIMATES))
def test_a_waiver_may_name_a_rule_that_the_file_gives_no_cause_to_load(rule):
    assert found("onprem", {f"waivers.{rule}": "Teams declare their workloads in their own stacks."}) == found("onprem")
