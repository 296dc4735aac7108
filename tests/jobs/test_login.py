"""Which cluster and team a scientist's command takes, and what it says when it cannot log in."""

import json
import subprocess
import sys

import pytest
import yaml

from gpuyard.kube.kubeconfig import Context
from gpuyard.kube.user_client import UserClient
from gpuyard.operations.jobs.session import defaults
from gpuyard.sandbox.processes import free_port
from gpuyard.spec.kubeconfig import kubeconfig
from support.scientist import Member

COMMANDS = ["status", "top", "jobs", "why x", "logs x", "shell x", "cancel x"]
FOREIGN = {
    "clusters": [{"name": "bank", "cluster": {"server": "https://127.0.0.1:1"}}],
    "contexts": [{"name": "bank", "context": {"cluster": "bank", "namespace": "payments"}}],
    "current-context": "bank",
}


def printed(cluster, team, login=("echo", '{"status": {"token": "t"}}')):
    return kubeconfig(cluster, {"server": f"https://127.0.0.1:{free_port()}"}, list(login), team)


@pytest.fixture
def with_files(tmp_path, monkeypatch):
    def member(*configs):
        for index, config in enumerate(configs):
            (tmp_path / str(index)).write_text(yaml.safe_dump(config))
        paths = ":".join(str(tmp_path / str(index)) for index in range(len(configs) or 1))
        monkeypatch.setenv("KUBECONFIG", paths)
        return Member({"KUBECONFIG": paths, "PATH": "/usr/bin:/bin"})

    return member


@pytest.mark.parametrize(
    ("files", "context", "team", "chosen"),
    [
        (["prod.a"], None, None, ("prod.a", "a")),
        (["prod.a", "prod.b", "dev.b"], None, "b", ("prod.b", "b")),
        (["prod.a", "dev.b"], None, "b", ("prod.a", "b")),
        (["prod.a", "dev.b"], "dev.b", None, ("dev.b", "b")),
        ([None, "prod.a"], None, None, ("prod.a", "a")),
        ([None, "prod.a", "dev.a"], None, None, (None, None)),
        ([None], None, None, (None, None)),
        ([None], "bank", None, ("bank", "payments")),
    ],
)
def test_only_a_context_that_gpuyard_printed_is_taken_unasked(with_files, files, context, team, chosen):
    with_files(*(printed(*each.split(".")) if each else FOREIGN for each in files))
    assert defaults(context, team) == chosen


def said(member, command, status):
    return " ".join(member.run(*command.split(), status=status).stderr.replace("│", "").split())


@pytest.mark.parametrize("command", COMMANDS)
def test_a_cluster_that_does_not_answer_is_named(with_files, command):
    assert said(with_files(printed("prod", "a")), command, 1).startswith("Could not reach https://127.0.0.1:")


@pytest.mark.parametrize(
    ("files", "options", "status", "says"),
    [
        ([], "", 2, "There is no kubeconfig at"),
        ([FOREIGN], "", 2, "Give one of bank, or set GPUYARD_CONTEXT"),
        ([printed("prod", "a")], "--context prod.b", 2, "has no context prod.b. Give one of prod.a."),
        ([printed("prod", "a")], "--team ../b", 2, "cannot be a team's name"),
        ([printed("prod", "a", ["no-such-cli"])], "", 1, "logs in with `no-such-cli`, which cannot be run"),
        ([printed("prod", "a", ["false"])], "", 1, "`false` exited with 1"),
        ([printed("prod", "a", ["echo"])], "", 1, "printed no credential"),
        (
            [printed("prod", "a") | {"users": [{"name": "prod.a", "user": {"tokenFile": "no"}}]}],
            "",
            1,
            "cannot be read",
        ),
        ([["a list"]], "", 1, "is a list, but must be a map"),
    ],
)
def test_a_login_that_cannot_work_names_the_cause(with_files, files, options, status, says):
    assert says in said(with_files(*files), f"jobs {options}", status)


@pytest.mark.parametrize(("expiry", "logins"), [("2001-01-01T00:00:00Z", 3), ("2999-01-01T00:00:00Z", 1)])
def test_the_login_command_runs_again_only_when_its_token_expires(tmp_path, expiry, logins):
    credential = json.dumps({"status": {"token": "t", "expirationTimestamp": expiry}})
    plugin = {"command": "sh", "args": ["-c", 'echo >>"$COUNT"; echo "$0"', credential]}
    plugin["env"] = [{"name": "COUNT", "value": str(tmp_path / "count")}]
    client = UserClient(Context("c", None, "c", {"server": "https://127.0.0.1:1"}, {"exec": plugin}))
    assert all(("Authorization", "Bearer t") in client.headers() for _ in range(2))
    assert len((tmp_path / "count").read_text()) == logins


def test_an_oidc_login_needs_the_plugin_but_not_kubectl(tmp_path, monkeypatch):
    (plugin := tmp_path / "kubectl-oidc_login").write_text("""#!/bin/sh\necho '{"status": {"token": "'$1'"}}'""")
    plugin.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    user = {"exec": {"command": "kubectl", "args": ["oidc-login", "get-token"]}}
    client = UserClient(Context("c", None, "c", {"server": "https://127.0.0.1:1"}, user))
    assert ("Authorization", "Bearer get-token") in client.headers()


@pytest.mark.parametrize("command", ["status", "jobs", "why x"])
def test_the_quick_commands_import_none_of_the_slow_libraries(with_files, command):
    variables = with_files(printed("prod", "a")).variables
    program = [sys.executable, "-X", "importtime", "-c", "from gpuyard.cli.entry import main; main()", *command.split()]
    lines = subprocess.run(program, env=variables, capture_output=True, text=True).stderr.splitlines()
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in lines}
    assert "urllib3" in imported
    assert imported.isdisjoint({"pulumi", "pydantic", "kubernetes", "rich", "boto3"})
