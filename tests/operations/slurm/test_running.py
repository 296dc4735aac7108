"""Scripts run by what a job is sent, with a process for each pod and a loopback address for each node."""

import json
import os
import signal
import socket
import subprocess
import sys
from textwrap import dedent

import pytest

from gpuyard.operations.slurm.sbatch import sbatch_job
from support.sandbox_fixtures import eventually
from support.workloads import JOB, placed

PYTHON = os.environ.get("GPUYARD_POD_PYTHON", sys.executable)


class Job:
    """Its nodes are 127.0.0.10, 127.0.0.11 and so on. They share $SHARED."""

    def __init__(self, folder, text, arguments=(), port=None, grace=300):
        self.folder, self.pods, self.shared = folder, [], folder / "shared"
        self.shared.mkdir(parents=True)
        (folder / "code").mkdir()
        (folder / "job.sh").write_text(f"#!/bin/bash\n#SBATCH -p train\n{dedent(text)}")
        _, self.keys, findings = sbatch_job(folder / "job.sh", arguments, placed(JOB).team, {"graceSeconds": grace})
        assert self.keys, findings
        with socket.create_server(("127.0.0.10", 0)) as free:
            self.port = port or free.getsockname()[1]
        local = {"host": "127.0.0.1{index}", "domain": "", "port": self.port}
        files = self.keys["files"]
        files[".slurm-job.json"] = json.dumps(json.loads(files[".slurm-job.json"]) | local)
        for name, content in files.items():
            (folder / "code" / name).write_text(content)

    def start(self, index, *words, cwd=None):
        (home := self.folder / f"node-{index}").mkdir(exist_ok=True)
        env = {"PATH": os.defpath, "GPUYARD_SLURM_DIR": str(home), "SHARED": str(self.shared), "JOB_NAME": "run"}
        env |= {"JOB_COMPLETION_INDEX": str(index), "OWN_DEVICE": f"device-{index}", "PET_NNODES": "2"}
        command = [PYTHON, "-I", self.folder / "code/.slurm-start.py", *words]
        with (home / "out").open("a") as out, (home / "err").open("a") as err:
            options = {"stdin": subprocess.DEVNULL, "stdout": out, "stderr": err, "start_new_session": True}
            self.pods.append(
                subprocess.Popen(command, env=env | self.keys["env"], cwd=cwd or self.folder / "code", **options)
            )
        return self.pods[-1]

    def start_all(self):
        return [self.start(index) for index in range(self.keys["nodes"])]

    def run(self):
        """The first pod's status."""
        return self.start_all()[0].wait(120)

    @property
    def out(self):
        return (self.folder / "node-0/out").read_text().splitlines()

    @property
    def err(self):
        return (self.folder / "node-0/err").read_text()

    def wait_for(self, *names):
        eventually(lambda: all((self.shared / name).exists() for name in names))


@pytest.fixture
def job(tmp_path):
    made = []

    def make(*arguments, **options):
        made.append(Job(tmp_path / str(len(made)), *arguments, **options))
        return made[-1]

    yield make
    pods = [pod for each in made for pod in each.pods]
    for pod in pods:
        pod.terminate()
    for pod in pods:
        pod.wait(60)


def test_the_script_runs_once_and_srun_starts_every_task_with_its_variables(job):
    run = job(
        """
        #SBATCH -N2 --ntasks-per-node=2 --gpus-per-node=4 -c 3
        module load cuda
        export FROM_SCRIPT="$1"
        echo "once $SLURM_JOB_NODELIST $SLURM_NNODES $SLURM_NTASKS $SLURM_TASKS_PER_NODE $SLURM_GPUS_ON_NODE$PET_NNODES"
        echo $(scontrol show hostnames "$SLURM_JOB_NODELIST")
        srun bash -c 'echo $SLURM_PROCID $SLURM_LOCALID $SLURM_NODEID $SLURM_NTASKS $SLURM_CPUS_PER_TASK \\
            $CUDA_VISIBLE_DEVICES $OWN_DEVICE "$FROM_SCRIPT"' | sort
        """,
        ["a $(b)"],
    )
    assert run.run() == 0, run.err
    assert run.out == [
        "once 127.0.0.[10-11] 2 4 2(x2) 4",
        "127.0.0.10 127.0.0.11",
        "0 0 0 4 3 0,1,2,3 device-0 a $(b)",
        "1 1 0 4 3 0,1,2,3 device-0 a $(b)",
        "2 0 1 4 3 0,1,2,3 device-1 a $(b)",
        "3 1 1 4 3 0,1,2,3 device-1 a $(b)",
    ]
    assert "`module load cuda` does nothing" in run.err
    assert run.pods[1].wait(60) == 0
    assert (run.folder / "node-1/out").read_text() == ""


def test_sruns_options_choose_nodes_tasks_gpus_input_and_labels(job):
    run = job(
        """
        #SBATCH --nodes 2 --ntasks 4 --gpus-per-task 2
        set -e
        second=$(srun --nodes=1 --ntasks=1 -w 127.0.0.11 printenv OWN_DEVICE); echo "[$second]"
        srun -l printenv CUDA_VISIBLE_DEVICES | sort
        srun --gpu-bind=none -n1 printenv CUDA_VISIBLE_DEVICES
        srun --ntasks-per-node=1 -m cyclic bash <<< 'echo $SLURM_PROCID of $SLURM_NTASKS' | sort
        srun -n1 --export=ALL,A=b -o "$SHARED/task-%t" printenv A; cat "$SHARED/task-0"
        srun -n2 head -c 3000000 /dev/urandom | wc -c
        """
    )
    assert run.run() == 0, run.err
    bound = ["0: 0,1", "1: 2,3", "2: 0,1", "3: 2,3"]
    assert run.out == ["[device-1]", *bound, "0,1", "0 of 2", "1 of 2", "b", "6000000"]


def test_steps_side_by_side_get_different_gpus_and_wait_for_a_free_one(job):
    run = job(
        """
        #SBATCH -N2 -n4 --gres=gpu:2
        for n in 1 2 3 4 5; do
          srun -N1 -n1 --gpus=1 --exact bash -c 'mkdir "$SHARED/$OWN_DEVICE-$CUDA_VISIBLE_DEVICES" &&
            echo $OWN_DEVICE $CUDA_VISIBLE_DEVICES >> $SHARED/started
            until [ $(wc -l < $SHARED/started) -ge 4 ]; do sleep 0.05; done
            rmdir "$SHARED/$OWN_DEVICE-$CUDA_VISIBLE_DEVICES"' &
        done; wait
        """
    )
    assert (run.run(), run.err) == (0, "")
    started = (run.shared / "started").read_text().splitlines()
    assert (sorted(started[:4]), len(started)) == (["device-0 0", "device-0 1", "device-1 0", "device-1 1"], 5)


def test_srun_gives_the_highest_status_and_the_job_the_scripts(job):
    run = job(
        """
        #SBATCH -N2 -n4
        srun bash -c 'exit $((SLURM_PROCID == 2 ? 7 : SLURM_PROCID))'; echo $?
        srun -K bash -c '[ $SLURM_PROCID = 3 ] && exit 1; sleep 600'; echo $?
        srun no-such-program; echo $?
        srun -N3 true; echo $?
        sbatch next.sh; echo $?
        exit 9
        """
    )
    assert (run.run(), run.out) == (9, ["7", "143", "2", "1", "1"])
    assert "127.0.0.11: task 2: Exited with exit code 7" in run.err
    assert "127.0.0.11: no-such-program: No such file or directory" in run.err
    assert "The step needs 3 nodes, and can use 2." in run.err
    assert run.pods[1].poll() is None, "Kubernetes ends it, and the job's one failed pod is the script's"


SAVES = """
    #SBATCH -N2
    echo started
    srun bash -c 'python3 -c "$0"; true' '
    import os, pathlib, signal, time
    shared, rank = pathlib.Path(os.environ["SHARED"]), os.environ["SLURM_PROCID"]
    def note(number, _):
        with (shared / f"signals-{rank}").open("a") as file: print(signal.Signals(number).name, file=file)
    signal.signal(signal.SIGTERM, note)
    (shared / f"ready-{rank}").touch()
    while not (shared / "saved").exists(): time.sleep(0.05)
    print("saved", rank)'
"""


def saving(job, **options):
    run = job(SAVES.replace("python3", sys.executable), **options)
    run.start_all()
    run.wait_for("ready-0", "ready-1")
    return run


def test_at_preemption_each_task_gets_one_sigterm_and_time_to_save(job):
    run = saving(job)
    for pod in run.pods:
        pod.terminate()
    run.wait_for("signals-0", "signals-1")
    assert [pod.poll() for pod in run.pods] == [None, None]
    (run.shared / "saved").touch()
    assert [pod.wait(60) for pod in run.pods] == [143, 143]
    assert sorted(run.out) == ["saved 0", "saved 1", "started"]
    assert [(run.shared / f"signals-{rank}").read_text() for rank in (0, 1)] == ["SIGTERM\n"] * 2


@pytest.mark.parametrize("evicted", [0, 1])
def test_the_script_starts_again_when_an_evicted_pod_is_replaced(job, evicted):
    run = saving(job)
    run.pods[evicted].terminate()
    run.wait_for("signals-0", "signals-1")
    (run.shared / "saved").touch()
    assert run.pods[evicted].wait(60) == 143
    assert [run.start(evicted).wait(60), run.pods[1 - evicted].wait(60)] == [0, 0]
    assert run.out.count("started") == 2


def test_the_signal_of_the_directive_comes_before_sigterm(job):
    run = job(
        """
        #SBATCH --signal=B:USR1@90
        trap 'echo warned; exit 0' USR1
        touch $SHARED/ready; while :; do sleep 0.05; done
        """
    )
    (pod,) = run.start_all()
    run.wait_for("ready")
    pod.send_signal(signal.SIGTERM)
    assert (pod.wait(60), run.out) == (143, ["warned"]), "an interrupted script has not succeeded"


def test_a_job_does_not_use_the_node_of_another_job_of_the_same_name(job):
    old = job("#SBATCH -N2\ntrue")
    new = job("#SBATCH -N2\nsrun printenv SHARED", port=old.port)
    stranger, head = old.start(1), new.start(0)
    eventually(lambda: "Waiting for 127.0.0.11" in new.err)
    stranger.terminate()
    stranger.wait(60)
    new.start(1)
    assert (head.wait(60), new.out) == (0, [str(new.shared)] * 2)


def test_an_arrays_task_has_its_index_and_a_shell_that_resets_path_keeps_srun(job):
    run = job(
        """
        #SBATCH --array=3-9:3
        PATH=/usr/bin:/bin bash -c 'srun printenv SLURM_ARRAY_TASK_{ID,MIN,MAX,STEP,COUNT}'
        echo $((SLURM_JOB_ID - SLURM_ARRAY_JOB_ID))
        """
    )
    assert (run.start(1, "--array-task=6").wait(60), run.keys["sweep"]) == (0, {"array-task": ["3", "6", "9"]})
    assert (run.folder / "node-1/out").read_text().split() == ["6", "3", "9", "3", "3", "1"]


def test_files_that_came_without_a_folder_are_in_a_working_directory_that_can_be_written(job, tmp_path):
    run = job("echo more >> data.txt && srun cat data.txt")
    (run.folder / "code/data.txt").write_text("sent\n")
    (run.folder / "code/data.txt").chmod(0o555)
    assert (run.start(0, cwd=tmp_path).wait(60), run.out) == (0, ["sent", "more"])
    assert (run.folder / "code/data.txt").read_text() == "sent\n"
