"""`gpuyard job`, without a cluster."""

import pytest
import yaml
from typer.testing import CliRunner

from gpuyard.cli.main import app
from support.stacks import ROOT
from support.workloads import container, variables

WHERE = ["--stack", str(ROOT / "Pulumi.onprem.yaml"), "--team", "language"]
WHAT = ["--pool", "dgx", "--image", "pytorch/pytorch:2.13.0"]


def job(*arguments, name=("run",), kubeconfig="/nonexistent"):
    variables = {"GPUYARD_CONTEXT": None, "GPUYARD_TEAM": None, "KUBECONFIG": str(kubeconfig)}
    return CliRunner().invoke(app, ["job", *name, *map(str, arguments)], env=variables)


def printed(*arguments):
    result = job(*WHERE, *arguments)
    assert result.exit_code == 0, result.output
    return list(yaml.safe_load_all(result.stdout))


def test_a_script_is_sent_with_its_job_in_a_config_map(tmp_path):
    script = tmp_path / "train.py"
    script.write_bytes(b"\xef\xbb\xbf#!/usr/bin/env python\r\nprint('\xc3\xa9')\r\n")
    files, settings, run = printed(
        *WHAT, "--nodes", "2:4", "--file", script, "--env", "A=b=c", "--", "python", script, "--gpus", ""
    )
    assert files["data"] == {"train.py": "#!/usr/bin/env python\nprint('é')\n"}
    assert container(run)["command"] == ["torchrun", "/code/train.py", "--gpus", ""]
    assert variables(container(run)).items() >= {"PET_NNODES": "2:4", "A": "b=c"}.items()
    assert container(run)["envFrom"] == [{"configMapRef": {"name": settings["metadata"]["name"]}}]
    assert run["metadata"]["labels"]["kueue.x-k8s.io/queue-name"] == "dgx"


def test_options_override_a_file_of_keys_whose_text_stays_as_typed(tmp_path):
    spec = tmp_path / "job.yaml"
    spec.write_text("pool: infer\ncpu: 1.50\ncommand: [run, 007]\nenv: {VERSION: 1.10, A: a}\nsweep: {lr: [1e-4]}\n")
    (run,) = printed(*WHAT, "--spec", spec, "--env", "A=b", "--sweep", "seed=1, 2")
    assert variables(container(run)).items() >= {"VERSION": "1.10", "A": "b"}.items()
    _, _, script, _, *command = container(run)["command"]
    assert command == ["run", "007"] and "--lr=1e-4;" in script and "--seed=2;" in script
    assert container(run)["resources"]["requests"].items() >= {"cpu": "1500m", "nvidia.com/gpu": "1"}.items()


def test_a_job_has_no_time_limit_unless_it_is_given_one():
    (free,), (limited,) = printed(*WHAT, "--", "x"), printed(*WHAT, "--deadline-hours", "2", "--", "x")
    assert [each["spec"].get("activeDeadlineSeconds") for each in (free, limited)] == [None, 7200]


def test_a_notebook_needs_only_a_pool():
    (notebook,) = printed("--notebook", "--pool", "infer")
    assert container(notebook)["resources"]["limits"]["nvidia.com/gpu.shared"] == "1"


@pytest.mark.parametrize(
    ("arguments", "code", "text"),
    [
        ([*WHERE, *WHAT, "--nodes", "5", "--", "x"], 1, "the pool dgx holds 4"),
        ([*WHERE, *WHAT, "--nodes", "many", "--", "x"], 1, "'many' is not a whole number"),
        ([*WHERE, *WHAT], 1, "There is nothing to run."),
        *(([*WHERE, *WHAT, "--cpu", text, "--", "x"], 1, "cpu") for text in ("1e308", "inf", "nan")),
        ([*WHERE, *WHAT, "--gpus", "9" * 400, "--", "x"], 1, "gpus"),
        ([*WHERE, *WHAT, "--memory", "9" * 400 + "Gi", "--", "x"], 1, "from 1Mi to 1Pi"),
        ([*WHERE, *WHAT, "--memory", "0.0000001Ki", "--", "x"], 1, "from 1Mi to 1Pi"),
        ([*WHERE, *WHAT, "--deadline-hours", "inf", "--", "x"], 1, "--deadline-hours"),
        ([*WHERE, *WHAT, "--schedule", f"*/{'9' * 30} * * * *", "--", "x"], 1, "is not a schedule"),
        ([*WHERE, *WHAT, *(f"--sweep=o{n}={'1,' * 99}1" for n in range(2200)), "--", "x"], 1, "over a billion trials"),
        ([*WHERE, *WHAT, "--env", "A=\udcff", "--", "x"], 1, "not UTF-8"),
        ([*WHERE, *WHAT, "--", "x", "\udcff"], 1, "not UTF-8"),
        ([*WHERE, *WHAT, "--", ""], 1, "the program to run, is empty"),
        ([*WHERE, *WHAT, "--team", "langauge", "--", "x"], 1, "Did you mean language?"),
        ([*WHERE, *WHAT, "--file", "missing.py", "--", "x"], 1, "missing.py cannot be read"),
        ([*WHERE, *WHAT, "--spec", ROOT / "LICENSE"], 1, "LICENSE"),
        ([*WHERE, *WHAT, "--env", "A", "--", "x"], 2, "NAME=VALUE"),
        ([*WHERE, *WHAT, "--sweep", "a=1", "--sweep", "a=2", "--", "x"], 2, "given twice"),
        ([*WHERE, *WHAT, "--submit", "--", "x"], 2, "There is no kubeconfig"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_printed(arguments, code, text):
    result = job(*arguments)
    assert (result.exit_code, result.stdout) == (code, "")
    assert text in result.stderr
