"""`gpuyard job`, without a cluster."""

import json
import subprocess

import pytest
import yaml
from typer.testing import CliRunner

from gpuyard.cli.main import app
from support.projects import write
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


def headings(result):
    return [line.split()[-1] for line in result.stderr.splitlines() if line.startswith("error")]


def test_all_that_is_missing_is_named_at_once_with_the_teams_pools():
    result = job(*WHERE, name=())
    assert (result.exit_code, headings(result)) == (2, ["NAME", "--pool", "--image", "COMMAND"])
    assert "dgx    up to 4 nodes with 8 x " in result.stderr and "infer  up to" in result.stderr
    assert headings(job(name=())) == ["--context", "NAME", "--image", "COMMAND"]


def test_all_that_is_wrong_is_named_at_once_as_options():
    wrong = ["--pool=dxg", "--gpus=two", "--time=soon", "--priority=top", "--file=missing", "--env=A", "--follow"]
    result = job(*WHERE, *wrong, "--after=a:later", "--", "x")
    assert sorted(headings(result)) == sorted([*(each.split("=")[0] for each in wrong), "--after", "--image"])
    assert result.exit_code == 2 and "Did you mean dgx?" in result.stderr


def test_the_first_word_of_the_command_is_not_taken_for_the_name():
    assert headings(job(*WHERE, *WHAT, "--", "python", "a.py", name=())) == ["NAME"]


def test_the_only_pool_that_suits_need_not_be_named():
    (run,) = printed(*WHAT[2:], "--gpus", "8", "--", "x")
    assert run["metadata"]["labels"]["kueue.x-k8s.io/queue-name"] == "dgx"
    assert headings(job(*WHERE, *WHAT[2:], "--", "x")) == ["--pool"]


def test_the_team_comes_from_the_kubeconfig_that_gpuyard_printed(tmp_path):
    context = {"name": "c.language", "context": {"cluster": "c", "user": "u", "namespace": "language"}}
    config = {"contexts": [context], "clusters": [{"name": "c", "cluster": {}}], "users": [{"name": "u", "user": {}}]}
    (tmp_path / "config").write_text(yaml.safe_dump(config))
    result = job(*WHERE[:2], *WHAT, "--json", "--", "x", kubeconfig=tmp_path / "config")
    assert [each["metadata"]["namespace"] for each in json.loads(result.stdout)["items"]] == ["language"]


@pytest.mark.parametrize(
    ("text", "seconds"),
    {
        "90": 5400,
        "1:30": 90,
        "1:02:03": 3723,
        "1-2": 93600,
        "1-2:30": 95400,
        "1-00:00:01": 86401,
        "90m": 5400,
        "2H": 7200,
        "1d": 86400,
        "1h30m": 5400,
        " 1.5h ": 5400,
        "0": None,
        "UNLIMITED": None,
    }.items(),
)
def test_time_is_read_as_slurm_reads_it_and_overrides_a_file(tmp_path, text, seconds):
    (tmp_path / "job.yaml").write_text("deadline_hours: 100")
    (run,) = printed(*WHAT, "--spec", tmp_path / "job.yaml", "--time", text, "--", "x")
    assert run["spec"].get("activeDeadlineSeconds") == seconds


@pytest.mark.parametrize("text", ["", "1.5", "1:2:3:4", "1-", "30m1h", "-5", "2 weeks", "9" * 400])
def test_a_time_that_cannot_be_read_is_refused(text):
    assert headings(job(*WHERE, *WHAT, f"--time={text}", "--", "x")) == ["--time"]


def test_after_lists_each_job_with_how_it_must_end(tmp_path):
    (tmp_path / "job.yaml").write_text("after: [a, {job: b, on: end}, 'c:failure']")
    expected = [{"job": "a", "on": "success"}, {"job": "b", "on": "end"}, {"job": "c", "on": "failure"}]
    for options in (["--after=a", "--after=b:end", "--after=c:failure"], ["--spec", tmp_path / "job.yaml"]):
        (run,) = printed(*WHAT, *options, "--", "x")
        assert json.loads(run["metadata"]["annotations"]["gpuyard.io/after"]) == expected


def test_without_submit_a_folders_job_is_printed_and_its_code_is_not(tmp_path):
    result = job(*WHERE, *WHAT, "--file", write(tmp_path / "proj", {"a.py": "1", ".env": "2"}), "--", "python", "a.py")
    assert [each["kind"] for each in yaml.safe_load_all(result.stdout)] == ["Job"]
    assert result.stdout.startswith("# The code is not among these manifests.")
    assert "Code: 1 file, " in result.stderr and "Left out proj/.env: it looks like a secret." in result.stderr


def test_a_shell_line_finds_loose_files_and_runs_under_torchrun_with_a_warning(tmp_path):
    write(tmp_path, {"a.py": "", "b.py": ""})
    files, line = [f"--file={tmp_path}/{name}.py" for name in "ab"], f"python {tmp_path}/a.py && python b.py"
    result = job(*WHERE, *WHAT, *files, "--nodes=2", "--", line)
    command = container(list(yaml.safe_load_all(result.stdout)))["command"]
    assert command[:4] == ["torchrun", "--no-python", "sh", "-c"]
    assert "\npython /code/a.py && python /code/b.py\n" in command[4] and "runs 8 times on each node" in result.stderr
    own = job(*WHERE, *WHAT, *files, "--nodes=2", "--", "python a.py && torchrun b.py")
    assert container(list(yaml.safe_load_all(own.stdout)))["command"][0] == "sh" and "8 times" not in own.stderr


def test_a_shell_line_that_would_lose_a_sweeps_options_is_refused():
    assert '"$@"' in job(*WHERE, *WHAT, "--sweep=lr=1,2", "--", "a && b").stderr
    assert printed(*WHAT, "--sweep=lr=1,2", "--", 'a && b "$@"')


@pytest.mark.parametrize(("name", "called"), [((), "tune"), (("other",), "other")])
def test_an_sbatch_script_names_the_job_takes_the_arguments_and_yields_to_options(tmp_path, monkeypatch, name, called):
    script = "#!/bin/bash\n#SBATCH -J tune -p dgx -N 2 --gpus-per-node=8 -t 60\nsrun python a.py $1\n"
    monkeypatch.chdir(write(tmp_path, {"job.sh": script, "a.py": ""}))
    result = job(*WHERE, *WHAT[2:], "--sbatch=job.sh", "--file=a.py", "--time=2h", "--", "first", name=name)
    (run,) = yaml.safe_load_all(result.stdout)
    assert (run["metadata"]["name"], run["spec"]["parallelism"]) == (called, 2)
    assert (run["spec"]["activeDeadlineSeconds"], container(run)["workingDir"]) == (7200, "/code")


def test_a_sweep_is_refused_before_its_script_is_too_long_for_linux():
    def sweep(count):
        return [*WHAT, f"--sweep=seed={','.join(map(str, range(count)))}", "--", "echo"]

    command = [word.replace("$$", "$") for word in container(printed(*sweep(3900)))["command"]]
    assert subprocess.check_output(command, env={"JOB_COMPLETION_INDEX": "3899"}) == b"--seed=3899\n"
    assert headings(job(*WHERE, *sweep(4200))) == ["--sweep"]
