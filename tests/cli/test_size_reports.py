"""Public reports about models and servers. The configs are other projects', so they are read from outside."""

import json

import pytest
from typer.testing import CliRunner

from gpuyard.cli.main import app
from gpuyard.policies.review import review_file


@pytest.fixture
def report(upstream_files):
    """Finds the one report whose file name has a given ending."""
    folder = upstream_files.parent / "cases" / "reports"
    if not folder.is_dir():
        pytest.skip("There is no folder cases/reports beside GPUYARD_UPSTREAM")

    def find(ending):
        (path,) = folder.glob(f"*{ending}")
        return path

    return find


@pytest.mark.parametrize(
    ("model", "what", "least", "most"),
    [
        ("gpt-oss-120b", "weights", 63, 72),
        ("kimi-k2.5", "weights", 510, 640),
        ("minimax-m2.5-nvfp4", "weights", 114, 145),
        ("llama-4-maverick", "parameters", 395, 405),
        ("nemotron-3-nano", "parameters", 30, 33),
        ("gemma-3-12b", "parameters", 11.5, 12.5),
    ],
)
def test_a_published_model_has_its_published_size(report, model, what, least, most):
    answer = json.loads(CliRunner().invoke(app, ["size", str(report(f"{model}.config.json")), "--json"]).stdout)
    assert least <= (answer | answer["bytes"])[what] / 1e9 <= most


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("vllm-v100", [("error", "stock-image")]),
        ("vllm-efa", [("warning", "stock-image")]),
        ("kv-heads", [("error", "model-split")]),
        ("model-disk", [("warning", "model-disk")]),
        ("hybrid-cache", []),
        ("maverick-h100", []),
    ],
)
def test_a_reported_server_gets_the_right_findings(report, name, expected):
    findings = review_file(report(f"{name}.yaml")).findings
    assert [(each.severity, each.rule) for each in findings if ".workloads." in each.path] == expected
