"""`status`, `top`, `jobs`, `logs`, `shell` and `cancel`, with a team's kubeconfig and nothing else."""

import json
import os
import signal
import subprocess
import urllib.error
import urllib.request

import pytest

from gpuyard.spec.accelerators.nvidia.images import NVIDIA_TORCH_IMAGE
from support.nodes.images import BUSYBOX
from support.nodes.lab import OTHER_TEAM, SLEEP, TEAM, shell_job
from support.nodes.preinstalled import apply
from support.sandbox_fixtures import eventually
from support.scientist import GPUYARD

pytestmark = pytest.mark.nodes

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
COUNT = 'trap "echo stopped; exit 143" TERM; n=0; while :; do n=$((n+1)); echo $n; sleep 0.1; done'


def test_status_top_and_jobs_show_the_team_its_own_jobs_and_only_how_much_others_hold(lab, scientist):
    biologist = lab.member("biologist")
    scientist.pool("gpu", free=2, total=2, guaranteed=2, used=0, others={})
    biologist.run("job", "secret-genome", "--submit", *SLEEP)
    lab.submit("first", *SLEEP)
    scientist.reaches("first", "running")
    biologist.reaches("secret-genome", "running")
    scientist.pool("gpu", free=0, mostOnOneNode=0, used=1, borrowed=0, others={OTHER_TEAM: 1})
    biologist.pool("gpu", guaranteed=0, used=1, borrowed=1, limit=2, others={TEAM: 1})

    lab.submit("wide", "--nodes=2", "--launcher=none", *SLEEP)
    row = scientist.reaches("wide", "queued")
    assert (row["pods"], row["devices"], row["pool"], row["form"]) == (2, 2, "gpu", "job")
    (waiting,) = eventually(lambda: scientist.json("status")["queue"])
    assert (waiting["job"], waiting["place"], waiting["devices"]) == ("wide", 1, 2)
    answer = scientist.why("wide", "quota", "biology holds 1")
    assert "1st of 1" in answer["sentence"]
    assert "guaranteed 2 and holds 1 (first has 1)" in answer["sentence"]

    viewer = lab.member("viewer")
    shown = [viewer.run(*command).stdout for command in (["status"], ["jobs"], ["top"], ["why", "wide"])]
    assert all("wide" in each and "secret-genome" not in each for each in shown)
    for command in (["status"], ["jobs"], *([each, "secret-genome"] for each in ("why", "logs", "shell", "cancel"))):
        assert "not in the team biology" in scientist.run(*command, "--team=biology", status=1).stderr
    assert "only the team's scientists and engineers" in viewer.run("cancel", "first", status=1).stderr
    assert "Only the team's scientists and engineers" in viewer.run("shell", "first", "--", "id", status=1).stderr

    with scientist.over_a_cable() as (remote, cable), remote.in_terminal("top", "--interval=0.5") as terminal:
        assert "queued #1" in terminal.shows("q quits")
        with cable.cut():
            terminal.shows("Could not reach")
        assert "Did you mean first?" in scientist.run("cancel", "wide", "frist", status=1).stderr
        assert "wide" in scientist.jobs()
        scientist.run("cancel", "wide", "first")
        terminal.shows("no jobs")
        terminal.type("q")
        terminal.shows("\x1b[?1049l")
        assert (terminal.process.wait(60), terminal.echoes) == (0, True)
    scientist.pool("gpu", free=1, used=0)


def test_logs_follows_every_rank_from_the_start_through_a_lost_connection_and_a_preemption(lab, scientist):
    lab.submit("count", "--nodes=2", "--launcher=none", *shell_job(COUNT))
    scientist.reaches("count", "running")
    with scientist.over_a_cable() as (remote, cable), remote.in_background("logs", "count") as logs:
        eventually(lambda: {"[rank 0] 5", "[rank 1] 5"} <= {*logs.out})
        with cable.cut():
            eventually(lambda: any("Lost the connection" in line for line in logs.err))
            before = len(logs.out)
            assert "Could not reach https://127.0.0.1" in remote.run("jobs", status=1).stderr
        eventually(lambda: len(logs.out) > before + 60)
        lab.submit("urgent", "--priority=training-high", *SLEEP)
        scientist.why("count", "preempted", "for a job of higher priority of your own team, and now is 1st of 1")
        scientist.run("cancel", "urgent")
        eventually(lambda: logs.out.count("[rank 0] 3") == logs.out.count("[rank 1] 3") == 2)
        scientist.why("count", "running", "after it was preempted")
        scientist.run("cancel", "count")
        assert logs.wait(120) == 0
    for rank in (0, 1):
        runs = " ".join(line.split()[-1] for line in logs.out if line.startswith(f"[rank {rank}]")).split("stopped")
        for numbers in (list(map(int, run.split())) for run in runs[:2]):
            assert numbers == list(range(1, len(numbers) + 1)), "no line is missing or repeated"
        assert any(line.startswith(f"rank {rank} has started again") for line in logs.err)
    assert logs.err[-1] == "count has been deleted."


@pytest.mark.parametrize("status", [0, 7])
def test_following_a_submitted_job_ends_with_its_exit_status(scientist, tmp_path, status):
    (spec := tmp_path / "job.yaml").write_text("retries: 0")
    script = shell_job(f"printf 'caf\\303\\251 [red] \\377\\n'; echo two >&2; exit {status}")
    result = scientist.run("job", "short", "--submit", "--follow", f"--spec={spec}", *script, status=status)
    lines = ["[rank 0] café [red] \ufffd", "[rank 0] two"]
    assert sorted(line for line in result.stdout.splitlines() if line.startswith("[")) == lines
    assert ("exited with status 7" if status else "short succeeded") in result.stderr
    assert sorted(scientist.run("logs", "short").stdout.splitlines()) == lines
    assert json.loads(scientist.run("logs", "short", "--json", "--tail=1").stdout)["source"] == "rank 0"
    unread, pipe = os.pipe()
    os.close(unread)
    for command in (["logs", "short"], ["jobs"]):
        options = {"env": scientist.variables, "stdout": pipe, "stderr": subprocess.PIPE}
        assert subprocess.run([GPUYARD, *command], **options).stderr == b"", "as after `| head`"
    os.close(pipe)
    assert "already ended" in scientist.run("cancel", "short").stdout


def test_shell_reaches_the_chosen_rank_from_a_pipe_or_a_terminal(lab, scientist):
    lab.submit("pair", "--nodes=2", "--launcher=none", *SLEEP)
    scientist.why("pair", "running", "in 2 pods")
    assert scientist.run("shell", "pair", "--", "hostname").stdout == "pair-0\n"
    result = scientist.run(
        "shell", "pair", "--rank=1", "--", "hostname; cat; echo bad >&2; exit 5", input="in", status=5
    )
    assert (result.stdout, result.stderr) == ("pair-1\nin", "bad\n")
    assert "It has 0 and 1" in scientist.run("shell", "pair", "--rank=2", status=2).stderr
    assert "not found" in scientist.run("shell", "pair", "--", "no-such-program", status=1, input="").stderr
    with scientist.in_terminal("shell", "pair") as terminal:
        terminal.shows("$ ")
        terminal.type("stty size\n")
        terminal.shows("30 110")
        terminal.type("sh -c 'echo $((6*7)); exec sleep 600'\n")
        terminal.shows("42")
        terminal.type("\x03")
        terminal.shows("$ ")
        terminal.type("exit 3\n")
        assert (terminal.process.wait(60), terminal.echoes) == (3, True)
    with (
        scientist.over_a_cable() as (remote, cable),
        remote.in_background("shell", "pair", "echo up; sleep 600") as shell,
    ):
        eventually(lambda: shell.out)
        with cable.cut():
            assert shell.wait(60) == 1
    assert "broke before the command had ended" in shell.err[0]
    with scientist.in_background("logs", "pair") as logs:
        scientist.run("shell", "pair", "--", "echo hello >/proc/1/fd/1", input="")
        eventually(lambda: logs.out)
        logs.send_signal(signal.SIGINT)
        assert logs.wait(60) == 130
    assert scientist.jobs()["pair"]["state"] == "running"


def test_a_server_is_listed_explained_read_reached_and_cancelled_by_an_engineer(lab, scientist):
    container = {
        "name": "web",
        "image": BUSYBOX,
        "command": [
            "sh",
            "-c",
            "trap exit TERM; echo hello >/tmp/index.html; echo up; httpd -f -p 8000 -h /tmp & wait",
        ],
        "ports": [{"containerPort": 8000}],
        "readinessProbe": {"tcpSocket": {"port": 8000}, "periodSeconds": 1},
        "resources": {"limits": {"nvidia.com/gpu": 1}},
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
    }
    security = {"runAsNonRoot": True, "runAsUser": 1000, "seccompProfile": {"type": "RuntimeDefault"}}
    pod = {"metadata": {"labels": {"app": "web"}}, "spec": {"containers": [container], "securityContext": security}}
    metadata = {"name": "web", "namespace": TEAM, "labels": {"kueue.x-k8s.io/queue-name": "gpu"}}
    spec = {"replicas": 3, "selector": {"matchLabels": {"app": "web"}}, "template": pod}
    apply(lab.layout, {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec})
    try:
        eventually(lambda: scientist.jobs()["web"]["note"] == "2 of 3 replicas ready.")
        assert list(scientist.jobs()) == ["web"]
        scientist.why("web", "quota", "web has 2")
        lines = scientist.run("logs", "web", "--no-follow").stdout.splitlines()
        assert len({*lines}) == 2
        assert all(line.startswith("[web-") and line.endswith("] up") for line in lines)
        with scientist.in_background("shell", "web", "--open") as forward:
            address = eventually(lambda: forward.out)[0]
            # Each connection reuses the file descriptors of the one that is just closing.
            assert {DIRECT.open(address, timeout=60).read() for _ in range(50)} == {b"hello\n"}
        assert "only the team's engineers" in scientist.run("cancel", "web", status=1).stderr
        lab.member("engineer").run("cancel", "web")
        assert not scientist.jobs()
    finally:
        lab.api.delete(f"/apis/apps/v1/namespaces/{TEAM}/deployments/web")


@pytest.mark.long
def test_a_notebook_opens_at_an_address_with_its_token(scientist):
    scientist.run("job", "lab", "--notebook", "--submit")
    assert scientist.reaches("lab", "running")["form"] == "notebook"
    eventually(lambda: "is running at" in scientist.run("logs", "lab", "--no-follow").stdout)
    with scientist.in_background("shell", "lab", "--open") as forward:
        address = eventually(lambda: forward.out or (forward.poll() and pytest.fail(str(forward.err))))[0]
        assert b"JupyterLab" in DIRECT.open(address, timeout=60).read()
        api = address.replace("/lab?", "/api/contents?")
        assert [each["name"] for each in json.load(DIRECT.open(api, timeout=60))["content"]] == ["shared"]
        with pytest.raises(urllib.error.HTTPError, match="403"):
            DIRECT.open(api.partition("?")[0], timeout=60)
        scientist.run("cancel", "lab")
        assert forward.wait(120) == 0


@pytest.mark.long
def test_a_sweep_a_job_set_and_a_scheduled_job_are_listed_read_and_cancelled(lab, scientist):
    result = scientist.run(
        "job", "grid", "--submit", "--follow", "--sweep=lr=1,2,3", f"--image={BUSYBOX}", "--", "echo"
    )
    assert sorted(line for line in result.stdout.splitlines() if line.startswith("[")) == [
        f"[trial {index}] --lr={index + 1}" for index in range(3)
    ]
    assert scientist.jobs()["grid"]["note"] == "3 of 3 trials succeeded."
    assert scientist.run("logs", "grid", "--rank=1").stdout == "[trial 1] --lr=2\n"

    greet = [f"--image={NVIDIA_TORCH_IMAGE}", "--", "sh", "-c", "echo I am $RANK; exec sleep 600"]
    lab.submit("set", "--nodes=2", "--launcher=jobset", *greet)
    assert scientist.reaches("set", "running")["devices"] == 2
    assert set(scientist.jobs()) == {"grid", "set"}
    eventually(lambda: "[rank 1] I am 1" in scientist.run("logs", "set", "--no-follow").stdout)
    scientist.why("set", "running", "in 2 pods")
    assert scientist.run("shell", "set", "--rank=1", "--", "hostname", input="").stdout == "set-node-0-1\n"
    scientist.run("cancel", "set")

    lab.submit("nightly", "--schedule=* * * * *", *shell_job("echo tick"))
    assert scientist.jobs()["nightly"]["state"] == "scheduled"
    eventually(lambda: "tick" in scientist.run("logs", "nightly", "--no-follow").stdout, timeout=180)
    scientist.why("nightly", "scheduled", "its last run began")
    scientist.run("cancel", "nightly")
    eventually(lambda: list(scientist.jobs()) == ["grid"])
