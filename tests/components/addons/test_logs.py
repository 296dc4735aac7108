"""What `services.logs` declares, and the parts of its reader that need no object store."""

import json
import subprocess
import sys
import threading
from dataclasses import replace
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from botocore.auth import S3SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import ContainerProvider, Credentials

from gpuyard.components.addons.logs import reader
from gpuyard.components.addons.logs.server.s3 import Keys, StoreError, pod_keys, signed_headers
from gpuyard.spec.addons.catalog import ADDONS
from gpuyard.spec.addons.conflicts import conflicts, conflicts_in
from gpuyard.spec.addons.record import always
from support.services import everything, object_store, of_services, render_edited, reviewed


def logs(site):
    return of_services(everything(site), "logs")


def command(resources):
    return resources.one("Deployment")["inputs"]["spec"]["template"]["spec"]["containers"][0]["command"]


def test_on_eks_vector_may_only_write_and_the_reader_only_read():
    def actions(account):
        policy = json.loads(logs("eks").one("RolePolicy", account)["inputs"]["policy"])
        association = logs("eks").one("PodIdentityAssociation", account)["inputs"]
        assert (association["namespace"], association["serviceAccount"]) == ("gpuyard-logs", account)
        return {action for statement in policy["Statement"] for action in statement["Action"]}

    assert actions(logs("eks").release("vector")["inputs"]["values"]["fullnameOverride"]) == {"s3:PutObject"}
    assert actions("reader") == {"s3:ListBucket", "s3:GetObject"}


def test_gpuyards_bucket_expires_logs_and_in_your_own_the_reader_does():
    rules = logs("eks").one("BucketLifecycleConfiguration")["inputs"]["rules"]
    assert [rule["expiration"] for rule in rules if "expiration" in rule] == [{"days": 30}]
    assert "--expire-days" not in command(logs("eks"))
    own = of_services(
        render_edited("eks", {"services.logs": {"keepDays": 7, "objectStore": object_store("x-y")}}), "logs"
    )
    assert command(own)[-2:] == ["--expire-days", "7"]
    assert [each["type"] for each in own if each["type"].startswith("aws:")] == []


def test_vector_reads_only_teams_logs_and_writes_where_the_reader_reads():
    values = logs("existing").release("vector")["inputs"]["values"]
    config, words = values["customConfig"], command(logs("existing"))
    selector = config["sources"]["pods"]["extra_namespace_label_selector"]
    assert selector == "kubernetes.io/metadata.name in (language,vision)"
    assert config["sinks"]["store"]["key_prefix"] == "gpuyard-logs/lab/{{`{{team}}/{{job}}`}}/%Y%m%dT%H%MZ/"
    assert words[words.index("--prefix") + 1] == "gpuyard-logs/lab"
    assert [each["hostPath"]["path"] for each in values["defaultVolumes"]] == ["/var/log/pods"]
    # Vector would take a dollar sign for a variable of its environment.
    assert "$" not in json.dumps(config)


def test_a_new_key_restarts_vector_and_the_reader():
    def annotations(resources):
        pod = of_services(resources, "logs").one("Deployment")["inputs"]["spec"]["template"]
        return pod["metadata"]["annotations"], resources.release("vector")["inputs"]["values"]["podAnnotations"]

    changed = render_edited("existing", {"services.logs.objectStore.secretKey": "hunter3"})
    assert all(new != old for new, old in zip(annotations(changed), annotations(everything("existing")), strict=True))


@pytest.mark.parametrize(
    ("edits", "rule", "path"),
    [
        ({"services.logs": True}, "service-needs", "services.logs"),
        ({"teams": None, "services": {"logs": {"objectStore": object_store("x-y")}}}, "service-needs", "services.logs"),
        ({"charts.vector.values.tolerations": []}, "chart-list", "charts.vector.values.tolerations"),
        (
            {"charts.vector.values.customConfig.sinks.store.key_prefix": "all/"},
            "chart-override",
            "charts.vector.values.customConfig.sinks.store.key_prefix",
        ),
    ],
)
def test_a_file_that_would_lose_or_mix_logs_is_refused(edits, rule, path):
    errors = [(each.rule, each.path) for each in reviewed("existing", edits).findings if each.severity == "error"]
    assert errors == [(rule, path)]


@pytest.mark.parametrize(("edits", "refused"), [({"services.logs": False}, False), ({}, True)])
def test_a_programs_own_vector_is_refused_only_while_the_service_is_on(edits, refused):
    parts = {"key": "my-vector", "namespace": "vector", "when": always, "monitors": (), "site_needs": None}
    own = replace(ADDONS["logs"], **parts)
    problems = [*conflicts([own]), *conflicts_in(replace(reviewed("existing", edits).cluster, own_addons=(own,)))]
    assert ["has a chart with the key vector" in each for each in problems] == [True] * refused


def test_the_readers_files_need_only_the_standard_library(tmp_path):
    for path, text in reader.sources().items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)
    result = subprocess.run([sys.executable, "-ES", tmp_path / "main.py", "--help"], capture_output=True, text=True)
    assert "--expire-days" in result.stdout, result.stderr


@pytest.mark.parametrize("session", [None, "a/b+c="])
@pytest.mark.parametrize("target", ["/logs/a/b%20c.log.gz", "/logs?list-type=2&prefix=a%2Fb%2F"])
def test_requests_are_signed_as_botocore_signs_them(target, session):
    host = "s3.us-west-2.amazonaws.com"
    theirs = AWSRequest("GET", f"https://{host}{target}")
    S3SigV4Auth(Credentials("id", "secret", session), "s3", "us-west-2").add_auth(theirs)
    now = datetime.strptime(theirs.headers["X-Amz-Date"], "%Y%m%dT%H%M%SZ").replace(tzinfo=UTC)
    ours = signed_headers("GET", host, target, "us-west-2", Keys("id", "secret", session), now)
    assert ours == {"host": host} | {name.lower(): value for name, value in theirs.headers.items()}


class _CredentialsEndpoint(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200 if self.headers["Authorization"] == "the-pods-token" else 400)
        self.end_headers()
        keys = {"AccessKeyId": "id", "SecretAccessKey": "secret", "Token": "session"}
        self.wfile.write(json.dumps(keys | {"Expiration": "2999-01-01T00:00:00Z"}).encode())


def test_the_reader_gets_its_keys_from_a_container_endpoint_as_botocore_does(tmp_path, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), _CredentialsEndpoint) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        (token := tmp_path / "token").write_text("the-pods-token")
        variables = {
            "AWS_CONTAINER_CREDENTIALS_FULL_URI": f"http://127.0.0.1:{server.server_port}/v1/credentials",
            "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE": str(token),
        }
        monkeypatch.delenv("AWS_ACCESS_KEY_ID", raising=False)
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        assert pod_keys() == ContainerProvider(variables).load().get_frozen_credentials()[:3]
        token.write_text("another")
        with pytest.raises(StoreError, match="got no keys from EKS Pod Identity"):
            pod_keys()
        server.shutdown()
