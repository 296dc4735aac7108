"""A command that is given something unusable names the cause."""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from typer.testing import CliRunner

from gpuyard.cli.main import app
from support.stacks import stack_file

OIDC = {"existing.oidc": {"issuer": "https://login.example", "clientId": "kubernetes"}}


def refusal(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code in (1, 2)
    return " ".join(result.output.replace("│", "").split())


@pytest.mark.parametrize("command", ["check --online", "kubeconfig --team vision", "doctor", "validate"])
@pytest.mark.parametrize(
    ("text", "says"),
    [
        (b"- a\n- b\n", "is a list, but must be a map"),
        (b"words", "is a single value"),
        (b"contexts: {lab: {}}", "has a map under `contexts`"),
        (b"contexts: [lab]", "has no `name` in entry 1 of `contexts`"),
        (b"contexts: [{name: lab, context: [a]}]", "has a list under the `context` of lab"),
        (b"users:\n- token: hunter2: [", "is not valid YAML at line 2"),
        (b"\xff\x00\x01", "is not YAML text"),
    ],
)
def test_a_kubeconfig_of_another_shape_is_named(tmp_path, monkeypatch, command, text, says):
    (tmp_path / "config").write_bytes(text)
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "config"))
    said = refusal(*command.split(), stack_file(tmp_path, "onprem", OIDC))
    assert says in said and "hunter2" not in said


@pytest.mark.parametrize("command", ["init", "rehearse Pulumi.none.yaml --report", "check"])
def test_a_path_that_is_too_long_is_named(tmp_path, command):
    assert "File name too long" in refusal(*command.split(), tmp_path / ("x" * 300))


def test_a_folder_that_links_to_itself_is_named(tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    assert "loop" in refusal("init", tmp_path / "loop")


def test_an_aws_endpoint_that_is_no_address_is_named(tmp_path, monkeypatch):
    for name, value in {"ENDPOINT_URL": "nonsense", "ACCESS_KEY_ID": "a", "SECRET_ACCESS_KEY": "b"}.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    assert "Invalid endpoint: nonsense" in refusal("kubeconfig", "--team", "research", stack_file(tmp_path, "prod"))


@pytest.mark.parametrize("command", ["check", "init"])
def test_a_name_that_is_not_utf_8_is_printed_as_it_came(tmp_path, command):
    path = tmp_path / os.fsdecode(b"caf\xe9")
    if command == "check":
        path.write_bytes(stack_file(tmp_path, "dev").read_bytes())
    program = [sys.executable, "-c", "from gpuyard.cli.entry import main; main()"]
    strict = os.environ | {"PYTHONIOENCODING": "utf-8:strict"}
    assert os.fsencode(path) in subprocess.check_output([*program, command, path], env=strict)


@pytest.mark.parametrize("body", [b"42", b"null", b"[1]", b'{"items": 42}', b'{"items": ["a"]}'])
def test_a_server_that_answers_with_other_json_is_named(tmp_path, monkeypatch, body):
    class NotKubernetes(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), NotKubernetes) as server:
        config = {
            "clusters": [{"name": "lab", "cluster": {"server": f"http://127.0.0.1:{server.server_port}"}}],
            "contexts": [{"name": "lab", "context": {"cluster": "lab"}}],
        }
        (tmp_path / "config").write_text(json.dumps(config))
        # The client reads KUBECONFIG when it is imported.
        monkeypatch.setattr("kubernetes.config.kube_config.KUBE_CONFIG_DEFAULT_LOCATION", str(tmp_path / "config"))
        monkeypatch.setenv("KUBECONFIG", str(tmp_path / "config"))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            assert "did not answer with a Kubernetes object" in refusal("doctor", stack_file(tmp_path, "onprem"))
        finally:
            server.shutdown()
