"""What a script's directives become. The expected values follow sbatch's manual."""

import json

import pytest

from gpuyard.operations.errors import OperationError
from gpuyard.operations.slurm.pod.hostlist import compress, expand
from gpuyard.operations.slurm.sbatch import sbatch_job
from support.workloads import JOB, objects, placed


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (file := tmp_path / "My_Script.sh").write_bytes(text if isinstance(text, bytes) else text.encode())
        return sbatch_job(file, [], placed(JOB).team, options)

    return read


def script(*directives, body="srun python train.py"):
    return "\n".join(["#!/bin/bash", *(f"#SBATCH {each}" for each in directives), body, ""])


def variables(job):
    return json.loads(job.keys["files"][".slurm-job.json"])["variables"]


def test_short_and_long_spellings_and_files_from_windows_give_the_same_job(read):
    long = ["--job-name=Big_Run", "--nodes=2", "--ntasks=16", "--gpus=16", "--cpus-per-task=4", "--mem=64G"]
    long += ["--partition=train", "--time=1-12", "--dependency=afterok:prep:more,afterany:other"]
    short = ["-J 'Big Run' -N2 -n 16\t-G16 # eight on each", "-c4 --mem 65536", "-p train -t 2160#minutes"]
    short += ["-d afterok:prep,afterok:more,afterany:other"]
    windows = b"\xef\xbb\xbf" + script(*long).replace("\n", " \r\n").encode()
    for name, keys, findings in map(read, (script(*long), script(*short), windows)):
        assert (name, findings) == ("big-run", [])
        expected = {"pool": "train", "nodes": 2, "gpus": 8, "cpu": 32, "memory": "65536Mi", "deadlineHours": 36}
        assert keys.items() >= expected.items()
        assert [(each["job"], each["on"]) for each in keys["after"]] == [
            ("prep", "success"),
            ("more", "success"),
            ("other", "end"),
        ]
        assert "\r" not in keys["files"][".slurm-script"]
        assert objects(keys | {"image": JOB["image"]})[-1]["spec"]["backoffLimit"] == 0


@pytest.mark.parametrize(
    ("directives", "expected", "tasks"),
    [
        ("--gres=gpu", {"nodes": 1, "gpus": 1}, None),
        ("--gres gpu:h100:4 -N 2", {"nodes": 2, "gpus": 4}, None),
        ("--gres=gpu:h100", {"gpus": 1}, None),
        ("--gpus-per-node=h100_80gb:2 --tasks-per-node 2 --nodes 2", {"nodes": 2, "gpus": 2}, "4"),
        ("--gpus=12", {"nodes": 2, "gpus": 6}, None),
        ("--gpus=8 --gpus-per-node=4", {"nodes": 2, "gpus": 4}, None),
        ("--ntasks=16 --gpus-per-task=1", {"nodes": 2, "gpus": 8}, "16"),
        ("--gpus=4 --gpus-per-task=2", {"nodes": 1, "gpus": 4}, "2"),
        ("--gpus=2 --ntasks-per-gpu=3", {"gpus": 2}, "6"),
        ("-n4 --ntasks-per-node=2 --gpus-per-task=1", {"nodes": 2, "gpus": 2}, "4"),
        ("-N2 --exclusive", {"nodes": 2, "gpus": 8}, None),
        ("-G2 --cpus-per-gpu=6 --mem-per-cpu=2g", {"cpu": 12, "memory": "24576Mi"}, None),
        ("-G2 --mem-per-gpu=1.5GB", {"memory": "3072Mi"}, None),
        ("-G1 --mem=2048K", {"memory": "2Mi"}, None),
        ("-G1 --time=90:30", {"deadlineHours": 91 / 60}, None),
        ("-G1 --time=2-01:30", {"deadlineHours": 49.5}, None),
        ("-G1 --array=0-15:4,7%2", {"sweep": {"array-task": ["0", "4", "7", "8", "12"]}, "parallel": 2}, None),
        ("-G1 -G2 --part=cpus --part train", {"gpus": 2, "pool": "train"}, None),
        (
            "-G1 --container-image=nvcr.io\\#nvidia/pytorch:25.12-py3",
            {"image": "nvcr.io/nvidia/pytorch:25.12-py3"},
            None,
        ),
        ("-p cpus -n3", {"pool": "cpus", "cpu": 3}, "3"),
    ],
)
def test_resources(read, directives, expected, tasks):
    job = read(script("-p train", directives))
    assert job.findings == []
    assert job.keys.items() >= expected.items()
    assert variables(job).get("SLURM_NTASKS") == tasks


def test_all_of_a_nodes_memory_and_a_limit_above_the_quota_still_fit(read):
    keys = read(script("-p train -G8 --mem=0 --array=1-900%800")).keys
    team = placed(JOB).team.pools["train"]
    assert int(keys["memory"].removesuffix("Mi")) == int(team.memory_mib * 0.9)
    assert keys["parallel"] == team.guaranteed["nvidia.com/gpu"] // 8


def test_options_override_directives_and_the_variables_follow(read):
    text = script("-p other -N4 --ntasks-per-node=2 --gpus-per-node=8 -d afterok:123")
    job = read(text, pool="train", nodes="2", gpus=2, after=["prep"])
    assert (job.name, job.findings) == ("my-script", [])
    assert variables(job).items() >= {"SLURM_NTASKS": "4", "SLURM_GPUS_PER_NODE": "2"}.items()


def test_export_takes_only_the_variables_that_it_names(read, monkeypatch):
    monkeypatch.setenv("WANTED", "yes")
    monkeypatch.setenv("SECRET", "no")
    env = read(script("-p train -G1 '--export=ALL,WANTED,RATE=1e-3 x'")).keys["env"]
    assert (env["WANTED"], env["RATE"], "SECRET" in env) == ("yes", "1e-3 x", False)


@pytest.mark.parametrize(
    ("directive", "severity", "cause"),
    [
        ("--nodse=2", "error", "Did you mean --nodes?"),
        ("--gpu=2", "error", "ambiguous"),
        ("--nodes = 2", "error", "'2' is not an option"),
        ("--nodes", "error", "needs a value"),
        ("-J 'open", "error", "not closed"),
        ("--nodes=$N", "error", "expands no variable"),
        ("hetjob", "error", "parts with different resources"),
        ("--mem=lots", "error", "not an amount of memory"),
        ("--mem=1G --mem-per-cpu=1G", "error", "exclude each other"),
        ("--time=noon", "error", "HH:MM:SS"),
        ("-N2 -G3", "error", "cannot share 3"),
        ("-N2 -n1 -G2", "error", "would idle"),
        ("--gres=gpu:v100:1", "error", "--pool train"),
        ("-p cpus -G1", "error", "has no GPUs"),
        ("-p nowhere", "error", "no pool nowhere"),
        ("--array=9-1", "error", "not a list of indexes"),
        ("--array=0-9999999", "error", "at most 2,500"),
        ("--array=1-2 -N2 -G2", "error", "one node each"),
        ("-d afterok:4711", "error", "Jobs have names"),
        ("-d singleton", "error", "afterany:NAME"),
        ("-d afterok:a?afterok:b", "error", "any one of them"),
        ("--begin=now+1hour", "error", "cannot be honoured"),
        ("-H", "error", "cannot be honoured"),
        ("--mail-type=END", "warning", "No mail"),
        ("-o %x.out", "warning", "gpuyard logs"),
        ("-D /scratch/me", "warning", "unless its image has"),
        ("-C a100", "warning", "--pool"),
        ("--nodes=1-4", "warning", "gets 1 nodes"),
        ("--exclusive", "warning", "--gpus 8"),
    ],
)
def test_a_directive_that_cannot_be_honoured_is_named_with_its_line(read, directive, severity, cause):
    job = read(script("-p train -G1", directive))
    assert [(each.line, each.severity) for each in job.findings if cause in each.text()] == [(3, severity)]
    assert bool(job.keys) == (severity == "warning")


def test_directives_end_at_the_first_command(read):
    job = read("#!/bin/bash\n\n# note\n##SBATCH -N9\n#SBATCH -p train -G1\n #SBATCH -G4\nset -e\n#SBATCH -G2\n")
    assert job.keys["gpus"] == 1
    assert [(each.line, each.severity) for each in job.findings] == [(6, "warning"), (8, "warning")]


def test_a_script_that_would_leave_nodes_idle_is_warned(read):
    (finding,) = read(script("-p train --gres=gpu:8", "-N4", body="# srun\ntorchrun train.py")).findings
    assert (finding.line, finding.severity, "no srun" in finding.message) == (3, "warning", True)


def test_commands_that_will_not_work_are_named_before_the_job_waits_in_a_queue(read):
    body = "module load cuda\nsrun \\\n --mpi=pmix app\n# srun --bcast\nsrun --multi-prog tasks.conf"
    found = [(each.line, each.severity, each.path) for each in read(script("-p train -G1", body=body)).findings]
    assert found == [(3, "warning", "module"), (4, "warning", "srun --mpi"), (7, "error", "srun --multi-prog")]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"launcher": "torchrun"}, "srun starts"),
        ({"nodes": {"min": "1", "max": "2"}}, "fixed number"),
        ({"nodes": "two"}, "two"),
        ({"pool": "nowhere"}, "no pool nowhere"),
    ],
)
def test_options_that_do_not_go_with_a_script(read, options, cause):
    job = read(script("-p train -G1"), **options)
    assert (job.keys, [cause in each.text() for each in job.findings]) == ({}, [True])


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b" \n", "empty"), ("#!/bin/sh".encode("utf-16"), "UTF-8"), (b"#" * 500_001, "500 kB")],
    ids=range(3),
)
def test_a_file_that_is_no_script_is_refused(read, content, cause):
    with pytest.raises(OperationError, match=cause):
        read(content)


def test_host_lists():
    assert expand("a[08-10,3]-[1-2],b") == [f"a{n}-{m}" for n in ("08", "09", "10", "3") for m in (1, 2)] + ["b"]
    assert [compress(each) for each in (["j-9", "j-10", "j-11"], ["j-0", "j-2"], ["j-0"])] == [
        "j-[9-11]",
        "j-0,j-2",
        "j-0",
    ]
