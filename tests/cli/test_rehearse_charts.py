"""`gpuyard rehearse --charts`, whole. Every chart comes from a mirror on this machine."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from gpuyard.operations.rehearsal.report import with_charts
from gpuyard.sandbox import programs
from gpuyard.sandbox.charts.check import Failure, Result
from gpuyard.sandbox.upstream import builds
from gpuyard.spec.addons.catalog import CHARTS
from gpuyard.validation.report import Report
from support.small_charts import pod_spec, repository, without_helm_settings, workload, write_chart


def rehearse(folder, cluster, *options, **environment):
    """The finished process, and the report's verdict and its checks by name."""
    small = {
        "name": "lab",
        "protect": False,
        "existing": {"context": "lab", "distribution": "kubeadm"},
        "pools": {"gpu": {"hardware": {"gpu": "L40S", "gpus": 1, "cpu": 16, "memory": "64Gi"}, "nodes": ["gpu-1"]}},
        "monitoring": False,
        "validation": False,
    }
    (folder / "project").mkdir(exist_ok=True)
    (folder / "project/Pulumi.lab.yaml").write_text(yaml.safe_dump({"config": {"gpuyard:cluster": small | cluster}}))
    command = [Path(sys.executable).with_name("gpuyard"), "rehearse", "project/Pulumi.lab.yaml", "--report=report.json"]
    variables = os.environ | without_helm_settings(folder) | environment
    process = subprocess.run([*command, *options], cwd=folder, env=variables, capture_output=True, text=True)
    assert (folder / "report.json").exists(), process.stderr
    report = json.loads((folder / "report.json").read_text())
    return process, report["verdict"], {each["check"]: each for each in report["checks"]}


def custom(**values):
    return {"repository": "http://127.0.0.1:1", "version": "1.0.0", "podSecurity": "restricted", "values": values}


@pytest.mark.sandbox
def test_a_passed_a_failed_and_an_absent_chart_are_each_shown_and_reported(tmp_path):
    # The downloads go to a cache of the test's own.
    (cache := tmp_path / "cache/programs").mkdir(parents=True)
    for prefix in map(programs.environment, ("tools", "torch", "helm")):
        (cache / prefix.name).symlink_to(prefix)
    # It renders only with gpuyard's own values, which have `driver`.
    operator = workload(
        "Deployment", "operator", replicas="{{ .Values.replicas }}", paused="{{ .Values.driver.enabled }}"
    )
    with repository() as mirror:
        version = CHARTS["gpu-operator"].version
        mirror.add(write_chart(tmp_path / "gpu-operator", operator, version=version, values={"replicas": 1}))
        mirror.add(write_chart(tmp_path / "sound", workload("Job", "job")))
        mirror.add(write_chart(tmp_path / "own", workload("Job", "job", pod_spec(hostPID="{{ .Values.host }}"))))
        cluster = {
            "mirror": mirror.address,
            "charts": {"gpu-operator": {"values": {"replicas": -1, "harmless": True}}},
            "services": {"custom": {"sound": custom(), "own": custom(host=True)}},
        }
        process, verdict, checks = rehearse(tmp_path, cluster, "--charts", GPUYARD_CACHE=str(cache.parent))
    statuses = {"gpu-operator": "failed", "kueue": "skipped", "own": "failed", "sound": "passed"}
    assert {name: checks[f"chart-{name}"]["status"] for name in statuses} == statuses
    assert (process.returncode, verdict) == (1, "failed")
    line = (tmp_path / "project/Pulumi.lab.yaml").read_text().splitlines().index("          replicas: -1") + 1
    for words in (
        'Deployment operator: Deployment.apps "operator" is invalid: spec.replicas',
        f"Caused by charts.gpu-operator.values.replicas (project/Pulumi.lab.yaml:{line})",
        "Caused by services.custom.own.values.host (",
        "\nnot checked  kueue",
        "Charts: 1 passed, 2 failed, 1 not checked.",
    ):
        assert words in process.stdout
    assert "harmless" not in process.stdout


@pytest.mark.upstream
def test_the_upstream_tier_checks_the_stack_s_own_mirror_and_a_required_chart_must_be_there(tmp_path):
    write_chart(tmp_path / "project/mirror/sound", workload("Job", "job"))
    (tmp_path / "project/mirror/kueue").symlink_to(builds.kueue() / "chart")
    cluster = {"mirror": "mirror", "services": {"custom": {"sound": custom()}}}
    process, verdict, checks = rehearse(tmp_path, cluster, "--require-charts", "--upstream")
    statuses = {"gpu-operator": "skipped", "kueue": "passed", "sound": "passed"}
    assert {name: checks[f"chart-{name}"]["status"] for name in statuses} == statuses
    assert checks["chart-sound"]["reason"] == "1 object, 1 pod template"
    assert (process.returncode, verdict) == (1, "incomplete")
    assert "could not check gpu-operator." in process.stderr


@pytest.mark.parametrize(
    ("before", "result", "after"),
    [
        ("rehearsed", Result("app"), "rehearsed"),
        ("rehearsed", Result("app", not_checked=["No network."]), "incomplete"),
        ("rehearsed", Result("app", failures=[Failure("", "Broken.")], not_checked=["A part."]), "failed"),
        ("failed", Result("app", not_checked=["No network."]), "failed"),
    ],
)
def test_the_report_is_rehearsed_only_if_every_chart_passed(before, result, after):
    validation = Report(verdict=before, simulated=True, faulty_nodes=[], rounds=0, checks=[])
    assert with_charts(validation, [result], lambda *_: "").verdict == after
