import json
import re
from fnmatch import fnmatchcase

import boto3
import pytest

from gpuyard.components.aws.bootstrap import Bootstrap
from gpuyard.policies import pack_folder
from gpuyard.sandbox.aws import client
from gpuyard.spec.findings import Refused
from gpuyard.spec.sites.eks.bootstrap import BootstrapSpec
from support.rendering import rendered_program
from support.sandbox_fixtures import project, start_sandbox
from support.stacks import ROOT

GITHUB = "token.actions.githubusercontent.com"
BOUNDARY = "arn:aws:iam::123456789012:policy/boundary"
PROVIDER = f"arn:aws:iam::123456789012:oidc-provider/{GITHUB}"
LEAST = {"repository": "example/clusters", "environments": ["prod", "dev"]}
# IAM actions that are not named after their API's operation.
OTHER_NAMES = {
    *("iam:PassRole", "s3:ListBucket", "s3:DeleteObjectVersion", "s3:PutLifecycleConfiguration"),
}


@pytest.fixture(scope="module")
def governed():
    spec = BootstrapSpec.read(LEAST | {"permissionsBoundary": BOUNDARY, "path": "/ml/", "identityProvider": PROVIDER})
    return rendered_program(lambda: Bootstrap(spec.name, spec, "us-west-2"))


def statements(resources, role):
    return json.loads(resources.one("RolePolicy", role)["inputs"]["policy"])["Statement"]


@pytest.mark.parametrize(
    ("role", "subjects"), [("preview", ["pull_request"]), ("deploy", ["environment:dev", "environment:prod"])]
)
def test_each_role_trusts_exactly_its_own_jobs_of_one_repository(governed, role, subjects):
    inputs = governed.one("Role", role)["inputs"]
    (trust,) = json.loads(inputs["assumeRolePolicy"])["Statement"]
    assert trust["Principal"] == {"Federated": PROVIDER}
    assert trust["Condition"] == {
        "StringEquals": {
            f"{GITHUB}:aud": "sts.amazonaws.com",
            f"{GITHUB}:sub": [f"repo:example/clusters:{subject}" for subject in subjects],
        }
    }
    assert (inputs["path"], inputs["permissionsBoundary"]) == ("/ml/", BOUNDARY)
    assert governed.of("OpenIdConnectProvider") == []


def test_a_preview_changes_nothing_and_reads_no_bucket_but_the_states(governed):
    assert not [each for each in governed.of("RolePolicyAttachment") if "preview" in each["name"]]
    for statement in statements(governed, "preview"):
        for action in statement["Action"]:
            assert re.match(r"\w+:(Describe|Get|List|Decrypt)", action)
            assert statement["Resource"] != "*" or not action.startswith(("s3:", "kms:"))


def test_a_preview_can_describe_the_stores_that_exist_but_read_no_object():
    spec = BootstrapSpec.read(LEAST | {"buckets": "corp-archive"})
    *_, looking, buckets = statements(rendered_program(lambda: Bootstrap(spec.name, spec, "us-west-2")), "preview")
    assert {"elasticfilesystem:Describe*", "fsx:Describe*"} <= set(looking["Action"])
    assert (buckets["Action"], buckets["Resource"]) == (["s3:Get*", "s3:List*"], ["arn:aws:s3:::corp-archive"])


def test_a_deployment_makes_only_bounded_roles_below_the_path_and_cannot_widen_its_own(governed):
    allowed, lustre, denied = (each for each in statements(governed, "deploy") if "iam:PutRolePolicy" in each["Action"])
    assert allowed["Resource"] == "arn:aws:iam::*:role/ml/*"
    assert allowed["Condition"] == {"StringEquals": {"iam:PermissionsBoundary": BOUNDARY}}
    assert lustre["Resource"] == "arn:aws:iam::*:role/aws-service-role/s3.data-source.lustre.fsx.amazonaws.com/*"
    assert denied["Effect"] == "Deny"
    for role in governed.of("Role"):
        assert fnmatchcase(f"arn:aws:iam::123456789012:role/ml/{role['inputs']['namePrefix']}0", denied["Resource"])
    assert not fnmatchcase("arn:aws:iam::123456789012:role/ml/prod-nodes-0", denied["Resource"])


def test_every_action_is_one_that_aws_has(governed):
    session = boto3.Session()._session
    actions = {
        action for role in ("preview", "deploy") for each in statements(governed, role) for action in each["Action"]
    }
    for action in actions - OTHER_NAMES:
        service, name = action.replace("servicequotas", "service-quotas").replace("elasticfilesystem", "efs").split(":")
        assert any(fnmatchcase(each, name) for each in session.get_service_model(service).operation_names), action


@pytest.mark.parametrize(
    ("edits", "says"),
    [
        ({"repository": "example/*"}, "repository\n  'example/*' is not one GitHub repository"),
        ({"repository": "https://github.com/example/clusters"}, "Write it like OWNER@ID/NAME@ID"),
        ({"environments": "*"}, "is not one GitHub environment"),
        ({"environments": []}, "environments\n  .*at least 1"),
        ({"enviroments": ["dev"]}, "The keys are: name, repository, environments"),
    ],
)
def test_a_mistake_is_refused_by_name(edits, says):
    with pytest.raises(Refused, match=says.replace("/*", r"/\*")):
        BootstrapSpec.read(LEAST | edits)


@pytest.mark.full
def test_the_example_deploys_under_the_policy_pack_and_then_neither_changes_nor_can_be_destroyed():
    example = ROOT / "examples/bootstrap"
    with start_sandbox() as sandbox:
        stack = project(sandbox, example / "Pulumi.account.yaml", program=(example / "__main__.py").read_text())
        stack.up("--policy-pack", str(pack_folder()))
        outputs = stack.outputs()
        s3, kms, iam = (client(sandbox.layout, service, "us-west-2") for service in ("s3", "kms", "iam"))
        bucket = re.fullmatch(r"s3://(.+)\?region=us-west-2", outputs["backendUrl"])[1]
        key = re.fullmatch(r"awskms://(.+)\?region=us-west-2", outputs["secretsProvider"])[1]
        assert s3.get_bucket_versioning(Bucket=bucket)["Status"] == "Enabled"
        assert kms.get_key_rotation_status(KeyId=key)["KeyRotationEnabled"]
        deploy = iam.get_role(RoleName=outputs["deployRoleArn"].rpartition("/")[2])["Role"]
        (provider,) = iam.list_open_id_connect_providers()["OpenIDConnectProviderList"]
        assert deploy["AssumeRolePolicyDocument"]["Statement"][0]["Principal"] == {"Federated": provider["Arn"]}
        assert deploy["MaxSessionDuration"] == 21600
        assert stack.up("--refresh").changes == []
        assert "protected" in stack.pulumi("destroy", "--yes", check=False).output
        assert s3.get_bucket_versioning(Bucket=bucket)["Status"] == "Enabled"
