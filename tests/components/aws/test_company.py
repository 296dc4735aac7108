"""What examples/company declares."""

import json
from base64 import b64decode

import pytest

from support.eks import actions, company_keys, named, rendered_company, statements

pytestmark = pytest.mark.sandbox

ACCOUNT = "arn:aws:iam::111122223333"


@pytest.fixture(scope="module")
def company():
    return rendered_company()


def test_every_new_role_has_the_boundary_and_the_path(company):
    roles = [each["inputs"] for each in company.of("iam/role:Role")]
    assert {(each["permissionsBoundary"], each["path"]) for each in roles} == {
        (f"{ACCOUNT}:policy/platform/boundary", "/platform/")
    }


def test_roles_that_exist_are_used_and_get_nothing_attached(company):
    assert company.one("eks/cluster:Cluster")["inputs"]["roleArn"] == f"{ACCOUNT}:role/platform/eks-cluster"
    assert {each["inputs"]["nodeRoleArn"] for each in company.of("NodeGroup")} == {f"{ACCOUNT}:role/platform/eks-nodes"}
    attached = (*company.of("RolePolicy"), *company.of("RolePolicyAttachment"))
    assert all(each["inputs"]["role"].startswith("${") for each in attached)


def test_no_network_key_or_store_of_the_users_is_declared(company):
    assert not [
        each for kind in ("Vpc", "Subnet", "NatGateway", "Key", "LustreFileSystem") for each in company.of(kind)
    ]
    assert [each["name"] for kind in ("Bucket", "BucketPolicy") for each in company.of(kind)] == 2 * ["company-models"]
    assert [each["name"] for kind in ("FileSystem", "FileSystemPolicy") for each in company.of(kind)] == 2 * [
        "company-home"
    ]
    assert all("home" in each["name"] for each in company.of("MountTarget"))
    key = company.one("eks/cluster:Cluster")["inputs"]["encryptionConfig"]["provider"]["keyArn"]
    assert key == company_keys()["eks"]["kmsKey"]


def test_the_private_endpoint_admits_the_listed_networks_through_a_group_that_no_node_has(company):
    network = company.one("eks/cluster:Cluster")["inputs"]["vpcConfig"]
    assert (network["endpointPublicAccess"], network["securityGroupIds"]) == (False, ["${company-api.id}"])
    rule = company.one("SecurityGroupIngressRule", "company-api")["inputs"]
    assert (rule["cidrIpv4"], rule["fromPort"], rule["toPort"]) == ("10.0.0.0/8", 443, 443)


def test_nodes_wait_for_the_endpoints_without_which_they_cannot_join(company):
    endpoints = {
        each["inputs"]["serviceName"].removeprefix("com.amazonaws.us-west-2."): each
        for each in company.of("VpcEndpoint")
    }
    assert endpoints.keys() == {"ec2", "ecr.api", "ecr.dkr", "eks", "eks-auth", "sts"}
    system = company.one("NodeGroup", "system")
    assert all(each["inputs"]["privateDnsEnabled"] and company.depends(system, each) for each in endpoints.values())


def test_nodes_use_the_proxy_except_for_private_addresses_and_endpoints(company):
    text = b64decode(company.one("LaunchTemplate", "system")["inputs"]["userData"]).decode()
    assert company_keys()["eks"]["caBundle"] in text
    (config,) = (json.loads(line) for line in text.splitlines() if line.startswith("{"))
    environment = config["spec"]["instance"]["environment"]["default"]
    assert environment["HTTPS_PROXY"] == environment["https_proxy"] == "http://proxy.corp.example:3128"
    near = {"169.254.169.254", "10.0.0.0/8", ".eks.amazonaws.com", ".dkr.ecr.us-west-2.amazonaws.com", ".corp.example"}
    assert near | {"s3.us-west-2.amazonaws.com"} <= set(environment["NO_PROXY"].split(","))


def test_people_log_in_under_names_that_cannot_be_taken_for_others(company):
    oidc = company.one("IdentityProviderConfig")["inputs"]["oidc"]
    assert (oidc["issuerUrl"], oidc["clientId"]) == ("https://login.corp.example", "kubernetes")
    assert (oidc["groupsClaim"], oidc["usernamePrefix"]) == ("groups", "oidc:")


def test_a_teams_role_has_its_buckets_their_key_and_its_named_policies(company):
    rights = statements(company.one("RolePolicy", "pods-research"))
    assert [each["Resource"] for each in rights if "s3:PutObject" in each["Action"]] == ["${company-models.arn}/*"]
    assert "${company-archive.arn}/*" in [each["Resource"] for each in rights if "s3:GetObject" in each["Action"]]
    assert [each["Resource"] for each in rights if "kms:GenerateDataKey" in each["Action"]] == [
        company_keys()["storage"]["models"]["kmsKey"]
    ]
    assert company.one("RolePolicyAttachment", "pods")["inputs"]["policyArn"] == f"{ACCOUNT}:policy/ml/feature-store"


def test_the_driver_may_only_read_a_bucket_that_no_team_writes(company):
    assert actions(named(company, "RolePolicy", "company-archive")) == {"s3:ListBucket", "s3:GetObject"}


def test_local_volumes_are_on_the_nvme_array_of_the_named_pools(company):
    (topology,) = company.one("StorageClass", "cache")["inputs"]["allowedTopologies"]
    assert topology == {"matchLabelExpressions": [{"key": "gpuyard.io/pool", "values": ["train"]}]}
    assert '"/mnt/k8s-disks/0/volumes"' in company.one("ConfigMap", "company-local")["inputs"]["data"]["config.json"]
