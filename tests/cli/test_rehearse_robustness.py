"""A rehearsal that is interrupted, killed or run twice at once. Programs of a few lines stand in for the stack."""

import http.server
import json
import os
import signal
import subprocess
import sys
import tempfile
import textwrap
import threading
from pathlib import Path

import psutil
import pytest

from gpuyard.sandbox import programs
from support.sandbox_fixtures import eventually, gone

pytestmark = pytest.mark.full

GPUYARD = Path(sys.executable).with_name("gpuyard")
EXISTING = """\
config:
  gpuyard:cluster:
    name: lab
    existing: {context: lab, distribution: kubeadm}
    pools:
      gpu: {hardware: {gpu: L40S, gpus: 1, cpu: 16, memory: 64Gi}, nodes: [gpu-01]}
    teams:
      vision: {groups: {vision: scientist}, quota: {gpu: 1}}
"""
EKS = """\
secretsprovider: awskms://alias/THEIRS
encryptedkey: THEIRS
config:
  aws:region: us-west-2
  aws:profile: THEIRS
  tiny:token: {secure: THEIRS}
  gpuyard:cluster:
    name: dev
    eks: {version: "1.34", zones: [us-west-2a, us-west-2b]}
    pools:
      gpu: {instanceType: g6.xlarge, nodes: 1}
    teams:
      vision: {groups: {vision: scientist}, quota: {gpu: 1}}
"""
WAITS = """
    import pathlib, time
    pathlib.Path({marker!r}).touch()
    time.sleep(600)
"""


class User:
    """Somebody with a project, a temporary folder and a state folder of their own."""

    def __init__(self, folder, scratch):
        self.folder, self.scratch = folder, scratch
        self.project = folder / "project"
        self.project.mkdir()
        (self.project / "Pulumi.yaml").write_text("name: tiny\nruntime: python\n")
        self.environment = os.environ | {"TMPDIR": str(scratch), "XDG_STATE_HOME": str(folder / "state")}
        self.started = []

    def write(self, program, stack=EXISTING):
        (self.project / "Pulumi.dev.yaml").write_text(stack)
        (self.project / "__main__.py").write_text(textwrap.dedent(program))

    def start(self, *arguments):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "start_new_session": True}
        self.started.append(subprocess.Popen([GPUYARD, *arguments], cwd=self.project, env=self.environment, **options))
        return self.started[-1]

    def run(self, *arguments, status=0):
        return finish(self.start(*arguments), status)

    def rehearse_until_the_program_runs(self, *arguments):
        marker = self.folder / "running"
        self.write(WAITS.format(marker=str(marker)))
        rehearsal = self.start("rehearse", "Pulumi.dev.yaml", *arguments)
        eventually(lambda: marker.exists() or rehearsal.poll() is not None, timeout=600)
        assert rehearsal.poll() is None, rehearsal.stdout.read()
        family = psutil.Process(rehearsal.pid).children(recursive=True)
        assert {"etcd", "kube-apiserver", "pulumi"} <= {process.name() for process in family}
        return rehearsal, family

    def left_files(self):
        return list(self.scratch.glob("gpuyard-*"))


def finish(process, status):
    output = process.communicate(timeout=900)[0]
    assert process.returncode == status, output
    assert "Traceback" not in output
    return output


@pytest.fixture
def user(tmp_path):
    # Not below tmp_path, whose name is too long for the Unix sockets that go into it.
    with tempfile.TemporaryDirectory() as scratch:
        user = User(tmp_path, Path(scratch))
        yield user
        for process in user.started:
            process.kill()
        user.run("sandbox", "stop")


def test_ctrl_c_ends_everything_and_says_so(user):
    rehearsal, family = user.rehearse_until_the_program_runs()
    os.killpg(rehearsal.pid, signal.SIGINT)
    assert "Interrupted" in finish(rehearsal, 130)
    assert gone(family) and not user.left_files()


def test_a_killed_rehearsal_leaves_nothing(user):
    rehearsal, family = user.rehearse_until_the_program_runs()
    os.killpg(rehearsal.pid, signal.SIGKILL)
    eventually(lambda: gone(family))
    assert not user.left_files()


def test_a_part_that_dies_is_named_and_the_report_says_failed(user):
    rehearsal, family = user.rehearse_until_the_program_runs("--report", "report.json")
    next(process for process in family if process.name() == "kube-apiserver").kill()
    assert "kube-apiserver was killed by signal 9" in finish(rehearsal, 1)
    assert json.loads((user.project / "report.json").read_text())["verdict"] == "failed"
    assert gone(family) and not user.left_files()


def test_a_pulumi_program_that_dies_fails_the_rehearsal_and_shows_its_output(user):
    user.write("import os, sys; print('out of patience', file=sys.stderr, flush=True); os._exit(7)")
    assert "out of patience" in user.run("rehearse", "Pulumi.dev.yaml", "--report", "report.json", status=1)
    report = json.loads((user.project / "report.json").read_text())
    assert (report["verdict"], report["simulated"]) == ("failed", True)
    assert not user.left_files()


def test_two_rehearsals_at_once_get_a_cluster_each_and_one_can_be_kept(user):
    (user.folder / "arrived").mkdir()
    user.write(f"""
        import os, time, pulumi, pulumi_kubernetes as k8s
        if not pulumi.runtime.is_dry_run():
            open({str(user.folder / "arrived")!r} + f"/{{os.getpid()}}", "w").close()
            while len(os.listdir({str(user.folder / "arrived")!r})) < 2:
                time.sleep(0.2)
        opts = pulumi.ResourceOptions(provider=k8s.Provider("lab", context="lab"))
        k8s.core.v1.ConfigMap("only", metadata={{"name": "only"}}, data={{"pid": str(os.getpid())}}, opts=opts)
    """)
    both = [user.start("rehearse", "Pulumi.dev.yaml"), user.start("rehearse", "Pulumi.dev.yaml", "--keep")]
    for rehearsal in both:
        assert "Real" in finish(rehearsal, 0)
    assert len(user.left_files()) == 1

    assert "configmap/only" in user.run("sandbox", "exec", "--", "kubectl", "get", "configmaps", "-o", "name")
    assert "already running" in user.run("sandbox", "start", status=1)
    user.run("sandbox", "exec", "--", "pulumi", "destroy", "--yes", "--skip-preview")
    assert "configmap/only" not in user.run("sandbox", "exec", "--", "kubectl", "get", "configmaps", "-o", "name")
    assert (user.project / "Pulumi.dev.yaml").read_text() == EXISTING

    parts = [
        psutil.Process(int(line.split()[-1])) for line in user.run("sandbox", "status").splitlines() if "pid" in line
    ]
    user.run("sandbox", "stop")
    assert len(parts) == 5 and gone(parts) and not user.left_files()
    assert "No sandbox is running" in user.run("sandbox", "status", status=1)


@pytest.fixture
def tripwire():
    """Stands for the user's AWS endpoint, cluster and Pulumi Cloud, and counts who connects."""

    class Server(http.server.ThreadingHTTPServer):
        calls = 0

        def verify_request(self, *_):
            self.calls += 1
            return False

    with Server(("127.0.0.1", 0), http.server.BaseHTTPRequestHandler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        yield server
        server.shutdown()


def test_the_users_credentials_kubeconfig_and_pulumi_login_are_unused_and_unchanged(user, tripwire):
    theirs, home = f"http://127.0.0.1:{tripwire.server_port}", user.folder / "home"
    kubeconfig = {
        "clusters": [{"name": "THEIRS", "cluster": {"server": theirs}}],
        "users": [{"name": "THEIRS", "user": {"token": "THEIRS"}}],
        "contexts": [{"name": "THEIRS", "context": {"cluster": "THEIRS", "user": "THEIRS"}}],
        "current-context": "THEIRS",
    }
    for name, text in {
        ".aws/credentials": "[THEIRS]\naws_access_key_id = AKIATHEIRS\naws_secret_access_key = THEIRS\n",
        ".aws/config": f"[profile THEIRS]\nendpoint_url = {theirs}\n",
        ".kube/config": json.dumps(kubeconfig),
        ".pulumi/credentials.json": json.dumps({"current": theirs, "accessTokens": {theirs: "pul-THEIRS"}}),
    }.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)
    user.environment |= {
        "GPUYARD_CACHE": str(programs.cache_folder()),
        "HOME": str(home),
        "KUBECONFIG": str(home / ".kube/config"),
        "PULUMI_HOME": str(home / ".pulumi"),
        "AWS_SHARED_CREDENTIALS_FILE": str(home / ".aws/credentials"),
        "AWS_ACCESS_KEY_ID": "AKIATHEIRS",
        **dict.fromkeys(["AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_PROFILE", "PULUMI_ACCESS_TOKEN"], "THEIRS"),
        **dict.fromkeys(
            ["AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_STS", "AWS_ENDPOINT_URL_EC2", "PULUMI_BACKEND_URL"], theirs
        ),
    }
    (user.project / "Pulumi.yaml").write_text(f"name: tiny\nruntime: python\nbackend: {{url: '{theirs}'}}\n")
    seen = user.folder / "seen.json"
    program = f"""
        import json, os, pulumi, pulumi_aws as aws, pulumi_kubernetes as k8s
        aws.ec2.Vpc("vpc", cidr_block="10.0.0.0/16")
        k8s.core.v1.ConfigMap("ambient", metadata={{"name": "ambient"}})
        seen = {{"token": pulumi.Config().require("token"), "environment": dict(os.environ)}}
        json.dump(seen, open({str(seen)!r}, "w"))
    """
    user.write(program, EKS)

    def files():
        return {path: path.is_file() and path.read_bytes() for root in (home, user.project) for path in root.rglob("*")}

    before = files()
    user.run("rehearse", "Pulumi.dev.yaml")
    assert files() == before
    assert tripwire.calls == 0
    saw = json.loads(seen.read_text())
    assert saw["token"] == "sandbox-stand-in"
    assert not [value for value in saw["environment"].values() if "THEIRS" in value or theirs in value]
