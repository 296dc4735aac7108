"""What `gpuyard kubeconfig` prints and refuses. tests/stacks/test_day_two.py logs in with the result."""

from base64 import b64decode

import pytest
import yaml
from typer.testing import CliRunner

from gpuyard.cli.main import app
from gpuyard.operations.sites.eks import operations
from support.stacks import stack_file

OIDC = {"issuer": "https://login.example", "clientId": "kubernetes", "scopes": "groups"}
ROLE = "arn:aws:iam::123456789012:role/"
TWO_ROLES = {"teams.research.awsRoles": {f"{ROLE}research": "scientist", f"{ROLE}AWSReservedSSO_ML_0a": "viewer"}}
KUBELOGIN = [
    *("kubectl", "oidc-login", "get-token"),
    *("--oidc-issuer-url=https://login.example", "--oidc-client-id=kubernetes", "--oidc-extra-scope=groups"),
]
GET_TOKEN = ["aws", "eks", "get-token", "--cluster-name", "prod", "--region", "us-west-2", "--output", "json"]


@pytest.fixture
def run(tmp_path, monkeypatch):
    (tmp_path / "ca.crt").write_text("the authority")
    own = {
        "clusters": [{"name": "c", "cluster": {"server": "https://lab.example", "certificate-authority": "ca.crt"}}],
        "users": [{"name": "admin", "user": {"token": "top-secret"}}],
        "contexts": [{"name": "lab", "context": {"cluster": "c", "user": "admin"}}],
    }
    (tmp_path / "config").write_text(yaml.safe_dump(own))
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "config"))
    monkeypatch.setattr(operations, "eks_server", lambda name, region: {"server": "https://eks.example"})

    def invoke(stack, edits, options):
        file = stack_file(tmp_path, stack, edits)
        return CliRunner().invoke(app, ["kubeconfig", str(file), *options.split()], env={"COLUMNS": "300"})

    return invoke


def login(result):
    assert result.exit_code == 0, result.output
    (user,) = yaml.safe_load(result.stdout)["users"]
    assert user["user"].keys() == {"exec"}
    return [user["user"]["exec"]["command"], *user["user"]["exec"]["args"]]


def test_on_an_existing_cluster_it_copies_the_server_and_none_of_the_credentials(run):
    result = run("onprem", {"existing.oidc": OIDC}, "--team vision")
    assert login(result) == KUBELOGIN
    printed = yaml.safe_load(result.stdout)
    assert printed["clusters"][0]["cluster"]["server"] == "https://lab.example"
    assert b64decode(printed["clusters"][0]["cluster"]["certificate-authority-data"]) == b"the authority"
    assert printed["contexts"][0]["context"]["namespace"] == "vision"
    assert "top-secret" not in result.output


@pytest.mark.parametrize(
    ("edits", "options", "command"),
    [
        ({}, "--team research", [*GET_TOKEN, "--role-arn", f"{ROLE}research"]),
        ({}, "--team research --no-assume", GET_TOKEN),
        (TWO_ROLES, "--team research --role research", [*GET_TOKEN, "--role-arn", f"{ROLE}research"]),
        (TWO_ROLES, "--team research --role AWSReservedSSO_ML_0a", GET_TOKEN),
        ({"eks.oidc": OIDC}, "--team product", [*KUBELOGIN, "--oidc-extra-scope=email"]),
        ({"eks.oidc": OIDC | {"usernameClaim": "sub"}}, "--team research --oidc", KUBELOGIN),
    ],
)
def test_on_eks_it_logs_in_as_the_team_can(run, edits, options, command):
    assert login(run("prod", edits, options)) == command


@pytest.mark.parametrize(
    ("stack", "edits", "options", "code", "says"),
    [
        ("prod", {}, "--team reserch", 2, "Did you mean research?"),
        ("prod", TWO_ROLES, "--team research", 2, "Name one of research's"),
        ("prod", {}, "--team research --role platform-admin", 2, "Name one of research's"),
        ("prod", {}, "--team product", 1, "it needs awsRoles, or groups and eks.oidc"),
        ("onprem", {}, "--team vision", 1, "existing.oidc"),
        ("onprem", {"existing.oidc": OIDC, "existing.context": "gone"}, "--team vision", 1, "the context gone"),
    ],
)
def test_a_mistake_is_named_and_prints_no_kubeconfig(run, stack, edits, options, code, says):
    result = run(stack, edits, options)
    assert (result.exit_code, result.stdout) == (code, "")
    assert says in result.stderr
