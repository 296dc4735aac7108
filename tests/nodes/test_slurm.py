"""Batch scripts and jobs that wait for others, submitted by a scientist to the real Kueue and kubelets."""

import json
import shutil
from textwrap import dedent

import pytest

from gpuyard.agent.duties import dependencies
from gpuyard.agent.job_kinds import JOB
from gpuyard.agent.view import ClusterView
from gpuyard.kube.client import KubeClient
from gpuyard.kube.conditions import is_true
from gpuyard.spec.accelerators.nvidia.images import NVIDIA_TORCH_IMAGE
from support.nodes.images import BUSYBOX
from support.nodes.lab import KUEUE, TEAM
from support.sandbox_fixtures import ROOT, eventually, kubectl
from support.training import assert_resumed, evictions

pytestmark = pytest.mark.nodes

TRAINING = ROOT / "examples/training"
IMAGE = f"--image={NVIDIA_TORCH_IMAGE}"
AGENT = "system:serviceaccount:gpuyard-agent:gpuyard-agent"


@pytest.fixture
def sbatch(lab, tmp_path):
    def submit(text, *options):
        (script := tmp_path / "job.sh").write_text(f"#!/bin/bash{dedent(text)}")
        result = lab.gpuyard("job", "--sbatch", script, IMAGE, "--submit", *options)
        assert "Submitted" in result.stdout + result.stderr, result.stderr
        return result

    return submit


def job(lab, name, kind="job"):
    return json.loads(kubectl(lab.layout, "get", kind, name, f"--namespace={TEAM}", "--output=json").stdout)


def note(lab, name, key):
    return job(lab, name)["metadata"]["annotations"].get(f"gpuyard.io/{key}")


def wait_until(lab, name, condition, kind="job"):
    eventually(lambda: is_true(job(lab, name, kind), condition), timeout=300)


def log(lab, name):
    return kubectl(
        lab.layout, "logs", f"--namespace={TEAM}", f"--selector=gpuyard.io/workload={name}", "--tail=-1"
    ).stdout


def until_told(lab, name, status=0, *options):
    """Submits a job that ends once the returned file exists."""
    line = f"trap exit TERM; until [ -e /volumes/shared/go-{name} ]; do sleep 0.1; done; exit {status}"
    (told := lab.store / f"go-{name}").unlink(missing_ok=True)
    lab.submit(name, f"--image={BUSYBOX}", *options, "--", "sh", "-c", line)
    return told


def after(lab, name, *options):
    lab.submit(name, f"--image={BUSYBOX}", *options, "--", "true")


def is_gated(lab, name):
    workloads = lab.items(f"{KUEUE}/namespaces/{TEAM}/workloads")
    own = [each for each in workloads if each["metadata"]["ownerReferences"][0]["name"] == name]
    return any(
        each["reason"] == "AdmissionGated" for one in own for each in one.get("status", {}).get("conditions", [])
    )


def test_the_examples_script_trains_on_two_nodes(lab):
    files = ["--sbatch", "train.sbatch", "--file", "train.py"]
    followed = lab.gpuyard("job", *files, IMAGE, "--submit", "--follow", "--", "--steps=150", cwd=TRAINING)
    assert followed.returncode == 0, followed.stdout + followed.stderr
    result = lab.result("spirals")
    assert result["ranks"] == 2
    assert result["loss"] < 0.5, "chance is 1.1"
    assert followed.stdout.count("Job spirals meets at ") == 1


def test_an_array_waits_for_a_job_without_quota_and_its_failing_task_decides_what_follows(lab, sbatch):
    told = until_told(lab, "prepare")
    sbatch(
        """
        #SBATCH -J Shards -G1 --array=1-5:2%2 --dependency=afterok:prepare
        #SBATCH -o /volumes/shared/shards/%x-%a.out
        srun bash -c 'echo "$SLURM_ARRAY_TASK_ID of $SLURM_ARRAY_TASK_COUNT"; [ $SLURM_ARRAY_TASK_ID != 3 ]'
        """
    )
    after(lab, "publish", "--after=shards")
    after(lab, "tidy", "--after=shards:failure", "--after=prepare")
    eventually(lambda: all(is_gated(lab, name) for name in ("shards", "publish", "tidy")))
    assert note(lab, "tidy", "waiting") == "It waits for shards to fail and for prepare to succeed."
    # One of the two GPUs is free, and the held jobs neither take it nor stand in the way.
    after(lab, "passer")
    wait_until(lab, "passer", "Complete")
    assert [lab.pods(name) for name in ("shards", "publish", "tidy")] == [[], [], []]

    told.touch()
    wait_until(lab, "tidy", "Complete")
    written = {file.name: file.read_text().splitlines()[0] for file in (lab.store / "shards").iterdir()}
    assert written == {f"shards-{index}.out": f"{index} of 3" for index in (1, 3, 5)}
    assert job(lab, "shards")["status"]["failedIndexes"] == "1"
    stopped = eventually(lambda: note(lab, "publish", "stopped"))
    assert stopped == "It will never start. It waits for shards to succeed, but shards failed."
    assert (note(lab, "publish", "waiting"), lab.pods("publish")) == (None, [])

    for other, cause in {"shards": "but shards failed", "prepar": "Did you mean prepare?"}.items():
        refused = lab.gpuyard("job", "late", "--submit", f"--image={BUSYBOX}", f"--after={other}", "--", "true")
        assert (refused.returncode, cause in refused.stderr) == (1, True), refused.stderr


@pytest.mark.long
def test_a_task_that_fails_on_the_second_node_gives_the_job_its_status(lab, sbatch):
    followed = sbatch(
        """
        #SBATCH --job-name fails --nodes 2 --gres gpu:1
        set -e
        export MASTER_ADDR=$(hostname)
        srun -l python -c 'import os, socket; print(socket.gethostbyname(os.environ["MASTER_ADDR"]))'
        python -c 'import socket, sys; print(*map(socket.gethostbyname, sys.argv[1:]))' $(scontrol show hostnames)
        srun bash -c 'exit $((SLURM_NODEID * 42))'
        echo not reached
        """,
        "--follow",
    )
    assert followed.returncode == 42, followed.stdout + followed.stderr
    wait_until(lab, "fails", "Failed")
    (head,) = lab.pods("fails")
    address, lines = head["status"]["podIP"], log(lab, "fails").splitlines()
    assert sorted(lines[:2]) == [f"0: {address}", f"1: {address}"]
    assert lines[2].split()[0] == address != lines[2].split()[1]
    assert lines[3:] == ["srun: error: fails-1: task 1: Exited with exit code 42"]


ONE_TASK_FOR_EACH_GPU = """
    #SBATCH -J ranks -N2 --ntasks-per-node=1 --gpus-per-task=1
    export MASTER_ADDR=$(scontrol show hostnames $SLURM_JOB_NODELIST | head -n 1)
    export MASTER_PORT=$((15000 + SLURM_JOB_ID % 9999))
    srun bash -c 'RANK=$SLURM_PROCID LOCAL_RANK=$SLURM_LOCALID WORLD_SIZE=$SLURM_NTASKS \\
        python src/train.py --pause=0.1'
"""


@pytest.mark.long
@pytest.mark.parametrize("how", ["preempted", "evicted"])
def test_tasks_save_at_sigterm_and_the_script_resumes(lab, undisturbed, sbatch, tmp_path, how):
    (tmp_path / "project/src").mkdir(parents=True)
    shutil.copy(TRAINING / "train.py", tmp_path / "project/src")
    sbatch(ONE_TASK_FOR_EACH_GPU, "--file", tmp_path / "project", how)
    eventually(lambda: lab.checkpoint(how).exists() or is_true(job(lab, how), "Failed"), timeout=300)
    assert lab.checkpoint(how).exists()
    if how == "preempted":
        after(lab, "urgent", "--priority=training-high")
    else:
        (name,) = (pod["metadata"]["name"] for pod in lab.pods(how) if pod["spec"]["hostname"] == "evicted-1")
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}
        lab.api.request("POST", f"/api/v1/namespaces/{TEAM}/pods/{name}/eviction", eviction)
    assert_resumed(lab.result(how), undisturbed)
    assert evictions(lab.api, how) == ["Preempted"] * (how == "preempted")


@pytest.mark.long
def test_a_later_job_of_the_same_name_does_not_stand_in_for_a_cancelled_one(lab):
    def scale(replicas):
        kubectl(lab.layout, "scale", "deployment/gpuyard-agent", "--namespace=gpuyard-agent", f"--replicas={replicas}")

    until_told(lab, "first")
    after(lab, "second", "--after=first")
    after(lab, "third", "--after=second")
    lab.submit("anyway", IMAGE, "--after=first:end", "--launcher=jobset", "--", "true")
    scale(0)
    try:
        eventually(lambda: not lab.items("/api/v1/namespaces/gpuyard-agent/pods"))
        kubectl(lab.layout, "delete", "job/first", f"--namespace={TEAM}", "--cascade=foreground")
        after(lab, "first")
        wait_until(lab, "first", "Complete")
        assert lab.pods("anyway") == []
    finally:
        scale(1)
    assert "but first was cancelled or deleted" in eventually(lambda: note(lab, "second", "stopped"))
    assert "but second was stopped" in eventually(lambda: note(lab, "third", "stopped"))
    wait_until(lab, "anyway", "Completed", "jobset")
    assert lab.pods("second") == lab.pods("third") == []


@pytest.mark.long
def test_the_agent_can_change_only_its_annotations_and_a_held_job_stays_suspended(lab):
    until_told(lab, "first")
    after(lab, "second", "--after=first")

    def patch(user, body):
        options = [f"--namespace={TEAM}", "--type=merge", f"--patch={json.dumps(body)}", *user]
        return kubectl(lab.layout, "patch", "job/second", *options, check=False).stderr

    agent, kueue = [f"--as={AGENT}"], ["--as=system:kube-controller-manager", "--as-group=system:masters"]
    assert patch(agent, {"metadata": {"annotations": {"gpuyard.io/warning": "Allowed."}}}) == ""
    assert "only its annotations" in patch(agent, {"spec": {"backoffLimit": 9}})
    assert "only its annotations" in patch(agent, {"metadata": {"annotations": {"other": "no"}}})
    assert "stays suspended until they end" in patch(kueue, {"spec": {"suspend": False}})


@pytest.mark.long
def test_jobs_that_go_on_waiting_cost_the_agent_no_request(lab):
    until_told(lab, "first")
    for name in ("second", "third"):
        after(lab, name, "--after=first")
    view = ClusterView(KubeClient.local(lab.layout.admin_kubeconfig))
    step = dependencies.start(view, dependencies.Settings(paths=[JOB.path()]))
    eventually(lambda: not view.problem())
    # The watches keep the client that they were started with.
    view.kube = counted = KubeClient.local(lab.layout.admin_kubeconfig)
    step(0)
    assert counted.calls == 0
    kubectl(lab.layout, "annotate", "job/third", f"--namespace={TEAM}", "gpuyard.io/after=not JSON", "--overwrite")
    assert "is not a list of jobs" in eventually(lambda: note(lab, "third", "stopped"))
    assert note(lab, "second", "waiting") == "It waits for first to succeed."


@pytest.mark.long
def test_a_kueue_that_ignores_the_gate_does_not_start_the_job_and_gets_its_quota_back(lab):
    def restart_kueue(change):
        deployment = ["deployment/kueue-controller-manager", "--namespace=kueue-system"]
        kubectl(lab.layout, "patch", *deployment, "--type=json", f"--patch={json.dumps([change])}")
        kubectl(lab.layout, "rollout", "status", *deployment, "--timeout=5m")
        eventually(lambda: len(lab.items("/api/v1/namespaces/kueue-system/pods")) == 2)

    until_told(lab, "first")
    (pod, _) = lab.items("/api/v1/namespaces/kueue-system/pods")
    arguments = pod["spec"]["containers"][0]["args"]
    change = {"op": "replace", "path": "/spec/template/spec/containers/0/args"}
    restart_kueue(change | {"value": [*arguments, "--feature-gates=AdmissionGatedBy=false"]})
    try:
        after(lab, "second", "--after=first")
        assert "AdmissionGatedBy" in eventually(lambda: note(lab, "second", "stopped"))
        after(lab, "passer")
        wait_until(lab, "passer", "Complete")
        assert (lab.pods("second"), job(lab, "second")["spec"]["suspend"]) == ([], True)
    finally:
        restart_kueue(change | {"value": arguments})
