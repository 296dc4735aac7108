"""Each cause that `gpuyard why` gives, brought about on real nodes. Quarantine is in test_health.py."""

import textwrap

import pytest

from gpuyard.spec.accelerators.nvidia.images import NVIDIA_TORCH_IMAGE
from support.nodes import preinstalled
from support.nodes.images import BUSYBOX
from support.nodes.lab import SLEEP, TEAM, shell_job
from support.sandbox_fixtures import eventually, kubectl

pytestmark = pytest.mark.nodes


@pytest.fixture
def spec(tmp_path):
    """Gives the option for a file with these keys, and by default no retries."""

    def written(keys="", retries=0):
        (file := tmp_path / "job.yaml").write_text(f"retries: {retries}\n{keys}")
        return f"--spec={file}"

    return written


def test_a_borrower_is_told_for_which_team_it_was_preempted_and_the_owner_that_quota_is_coming_back(lab, scientist):
    biologist = lab.member("biologist")
    slow_to_stop = shell_job("trap 'until [ -e /tmp/saved ]; do sleep 0.2; done; exit 143' TERM; sleep 600 & wait")
    biologist.run("job", "borrower", "--submit", *slow_to_stop)
    biologist.reaches("borrower", "running")
    lab.submit("owner", "--nodes=2", "--launcher=none", *SLEEP)
    assert "to give borrowed quota back to the team physics" in biologist.why("borrower", "preempted")["sentence"]
    assert "borrower" not in str(scientist.why("owner", "reclaiming"))
    (pod,) = lab.items("/api/v1/namespaces/biology/pods")
    kubectl(lab.layout, "exec", "--namespace=biology", pod["metadata"]["name"], "--", "touch", "/tmp/saved")
    scientist.why("owner", "running")
    answer = biologist.why("borrower", "preempted", "physics holds 2")
    assert "owner" not in str(answer)

    for name, priority in (("low", "development"), ("plain", "training-standard")):
        lab.submit(name, f"--priority={priority}", *SLEEP)
    scientist.why("plain", "quota", "is 1st of 2")
    assert "Ahead of it: plain." in scientist.why("low", "quota", "is 2nd of 2")["help"]
    pending = f"/apis/visibility.kueue.x-k8s.io/v1beta2/namespaces/{TEAM}/localqueues/gpu/pendingworkloads"
    by_kueue = [each["metadata"]["ownerReferences"][0]["name"] for each in lab.items(pending)]
    assert [each["job"] for each in scientist.json("status")["queue"]] == by_kueue == ["plain", "low"]


def test_an_image_that_will_not_pull_and_a_volume_that_will_not_mount(lab, scientist, spec):
    # The nodes have no route out, and so no registry.
    lab.submit("typo", "--image=docker.io/library/busybox:1.0-typo", "--", "true")
    lab.submit("keyless", spec("secrets: [wandb]"), *SLEEP)
    assert "holds quota" in scientist.why("typo", "image", "docker.io/library/busybox:1.0-typo")["help"]
    scientist.why("keyless", "volume", 'secret "wandb" not found')
    assert "cannot pull the image" in scientist.run("shell", "typo", status=1).stderr
    assert "cannot pull the image" in scientist.run("logs", "typo", "--no-follow").stderr


def test_running_out_of_memory_and_out_of_time(lab, scientist, spec):
    # containerd can miss the kernel's report if the container ends in the same instant.
    script = """echo loading; python -c "b'x' * 2**30"; status=$?; sleep 1; exit $status"""
    hungry = [f"--image={NVIDIA_TORCH_IMAGE}", "--", "sh", "-c", script]
    lab.submit("hungry", spec(), "--memory=128Mi", *hungry)
    lab.submit("slow", "--time=0:05", *SLEEP)
    answer = scientist.why("hungry", "out-of-memory", "hungry failed: rank 0 ran out of memory at its limit of 128Mi")
    assert (answer["lines"][0], answer["exitStatus"]) == ("loading", 137)
    scientist.why("slow", "time-limit", "of 5 s")


@pytest.mark.parametrize(
    ("fault", "cause", "said", "status"),
    [
        ("raise ValueError('shard 7 is empty')", "failed", "ValueError: shard 7 is empty", 1),
        pytest.param("os._exit(9)", "failed", "rank 1 is ready", 9, marks=pytest.mark.long),
        pytest.param(
            "raise torch.OutOfMemoryError('no room')", "out-of-gpu-memory", "no room", 1, marks=pytest.mark.long
        ),
    ],
)
def test_the_rank_that_failed_first_is_named_and_not_the_one_that_lost_it(
    scientist, spec, tmp_path, fault, cause, said, status
):
    program = f"""
        import os, torch, torch.distributed as dist
        dist.init_process_group("gloo")
        print("rank", dist.get_rank(), "is ready", flush=True)
        dist.barrier()
        if dist.get_rank() == 1:
            {fault}
        dist.all_reduce(torch.ones(1))
    """
    (script := tmp_path / "crash.py").write_text(textwrap.dedent(program))
    # With no retry, Kubernetes would delete the second pod to fail if it were a second slower than the first.
    arguments = [
        spec(retries=1),
        "--nodes=2",
        f"--image={NVIDIA_TORCH_IMAGE}",
        f"--file={script}",
        "--",
        "python",
        "crash.py",
    ]
    scientist.run("job", "crash", "--submit", "--follow", *arguments, status=status)
    answer = scientist.why("crash", cause, "crash failed: rank 1 ")
    assert said in answer["lines"][-1]


@pytest.mark.long
def test_a_sweep_names_the_trial_that_failed_for_good_and_not_one_that_recovered(scientist, spec):
    script = """mkdir -p $CHECKPOINT_DIR; [ $JOB_COMPLETION_INDEX = 1 ] && sleep 2 && exit 4
        [ -e $CHECKPOINT_DIR/tried ] && exit 0; touch $CHECKPOINT_DIR/tried; exit 3"""
    scientist.run(
        "job", "uneven", "--submit", "--follow", spec(retries=1), "--sweep=n=0,1", *shell_job(script), status=4
    )
    scientist.why("uneven", "failed", "uneven failed in the trials 1: trial 1 exited with status 4.")


def by_hand(lab, name, pods=1, **pod):
    """Creates a Job that `gpuyard job` would have refused."""
    container = {"name": "main", "image": BUSYBOX, "resources": {"limits": {"nvidia.com/gpu": 1}}}
    container["securityContext"] = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
    security = {"runAsNonRoot": True, "runAsUser": 1000, "seccompProfile": {"type": "RuntimeDefault"}}
    template = {"spec": {"restartPolicy": "Never", "containers": [container], "securityContext": security} | pod}
    metadata = {"name": name, "namespace": TEAM, "labels": {"kueue.x-k8s.io/queue-name": "gpu"}}
    spec = {"parallelism": pods, "completions": pods, "template": template}
    preinstalled.apply(lab.layout, {"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": spec})


def test_jobs_written_by_hand_that_are_too_large_or_refused_or_lack_their_volume(lab, scientist):
    by_hand(lab, "huge", pods=3)
    by_hand(lab, "as-root", securityContext={"runAsUser": 0})
    by_hand(lab, "diskless", volumes=[{"name": "data", "persistentVolumeClaim": {"claimName": "scratch"}}])
    scientist.why("huge", "too-large", "needs 3 GPUs, but your team can hold at most 2 in gpu")
    scientist.why("as-root", "refused", "violates PodSecurity")
    scientist.why("diskless", "volume", 'persistentvolumeclaim "scratch" not found')


def test_a_job_that_needs_a_node_in_maintenance(lab, scientist):
    kubectl(lab.layout, "cordon", "gpu-02")
    try:
        scientist.pool("gpu", total=1, free=1)
        lab.submit("wide", "--nodes=2", "--launcher=none", *SLEEP)
        scientist.why("wide", "nodes-out", "of the 2 nodes of gpu, 1 is in maintenance")
    finally:
        kubectl(lab.layout, "uncordon", "gpu-02")
    scientist.why("wide", "running")


@pytest.mark.long
def test_a_job_whose_node_has_lost_power(lab, scientist):
    lab.submit("stranded", *SLEEP)
    scientist.reaches("stranded", "running")
    node = lab.cluster.nodes[lab.pods("stranded")[0]["spec"]["nodeName"]]
    with node.without_power():
        scientist.why("stranded", "node-lost", f"the node {node.name} of rank 0 does not answer")
        assert scientist.pool("gpu", total=1)["nodes"]["down"] == 1


@pytest.mark.long
def test_a_server_that_keeps_crashing(lab, scientist, tmp_path):
    (file := tmp_path / "server.yaml").write_text(f"kind: server\nmodel: volume://shared/model\nimage: {BUSYBOX}")
    engineer = lab.member("engineer")
    engineer.run("job", "chat", "--submit", "--pool=gpu", f"--spec={file}")
    scientist.why("chat", "failed", "chat keeps crashing")
    engineer.run("cancel", "chat")
    eventually(lambda: not lab.items(f"/api/v1/namespaces/{TEAM}/services", labelSelector="gpuyard.io/workload"))


@pytest.mark.long
def test_a_job_for_which_enough_gpus_are_free_but_no_whole_node(lab, scientist):
    def two_gpus_a_node(cluster):
        cluster["pools"]["gpu"]["hardware"]["gpus"] = 2
        cluster["teams"][TEAM]["quota"]["gpu"] = 4
        cluster["validation"] = {"enabled": False}

    def advertise(count):
        for node in ("gpu-01", "gpu-02"):
            gpus = {"nvidia.com/gpu": str(count)}
            lab.api.merge(f"/api/v1/nodes/{node}/status", {"status": {"capacity": gpus, "allocatable": gpus}})

    before = lab.stack.file.read_bytes()
    try:
        advertise(2)
        lab.stack.edit(two_gpus_a_node)
        lab.pulumi("up", "--yes", "--skip-preview")
        for name in ("a", "b", "c"):
            lab.submit(name, *SLEEP)
            scientist.reaches(name, "running")
        scientist.run("cancel", "b")
        scientist.pool("gpu", free=2, mostOnOneNode=1)
        lab.submit("whole", "--gpus=2", *SLEEP)
        scientist.why("whole", "no-whole-node", "needs 1 node with 2 free GPUs: gpu has 2 free, but at most 1 on any")
    finally:
        lab.remove_jobs()
        advertise(1)
        lab.stack.file.write_bytes(before)
        preinstalled.offer_disk(lab.layout)
        lab.pulumi("up", "--yes", "--skip-preview")
