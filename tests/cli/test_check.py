import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from gpuyard.cli.main import app
from support.reviewing import REFUSED, REPORTED, line_of, retyped
from support.stacks import ROOT, stack_file


def check(*arguments):
    return CliRunner().invoke(app, ["check", *map(str, arguments)], catch_exceptions=False)


@pytest.mark.parametrize("case", REFUSED + REPORTED, ids=lambda case: case["why"])
def test_each_known_mistake_is_refused_with_path_line_cause_and_fix(tmp_path, case):
    result = check(stack_file(tmp_path, case["stack"], case["set"]), "--json")
    assert result.exit_code == 1
    findings = json.loads(result.stdout)["findings"]
    assert all(each.keys() == {"rule", "severity", "path", "line", "message", "fix"} for each in findings)
    assert all(all(each.values()) for each in findings)
    assert [
        each
        for each in findings
        if each["severity"] == "error"
        and each["path"].startswith(tuple(case["path"]))
        and all(word in each["message"] + each["fix"] for word in case["says"])
    ]


def test_a_finding_reads_like_a_compiler_message(tmp_path):
    path = retyped(tmp_path, "dev", ("1g.10gb", "1g.5gb"))
    assert (
        f"{path}:{line_of(path, '1g.5gb')}  error  mig-profile  pools.serve.sharing.mig\n"
        "  p5.4xlarge has the H100 80GB, which has no 1g.5gb profile (that is the A100 40GB's).\n"
    ) in check(path).stdout


def test_warnings_alone_exit_zero_and_waived_ones_are_counted(tmp_path):
    edits = {"tags.a": "b", "budget": 1, "waivers.budget-unpriced": "The machines are ours."}
    result = check(stack_file(tmp_path, "onprem", edits))
    assert result.exit_code == 0
    assert "warning  no-effect  tags" in result.stdout and result.stdout.endswith(", 2 waived.\n")


def test_a_missing_file_is_a_finding_and_a_missing_argument_is_wrong_usage(tmp_path):
    result = check(tmp_path / "none.yaml", "--json")
    assert (result.exit_code, json.loads(result.stdout)["findings"][0]["rule"]) == (1, "file")
    assert check().exit_code == 2


def test_only_online_reads_the_kubeconfig(tmp_path, monkeypatch):
    (tmp_path / "kubeconfig").write_text("contexts: [{name: labs, context: {}}]\nclusters: []\nusers: []\n")
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "kubeconfig"))
    path = ROOT / "Pulumi.onprem.yaml"
    assert check(path).exit_code == 0
    result = check(path, "--online")
    assert result.exit_code == 1
    assert f":{line_of(path, 'context:')}  error  kube-context" in result.stdout


def test_check_imports_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-c", "from gpuyard.cli.entry import main; main()"]
    run = subprocess.run([*command, "check", ROOT / "Pulumi.prod.yaml"], capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in run.stderr.splitlines()}
    assert "pydantic" in imported
    assert not imported & {"pulumi", "grpc", "boto3", "botocore", "kubernetes", "jinja2"}
