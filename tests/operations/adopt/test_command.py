"""The command's arguments. None of these reaches a server."""

import pytest
from typer.testing import CliRunner

from gpuyard.cli.main import app
from gpuyard.operations.adopt.stack import name_from


@pytest.mark.parametrize(
    ("context", "name"),
    [
        ("arn:aws:eks:us-west-2:123456789012:cluster/ML_Prod", "ml-prod"),
        ("admin@train.us-west-2.eksctl.io", "train"),
        ("gke_my-project_us-central1-a_research", "research"),
        ("kubernetes-admin@lab", "lab"),
        ("default/api-edu-example-org:6443/kube:admin", "edu-example-org"),
        ("x" * 29 + "-yz", "x" * 29),
        ("集群", "cluster"),
    ],
)
def test_the_name_comes_from_the_context(context, name):
    assert name_from(context) == name


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        ([], 2, "--context"),
        (["--context", " "], 2, "It is empty"),
        (["--context", "lab", "--name", "My Lab"], 2, "cannot be a name"),
        (["--context", "lab", "--name", ""], 2, "cannot be a name"),
        (["--context", "lab", "--json"], 1, "context lab"),
    ],
)
def test_bad_arguments_get_a_message_and_no_file(arguments, code, words, tmp_path, monkeypatch):
    (kubeconfig := tmp_path / "config").write_text("{contexts: [], clusters: [], users: []}")
    monkeypatch.setenv("KUBECONFIG", str(kubeconfig))
    result = CliRunner().invoke(app, ["adopt", *arguments])
    assert (result.exit_code, result.stdout) == (code, "")
    assert words in result.stderr
