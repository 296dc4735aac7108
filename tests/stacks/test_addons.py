"""What a stack declares follows from its add-ons' records, gpuyard's and a program's own."""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import FrozenInstanceError, replace
from functools import cache
from pathlib import Path

import pulumi
import pytest
import yaml

from gpuyard.components.cluster import Kinds, Opening
from gpuyard.components.services import CloudService, Service
from gpuyard.policies import preflight
from gpuyard.spec import Monitor, Pods
from gpuyard.stacks import AiCluster
from gpuyard.stacks.sites.existing import ExistingSite
from support import services
from support.rendering import Resources, rendered_program
from support.stacks import ROOT, cluster, stack_document, stack_file
from support.workloads import platform

OWNED = {
    "existing.installed": ["gpu-operator", "kueue", "cert-manager"],
    "monitoring.existing": {},
    "operators.kserve": True,
}
CLUSTERS = {
    "dev": lambda: cluster("dev"),
    "prod": lambda: cluster("prod"),
    "onprem": lambda: cluster("onprem"),
    "with operators of its own": lambda: cluster("onprem", OWNED),
    "every operator": platform,
    "every service on EKS": lambda: services.reviewed("eks").cluster,
    "every service on premises": lambda: services.reviewed("existing").cluster,
}


@pytest.mark.parametrize("name", CLUSTERS)
def test_the_rendered_releases_are_the_charts_of_the_clusters_addons(name):
    resolved = CLUSTERS[name]()
    resources = rendered_program(lambda: AiCluster(resolved.name, resolved))
    releases = [
        tuple(each["inputs"][key] for key in ("name", "namespace", "version")) for each in resources.of("Release")
    ]
    charts = [chart for addon in resolved.addons.values() for chart in addon.charts]
    assert sorted(releases) == sorted((chart.key, chart.namespace, chart.version) for chart in charts)

    metadata = (each["inputs"]["metadata"] for each in resources.of("Namespace"))
    levels = {each["name"]: each["labels"]["pod-security.kubernetes.io/enforce"] for each in metadata}
    for addon in resolved.addons.values():
        assert levels.get(addon.namespace) == addon.pod_security, addon.key
    monitors = {each["inputs"]["metadata"]["name"] for each in resources if each["type"].endswith("Monitor")}
    assert {
        f"gpuyard-{each.name}" for addon in resolved.addons.values() for each in addon.monitors_in(resolved)
    } <= monitors


def test_a_site_cannot_be_changed_once_it_is_built():
    def program():
        site = ExistingSite.build("lab", cluster("onprem"), pulumi.ComponentResource("test:index:Parent", "parent"))
        for part, key in ((site, "running"), (site.platform, "namespaces")):
            with pytest.raises(FrozenInstanceError):
                setattr(part, key, {})

    assert rendered_program(program).of("NodePatch")


def python_blocks(page):
    return re.findall(r"^```python\n(.*?)^```$", (ROOT / "docs" / page).read_text(), re.MULTILINE | re.DOTALL)


MIRRORED = {
    "mirror": {"images": "mirror.example/ml"},
    "pullSecrets": {"ml": {"registry": "mirror.example", "username": "robot", "password": "hunter2"}},
}


@cache
def manuals_program():
    """The names that the program in docs/addons.md defines, and what it declares on the onprem stack."""
    names, config = {}, {"gpuyard:cluster": json.dumps(stack_document("onprem", MIRRORED)["config"]["gpuyard:cluster"])}
    (program,) = python_blocks("addons.md")
    return names, rendered_program(lambda: exec(program, names), config)


def test_a_programs_own_addon_gets_all_that_its_record_describes():
    resources = manuals_program()[1]
    release = resources.release("labeller")
    assert release["inputs"]["values"]["image"] == {"repository": "mirror.example/ml/example/labeller"}
    assert release["inputs"]["values"]["imagePullSecrets"] == [{"name": "gpuyard-pull-labeller"}]
    assert resources.depends(release, resources.release("cert-manager"))
    monitor = resources.one("PodMonitor", "labeller")
    assert monitor["inputs"]["spec"]["namespaceSelector"] == {"matchNames": ["labeller"]}
    assert resources.depends(monitor, resources.release("kube-prometheus-stack"))
    admitted = resources.one("NetworkPolicy", "service-labeller")["inputs"]["spec"]["ingress"]
    assert [port["port"] for rule in admitted for port in rule.get("ports", ())] == [8080, "metrics"]
    for team in ("vision", "language"):
        policies = [each["inputs"] for each in resources.of("NetworkPolicy") if f"team-{team}" in each["name"]]
        assert '"labeller"' in json.dumps([each["spec"].get("egress") for each in policies])


@pytest.mark.parametrize("form", ["map", "model", "resolved"])
def test_the_rules_run_with_a_programs_addons_whatever_the_form_of_its_spec(form):
    labeller, raw = manuals_program()[0]["LABELLER"], stack_document("dev")["config"]["gpuyard:cluster"]
    resolved = preflight(raw, "us-west-2")
    spec = {"map": raw, "model": resolved.spec, "resolved": resolved}[form]
    for part, says in (({"namespace": "research"}, "team-name"), ({"pods": (Pods(9, 4000),)}, "system-pool")):
        with pytest.raises(pulumi.RunError, match=says):
            rendered_program(
                lambda part=part: AiCluster("dev", spec, region="us-west-2", addons=[replace(labeller, **part)])
            )


def building(build):
    return type("Mine", (CloudService,), {"build": build})


def test_a_service_without_settings_keeps_its_bucket_and_opens_a_numbered_port():
    component = building(lambda self: (self.bucket(self.spec), self.admit([], 80)))
    monitors = [Monitor("mine", [{"portNumber": 9090}], "PodMonitor")]
    addon = replace(manuals_program()[0]["LABELLER"], component=component, charts=[], monitors=monitors)
    resources = rendered_program(lambda: AiCluster("dev", cluster("dev"), addons=[addon]))
    assert resources.one("Bucket", "service-labeller")["retainOnDelete"]
    admitted = resources.one("NetworkPolicy", "service-labeller")["inputs"]["spec"]["ingress"]
    assert admitted[-1]["ports"] == [{"port": 9090, "protocol": "TCP"}]


@pytest.mark.parametrize(
    ("part", "says"),
    [
        ({"component": Service}, "needs a `build` method"),
        ({"component": building(lambda self: self.install("kueue", {}))}, "not in the `charts` of its record"),
        (
            {
                "stage": "operators",
                "component": building(lambda self: self.secret("a", "vision", {})),
            },
            "does not exist yet in the stage `operators`",
        ),
        ({"monitors": [Monitor("kueue", [{"port": "metrics"}])]}, "a monitor called kueue"),
        ({"monitors": [Monitor("mine", {"port": "metrics"})]}, "as `endpoints`"),
        ({"access": Opening(write={"scientists": []})}, "the role scientists"),
        ({"access": Opening(read=[Kinds("a.example", "labels")])}, "as `resources`"),
        ({"component": building(lambda self: None)}, "the chart labeller, which its `build` never installs"),
        ({"component": dict}, "has no `for_addon`"),
        ({"component": "labeler:Labeller"}, "cannot be imported: No module named 'labeler'"),
        ({"component": "gpuyard.components.addons.ray:Labeller"}, "cannot be imported: .* no attribute 'Labeller'"),
        ({"component": "addons/labeller.py"}, "cannot be imported: .* its path as MODULE:CLASS"),
        ({"component": "gpuyard.components.addons.ray:Ray"}, "its stage must be `operators`"),
        ({"needs": ("certmanager",)}, "waits for certmanager"),
    ],
)
def test_a_record_that_does_not_fit_its_component_is_refused(part, says):
    addon = replace(manuals_program()[0]["LABELLER"], **part)
    with pytest.raises(pulumi.RunError, match=says):
        rendered_program(lambda: AiCluster("lab", cluster("onprem"), addons=[addon]))


def test_one_record_outside_a_list_is_refused():
    labeller = manuals_program()[0]["LABELLER"]
    with pytest.raises(pulumi.RunError, match="Put the record of labeller in one"):
        rendered_program(lambda: AiCluster("lab", cluster("onprem"), addons=labeller))


def test_an_operator_is_added_by_the_two_files_that_the_architecture_shows(tmp_path):
    copy = tmp_path / "gpuyard"
    shutil.copytree(ROOT / "src/gpuyard", copy, ignore=shutil.ignore_patterns("__pycache__"))
    files = {block.partition("\n")[0].removeprefix("# "): block for block in python_blocks("architecture.md")}
    assert list(files) == ["spec/addons/operators/mpi.py", "components/addons/mpi.py"]
    for path, text in files.items():
        (copy / path).write_text(text)
    edits = {"operators.mpi": True, "charts.mpi-operator.values.replicas": 3, "mirror.images": "mirror.example/ml"}
    file = stack_file(tmp_path, "onprem", edits)

    def gpuyard(*arguments):
        command, env = (
            [Path(sys.executable).with_name("gpuyard"), *arguments],
            os.environ | {"PYTHONPATH": str(tmp_path)},
        )
        return subprocess.run(command, env=env, capture_output=True, text=True, check=True).stdout

    resources = Resources(json.loads(gpuyard("render", file))["resources"])
    release = resources.release("mpi-operator")
    assert release["inputs"]["values"]["replicas"] == 3
    assert release["inputs"]["values"]["priorityClassName"] == "gpuyard-platform-operators"
    assert resources.one("Namespace", "mpi-operator")["id"] in release["dependsOn"]
    assert release["id"] in resources.one("Namespace", "team-vision")["dependsOn"]
    assert resources.one("ChartCrds", "mpi-operator") and resources.one("ServiceMonitor", "operators-mpi")
    kueue = yaml.safe_load(
        resources.release("kueue")["inputs"]["values"]["managerConfig"]["controllerManagerConfigYaml"]
    )
    assert "kubeflow.org/mpijob" in kueue["integrations"]["frameworks"]
    assert '"mpijobs"' in json.dumps(resources.one("ClusterRole", "scientist")["inputs"])
    assert '"mpijobs"' in json.dumps([each["inputs"] for each in resources.of("ValidatingAdmissionPolicy")])
    assert "ghcr.io/example/mpi-operator:1.0.0 mirror.example/ml/example/mpi-operator:1.0.0" in gpuyard("images", file)
