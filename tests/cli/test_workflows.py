"""The workflows that `gpuyard init` writes. Their own shell steps run here; GitHub's part cannot."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from gpuyard.cli.init import init
from gpuyard.cli.stack import load_cluster
from gpuyard.operations.images import inventory
from gpuyard.sandbox import programs
from gpuyard.spec.addons.catalog import CHARTS
from support.stacks import ROOT, stack_file

OWN_BRANCH = "github.event.pull_request.head.repo.full_name == github.repository"


def jobs(name):
    return yaml.safe_load((ROOT / "operations/templates/github/workflows" / name).read_text())["jobs"]


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def run_step(job, step_id, repository, scratch):
    """As GitHub runs a `shell: bash` step. Gives its exit status and its outputs."""
    (script,) = (step["run"] for step in job["steps"] if step.get("id") == step_id)
    files = {name: str(scratch / name) for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY")}
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | files | {"RUNNER_TEMP": str(scratch), "PATH": path}
    status = subprocess.run(["bash", "-eo", "pipefail", "-c", script], cwd=repository, env=environment).returncode
    outputs = (line.split("=", 1) for line in (scratch / "GITHUB_OUTPUT").read_text().splitlines())
    return status, {name: json.loads(value) for name, value in outputs}


@pytest.mark.sandbox
def test_actionlint_accepts_a_new_project_s_workflows_and_the_repository_s(tmp_path):
    init(tmp_path)
    git(tmp_path, "init")
    for folder in (tmp_path, ROOT):
        command = [programs.program("actionlint", "actionlint"), *folder.glob(".github/workflows/*.yml")]
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert (result.returncode, result.stdout, len(command) > 3) == (0, "", True)


def test_the_scheduled_workflow_requires_every_pinned_chart_from_its_own_repository():
    workflow = yaml.safe_load((ROOT / ".github/workflows/charts.yml").read_text())
    job = workflow["jobs"]["charts"]
    # YAML reads the key `on` as true.
    assert workflow[True]["schedule"] and any("--require-charts" in step.get("run", "") for step in job["steps"])
    charts = [
        each for file in job["strategy"]["matrix"]["file"] for each in inventory(load_cluster(ROOT / file)).charts
    ]
    pinned = {(pin.name, pin.version, None) for pin in CHARTS.values()}
    assert {(each.source.rpartition("/")[2], each.version, each.target) for each in charts} == pinned


def test_a_fork_s_pull_request_gets_no_credentials_and_no_private_runner():
    trusted = {
        name: job
        for name, job in jobs("pull-request.yml").items()
        if "secrets." in str(job) or "write" in job.get("permissions", {}).values() or job["runs-on"] != "ubuntu-latest"
    }
    assert trusted.keys() == {"comment", "preview"}
    assert all(OWN_BRANCH in job["if"] and "||" not in job["if"] for job in trusted.values())
    assert "checkout" not in str(trusted["comment"])
    assert not any(
        "pull_request_target" in path.read_text() for path in ROOT.glob("operations/templates/github/*/*.yml")
    )


def test_production_stacks_come_last_and_need_approval(tmp_path):
    for name in ("dev", "lab", "prod", "prod-eu"):
        (tmp_path / f"Pulumi.{name}.yaml").touch()
    deploy = jobs("deploy.yml")
    lists = {"first": ["dev", "lab"], "production": ["prod", "prod-eu"]}
    status, outputs = run_step(deploy["stacks"], "list", tmp_path, tmp_path)
    assert (status, {name: sorted(stacks) for name, stacks in outputs.items()}) == (0, lists)
    assert "first" in deploy["production"]["needs"] and deploy["production"]["with"]["needs-approval"]


@pytest.mark.sandbox
def test_the_comment_holds_a_changed_a_new_and_a_refused_stack(tmp_path):
    (repository := tmp_path / "repository").mkdir()
    git(repository, "init")
    for files in ({"dev": {}}, {"dev": {"pools.train.nodes": 3}, "onprem": {}, "prod": {"pools.train.fabrik": "efa"}}):
        for name, edits in files.items():
            stack_file(repository, name, edits)
        git(repository, "add", ".")
        git(repository, "commit", "--message=Change")
    assert run_step(jobs("pull-request.yml")["plan"], "plan", repository, tmp_path) == (
        1,
        {"stacks": ["dev", "onprem", "prod"]},
    )
    _, dev, onprem, prod = (tmp_path / "plan.md").read_text().split("### ")
    assert "| train | GPU | 2 | 3 |" in dev
    assert onprem.startswith("Plan for lab") and "Not compared" in onprem
    assert prod.startswith("Pulumi.prod.yaml is refused") and "\n      Did you mean fabric?" in prod
