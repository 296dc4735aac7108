"""E-mail receivers."""

import json

import pytest

from gpuyard.components.cluster.monitoring import Monitoring
from gpuyard.spec.monitoring import secrets_in_clear
from support.rendering import rendered_program
from support.reviewing import reviewed
from support.stacks import cluster

EMAIL = {"to": ["ops@example.com", "o'neil@example.com"], "from": "alerts@example.com", "smtp": "smtp.example.com:587"}


def declared(email):
    resolved = cluster("dev", {"monitoring.receivers.ops.email": email})
    resources = rendered_program(lambda: Monitoring("m", resolved, system_selector={}, storage_class="gp3"))
    alertmanager = resources.one("Release")["inputs"]["values"]["alertmanager"]
    (config,) = alertmanager["config"]["receivers"][1]["email_configs"]
    return resources, config, alertmanager["alertmanagerSpec"]["secrets"]


def test_the_password_is_only_in_the_secret_that_is_mounted():
    resources, config, mounted = declared(EMAIL | {"password": "hunter 2"})
    assert "hunter" not in json.dumps(resources)
    assert mounted == [resources.one("Secret")["inputs"]["metadata"]["name"]]
    assert config["auth_password_file"] == "/etc/alertmanager/secrets/gpuyard-receivers/ops.email"
    assert (config["auth_username"], config["require_tls"]) == ("alerts@example.com", True)
    assert config["to"] == "ops@example.com, o'neil@example.com"


def test_a_relay_without_a_login_mounts_no_secret():
    resources, config, mounted = declared(EMAIL | {"tls": False})
    assert (mounted, resources.of("Secret"), config["require_tls"]) == ([], [], False)
    assert "auth_username" not in config


def test_a_password_in_clear_is_refused():
    def paths(password):
        written = {"monitoring": {"receivers": {"ops": {"email": EMAIL | {"password": password}}}}}
        return [each.path for each in secrets_in_clear(written)]

    assert paths("hunter2") == ["monitoring.receivers.ops.email.password"]
    assert paths({"secure": "v1:abc"}) == []


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"smtp": "smtp.example.com"}, "host and port"),
        ({"smtp": "smtp://me:hunter2@smtp.example.com:587"}, "host and port"),
        ({"to": "{{ .Status }}@example.com"}, "not an e-mail address"),
        ({"username": "me"}, "no `password`"),
        ({"password": "hunter2", "tls": False}, "in the clear"),
    ],
)
def test_a_mistake_is_named_and_quotes_no_password(change, words):
    findings = reviewed("dev", {"monitoring.receivers.ops.email": EMAIL | change}).findings
    (error,) = (each for each in findings if each.severity == "error")
    assert words in error.message and "hunter2" not in repr(findings)
