"""Helm's output, Pulumi's state and error messages, read without a server."""

import json

import pytest

from gpuyard.sandbox.charts import manifests, releases
from gpuyard.sandbox.charts.redaction import redact
from gpuyard.sandbox.charts.releases import Release, Source


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("y", True),
        ("Off", False),
        ("0440", 288),
        ("0o440", 288),
        ("0x1F", 31),
        ("1e+06", 1000000),
        ("0.5", 0.5),
        ("", None),
        ("'no'", "no"),
        *((text, text) for text in ("12:30", "2026-01-01", "=", "1.2.3", "0x_", "1234e567")),
    ],
)
def test_a_scalar_is_read_as_kubernetes_client_reads_it(typed, read):
    assert json.dumps(manifests.parse(f"---\n# empty\n---\nvalue: {typed}\n")) == json.dumps([{"value": read}])


def test_a_release_has_its_secrets_revealed_and_knows_the_releases_that_it_depends_on():
    def release(name, *after, **inputs):
        inputs |= {"name": name, "namespace": "ns", "chart": name}
        return {"urn": name, "type": "kubernetes:helm.sh/v3:Release", "dependencies": after, "inputs": inputs}

    secret = {"4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270", "plaintext": '"hunter2"'}
    between = {"urn": "issuer", "type": "kubernetes:core/v1:ConfigMap", "dependencies": ["first"]}
    state = [release("first"), release("beside"), between, release("last", "issuer", values={"logins": [secret]})]
    *_, last = releases.from_state(state)
    assert (last.values, last.secrets, last.after) == ({"logins": ["hunter2"]}, ["hunter2"], {"ns/first"})


def test_passwords_in_clear_and_logins_in_addresses_are_hidden_but_names_of_secrets_are_not():
    values = {"adminPassword": 'say "a"', "existingSecret": "logins", "env": [{"name": "HF_TOKEN", "value": "hf"}]}
    text = r'"say \"a\"" c2F5ICJhIg== logins hf shfmt https://robot:pw@charts.example/a@b'
    hidden = '"[secret]" [secret] logins [secret] shfmt https://[secret]@charts.example/a@b'
    assert redact(text, Release("app", "ns", Source("app"), values)) == hidden
