"""A command that starts its own ranks runs once on each node, and is told of the others."""

import subprocess

import pytest

from gpuyard.policies.workloads import workload_findings
from gpuyard.sandbox.cluster.kubelet.launch import expand
from support.workloads import JOB, container, objects, placed, variables

TWO = JOB | {"nodes": 2}
FILES = {"run.sh": "#!/bin/bash\nset -e # it's strict\ncd /src &&\n  exec torchrun \\\n  train.py\n"}
NODE_1 = {"PET_NODE_RANK": "1", "PET_MASTER_ADDR": "first", "PET_MASTER_PORT": "29500"}


def started(keys):
    return [expand(word, NODE_1) for word in container(objects(keys))["command"]]


def findings(keys):
    return [each for each in workload_findings(placed(keys)) if each.rule.startswith("job-command")]


@pytest.mark.parametrize("form", [{}, {"launcher": "jobset"}, {"launcher": "trainer"}, {"pool": "gangs"}])
@pytest.mark.parametrize(
    "command",
    [
        ["/opt/conda/bin/torchrun", "train.py"],
        ["python3.12", "-u", "-m", "torch.distributed.run", "train.py"],
        ["env", "A=b", "torchrun", "train.py"],
        ["uv", "run", "--with", "deepspeed", "torchrun", "train.py"],
        ["bash", "-euo", "pipefail", "-c", "pip install -e .; A=1 torchrun --nnodes=$PET_NNODES train.py | tee log"],
        ["sh", "-lc", "cd /src&&accelerate launch --machine_rank $PET_NODE_RANK train.py"],
        ["bash", "/code/run.sh"],
        ["/code/run.sh"],
    ],
)
def test_torchrun_in_any_spelling_is_not_started_by_another(command, form):
    assert started(TWO | form | {"command": command, "files": FILES}) == command


@pytest.mark.parametrize(
    "command",
    [
        "python train.py --launcher deepspeed",
        "bash -c 'pip install deepspeed && python train.py # not torchrun'",
        "conda run -n deepspeed python train.py",
    ],
)
def test_a_command_that_only_mentions_a_launcher_is_one_rank(command):
    assert started(TWO | {"command": command})[0] == "torchrun"
    assert findings(TWO | {"command": command}) == []


def test_accelerate_is_told_of_the_nodes():
    assert started(TWO | {"command": "accelerate launch --use_fsdp train.py $(PET_NODE_RANK)"}) == [
        *["accelerate", "launch", "--num_machines=2", "--num_processes=16", "--machine_rank=1"],
        *["--main_process_ip=first", "--main_process_port=29500", "--deepspeed_multinode_launcher=standard"],
        *["--use_fsdp", "train.py", "$(PET_NODE_RANK)"],
    ]
    assert "--multi_gpu" in started(TWO | {"gpus": 1, "command": "accelerate launch train.py"})
    assert started(JOB | {"gpus": 8, "command": "accelerate launch train.py"}) == ["accelerate", "launch", "train.py"]


def test_deepspeed_gets_a_host_file_and_needs_no_ssh(tmp_path):
    (tmp_path / "deepspeed").write_text('#!/bin/sh\necho "$@"\n')
    (tmp_path / "deepspeed").chmod(0o755)
    hosts = tmp_path / "hosts"
    command = started(TWO | {"command": "deepspeed train.py"})
    command = [word.replace("/tmp/gpuyard-hostfile", str(hosts)) for word in command]
    said = subprocess.check_output(command, env={"PATH": f"{tmp_path}:/usr/bin:/bin"}, text=True)
    assert said == f"--hostfile={hosts} --no_ssh --node_rank=1 --master_addr=first --master_port=29500 train.py\n"
    assert hosts.read_text() == "node1 slots=8\nnode2 slots=8\n"


def test_a_path_to_mpirun_is_not_started_by_another():
    bodies = objects(TWO | {"launcher": "mpi", "command": "/opt/mpi/bin/mpiexec python train.py"})
    launcher = bodies[0]["spec"]["template"]["spec"]["replicatedJobs"][1]
    command = container(launcher)["command"]
    assert (command[:2], command[-2:]) == (["/opt/mpi/bin/mpiexec", "-x"], ["python", "train.py"])


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"command": "bash -c 'accelerate launch train.py'"}, "each node would train alone"),
        ({"command": "bash go.sh", "files": {"go.sh": "deepspeed train.py"}}, "each node would train alone"),
        ({"command": "deepspeed train.py", "nodes": {"min": 1, "max": 2}}, "a fixed number of nodes"),
        ({"command": "mpirun python train.py"}, "needs SSH"),
        ({"command": "torchrun train.py", "launcher": "mpi"}, "would start ranks of its own"),
        ({"command": "torchrun --standalone train.py"}, "--standalone of torchrun contradicts"),
        ({"command": "torchrun --nnodes 1 train.py"}, "--nnodes of torchrun contradicts"),
        ({"command": "accelerate launch --num_processes=8 train.py"}, "--num_processes of accelerate contradicts"),
    ],
)
def test_a_launcher_that_cannot_join_the_nodes_is_refused(keys, reason):
    (finding,) = findings(TWO | keys)
    assert finding.severity == "error" and reason in finding.message


def test_a_script_in_the_image_is_a_warning_until_the_job_says_how_to_start_it():
    keys = TWO | {"command": "bash /opt/run.sh"}
    (finding,) = findings(keys)
    assert finding.severity == "warning" and "8 times on each node" in finding.message
    assert findings(keys | {"launcher": "torchrun"}) == findings(keys | {"launcher": "none"}) == []
    once = container(objects(keys | {"launcher": "none"}))
    assert once["command"] == ["bash", "/opt/run.sh"]
    assert variables(once).items() >= {"PET_NNODES": "2", "PET_NPROC_PER_NODE": "8"}.items()


@pytest.mark.parametrize(
    ("command", "severities"),
    [
        (["accelerate launch train.py"], ["error"]),
        (["python train.py"], ["error"]),
        (["/opt/conda/bin/torchrun train.py"], ["error"]),
        ("cd /src && python train.py", ["error"]),
        ("python prepare.py && deepspeed train.py", ["error"]),
        ("python train.py | tee log", ["warning"]),
        (["/opt/my tools/train"], ["warning"]),
        ("sh -c 'cd /src && torchrun train.py | tee log'", []),
        ("python train.py --filter 'a && b'", []),
    ],
)
def test_a_line_for_a_shell_is_not_taken_for_a_program(command, severities):
    found = workload_findings(placed(TWO | {"command": command}))
    assert [each.severity for each in found if each.rule == "job-shell"] == severities
