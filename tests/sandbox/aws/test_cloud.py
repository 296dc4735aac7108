"""The sandbox's AWS refuses what AWS documents that it refuses, and its tokens follow access entries."""

import base64
import json
import subprocess
import uuid
from types import SimpleNamespace

import pytest
import urllib3
from botocore.exceptions import ClientError

from gpuyard.sandbox.aws import DEPLOYER_ARN, client, create_existing_vpc, eks_change_file, tokens, write_shim

pytestmark = pytest.mark.sandbox

REGION = "eu-central-1"
TEAM = "arn:aws:iam::123456789012:role/research"
ADMIN_POLICY = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy"


@pytest.fixture(scope="module")
def world(cloud):
    ec2, eks, fsx, iam = (client(cloud, service, REGION) for service in ("ec2", "eks", "fsx", "iam"))

    def role(service):
        trust = {"Statement": [{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": service}}]}
        return iam.create_role(RoleName=service, AssumeRolePolicyDocument=json.dumps(trust))["Role"]["Arn"]

    vpc = ec2.create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]
    subnets = [
        ec2.create_subnet(VpcId=vpc, CidrBlock=f"10.0.{n}.0/24", AvailabilityZone=REGION + zone)["Subnet"]["SubnetId"]
        for n, zone in enumerate("abc")
    ]
    roles = {name: role(f"{name}.amazonaws.com") for name in ("eks", "ec2")}
    cluster = eks.create_cluster(
        name="c",
        version="1.34",
        roleArn=roles["eks"],
        resourcesVpcConfig={"subnetIds": subnets[:2]},
        accessConfig={"authenticationMode": "API", "bootstrapClusterCreatorAdminPermissions": False},
    )["cluster"]
    return SimpleNamespace(**locals())


def node_group(world, template=None, **changes):
    name = uuid.uuid4().hex
    if template is not None:
        world.ec2.create_launch_template(LaunchTemplateName=name, LaunchTemplateData=template)
        changes["launchTemplate"] = {"name": name}
    request = {"scalingConfig": {"minSize": 0, "desiredSize": 1, "maxSize": 1}, "nodeRole": world.roles["ec2"]}
    return world.eks.create_nodegroup(
        clusterName="c", nodegroupName=name, subnets=world.subnets[:1], **request | changes
    )


def whose(cloud, token):
    review = {"apiVersion": "authentication.k8s.io/v1", "kind": "TokenReview", "spec": {"token": token}}
    return urllib3.request("POST", f"http://127.0.0.1:{cloud.ports.token_review}/", json=review).json()["status"]


def test_a_cluster_is_the_local_api_server_and_has_a_security_group(cloud, world):
    assert world.cluster["endpoint"] == cloud.api_server
    assert base64.b64decode(world.cluster["certificateAuthority"]["data"]) == b"certificate"
    group_id = world.cluster["resourcesVpcConfig"]["clusterSecurityGroupId"]
    [group] = world.ec2.describe_security_groups(GroupIds=[group_id])["SecurityGroups"]
    assert group["IpPermissions"][0]["UserIdGroupPairs"][0]["GroupId"] == group_id
    assert eks_change_file(cloud).read_text() == REGION


@pytest.mark.parametrize(
    ("template", "changes", "message"),
    [
        ({"IamInstanceProfile": {"Name": "nodes"}}, {}, "instance profile"),
        ({"NetworkInterfaces": [{"SubnetId": "subnet-0123abcd"}]}, {}, "subnet"),
        ({"InstanceType": "g6.xlarge"}, {"instanceTypes": ["g6.xlarge"]}, "instance type"),
        ({"InstanceType": "g6.xlarge"}, {"diskSize": 100}, "disk size"),
        ({"InstanceType": "p5.48xlarge"}, {"capacityType": "CAPACITY_BLOCK"}, "capacity-block"),
        ({"UserData": base64.b64encode(b"#!/bin/sh\n").decode()}, {}, "MIME"),
        (None, {"scalingConfig": {"minSize": 2, "desiredSize": 1, "maxSize": 3}}, "Minimum capacity 2"),
        (None, {"version": "1.35"}, "newer than the cluster"),
        (None, {"releaseVersion": "1.33.5-20251001"}, "not valid for kubernetes version 1.34"),
        (None, {"nodeRole": TEAM}, "does not exist"),
    ],
)
def test_a_node_group_that_eks_refuses_is_refused(world, template, changes, message):
    with pytest.raises(ClientError, match=f"InvalidParameterException.*{message}"):
        node_group(world, template, **changes)


def test_a_node_group_creates_its_roles_access_entry_and_blocks_the_clusters_deletion(world):
    name = node_group(world)["nodegroup"]["nodegroupName"]
    with pytest.raises(ClientError, match="already in use"):
        world.eks.create_access_entry(clusterName="c", principalArn=world.roles["ec2"], type="EC2_LINUX")
    with pytest.raises(ClientError, match="nodegroups attached"):
        world.eks.delete_cluster(name="c")
    world.eks.delete_nodegroup(clusterName="c", nodegroupName=name)
    assert world.roles["ec2"] not in world.eks.list_access_entries(clusterName="c")["accessEntries"]


def test_a_cluster_neither_skips_a_version_nor_gains_a_zone(world):
    with pytest.raises(ClientError, match=r"from 1\.34 to 1\.36"):
        world.eks.update_cluster_version(name="c", version="1.36")
    with pytest.raises(ClientError, match="exact set of AZs"):
        world.eks.update_cluster_config(name="c", resourcesVpcConfig={"subnetIds": world.subnets})


def test_a_pod_identity_needs_a_role_that_trusts_pods(world):
    with pytest.raises(ClientError, match=r"pods\.eks\.amazonaws\.com"):
        world.eks.create_pod_identity_association(
            clusterName="c", namespace="a", serviceAccount="b", roleArn=world.roles["ec2"]
        )


def test_lustre_needs_port_988_open_and_a_size_that_fsx_sells(world):
    group = world.ec2.create_security_group(GroupName="lustre", Description="-", VpcId=world.vpc)["GroupId"]
    request = {"FileSystemType": "LUSTRE", "SubnetIds": world.subnets[:1], "SecurityGroupIds": [group]}
    request["LustreConfiguration"] = {"DeploymentType": "SCRATCH_2"}
    with pytest.raises(ClientError, match="port 988"):
        world.fsx.create_file_system(**request, StorageCapacity=1200)
    world.ec2.authorize_security_group_ingress(
        GroupId=group, IpProtocol="tcp", FromPort=988, ToPort=988, CidrIp="10.0.0.0/16"
    )
    with pytest.raises(ClientError, match="3600 GiB"):
        world.fsx.create_file_system(**request, StorageCapacity=3600)
    assert world.fsx.create_file_system(**request, StorageCapacity=4800)["FileSystem"]["Lifecycle"] == "AVAILABLE"


def test_a_users_own_vpc_exists_under_its_ids(cloud):
    subnets = {"ap-south-1a": "subnet-0aaaaaaaaaaaaaaaa", "ap-south-1b": "subnet-0bbbbbbbbbbbbbbbb"}
    create_existing_vpc(cloud, "vpc-0123456789abcdef0", subnets)
    in_vpc = [{"Name": "vpc-id", "Values": ["vpc-0123456789abcdef0"]}]
    found = client(cloud, "ec2", "ap-south-1").describe_subnets(Filters=in_vpc)["Subnets"]
    assert {subnet["AvailabilityZone"]: subnet["SubnetId"] for subnet in found} == subnets


def test_a_call_that_nobody_answers_fails_at_once_and_says_so(world):
    with pytest.raises(ClientError, match=r"SandboxError.*list_insights"):
        world.eks.list_insights(clusterName="c")


def test_a_tokens_rights_follow_the_access_entry(cloud, world, tmp_path):
    write_shim(cloud, tmp_path)
    command = [tmp_path / "aws", "--region", REGION, "eks", "get-token", "--cluster-name", "c", "--role-arn", TEAM]
    token = json.loads(subprocess.check_output(command))["status"]["token"]
    entry = {"clusterName": "c", "principalArn": TEAM}
    assert whose(cloud, token) == {"authenticated": False}

    world.eks.create_access_entry(**entry, kubernetesGroups=["scientists"])
    user = {"username": "arn:aws:sts::123456789012:assumed-role/research/sandbox", "groups": ["scientists"]}
    assert whose(cloud, token) == {"authenticated": True, "user": user}

    world.eks.associate_access_policy(
        **entry, policyArn=ADMIN_POLICY, accessScope={"type": "namespace", "namespaces": ["a"]}
    )
    assert whose(cloud, token)["user"]["groups"] == ["scientists"]
    world.eks.associate_access_policy(**entry, policyArn=ADMIN_POLICY, accessScope={"type": "cluster"})
    assert whose(cloud, token)["user"]["groups"] == ["scientists", "system:masters"]
    assert whose(cloud, tokens.issue(b"another sandbox's key", "c", TEAM)) == {"authenticated": False}

    world.eks.delete_access_entry(**entry)
    assert whose(cloud, token) == {"authenticated": False}


def test_the_creator_has_no_rights_unless_it_asks_for_them(cloud, world):
    assert whose(cloud, tokens.issue(b"kubeconfig", "c", DEPLOYER_ARN)) == {"authenticated": False}


def test_a_bucket_keeps_the_tags_that_it_was_created_with_and_prefix_lists_have_ranges(cloud):
    s3, tags = client(cloud, "s3", REGION), [{"Key": "team", "Value": "a&b"}]
    s3.create_bucket(Bucket="tagged", CreateBucketConfiguration={"LocationConstraint": REGION, "Tags": tags})
    assert s3.get_bucket_tagging(Bucket="tagged")["TagSet"] == tags
    of_s3 = [{"Name": "prefix-list-name", "Values": [f"com.amazonaws.{REGION}.s3"]}]
    (found,) = client(cloud, "ec2", REGION).describe_prefix_lists(Filters=of_s3)["PrefixLists"]
    assert "52.216.0.0/15" in found["Cidrs"]


def test_a_call_that_an_sdk_sends_again_is_done_once(cloud):
    ec2, block = client(cloud, "ec2", REGION), "10.77.0.0/16"
    # botocore sends a request again if a handler gives it a delay.
    ec2.meta.events.register_first("needs-retry.ec2.CreateVpc", lambda attempts, **_: 0 if attempts == 1 else None)
    made = ec2.create_vpc(CidrBlock=block)
    assert made["ResponseMetadata"]["RetryAttempts"] == 1
    assert [each["VpcId"] for each in ec2.describe_vpcs()["Vpcs"] if each["CidrBlock"] == block] == [
        made["Vpc"]["VpcId"]
    ]
