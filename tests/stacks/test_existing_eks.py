"""What a stack declares in an EKS cluster that somebody else made."""

import json
from base64 import b64decode

import pytest

from gpuyard.stacks import AiCluster
from support.existing_eks import WITHOUT_AWS, shared
from support.rendering import rendered_program

ROLES = {key: f"arn:aws:iam::123456789012:role/owner/{key}" for key in ("efs", "s3", "karpenterNodes")}
BURST = {"instanceType": "g6.xlarge", "provisioner": "karpenter", "nodes": {"min": 0, "max": 2}}
EVERYTHING = [
    *("aws-ebs-csi-driver", "aws-efs-csi-driver", "aws-fsx-csi-driver", "aws-mountpoint-s3-csi-driver"),
    *("aws-efa-k8s-device-plugin", "cluster-autoscaler", "karpenter", "eks-pod-identity-agent"),
]


def resources(edits):
    cluster = shared(edits)
    return rendered_program(lambda: AiCluster(cluster.name, cluster).export())


def releases(found):
    return {each["inputs"]["name"] for each in found.of("Release")}


@pytest.fixture(scope="module")
def bare():
    """The cluster has no add-on, and the file uses them all."""
    return resources({"existing.installed": None, "pools.burst": BURST, "health": True, "services.mlflow": True})


@pytest.fixture(scope="module")
def equipped():
    return resources({"existing.installed": EVERYTHING, "existing.eks.iam.roles": ROLES, "pools.burst": BURST})


def test_it_declares_no_control_plane_network_or_system_pool(bare):
    for kind in ("eks/cluster:Cluster", "ec2/vpc:Vpc", "ec2/subnet:Subnet", "DeployerAccess", "NodeRepair"):
        assert not bare.of(kind)
    assert {each["name"] for each in bare.of("eks/nodeGroup:NodeGroup")} == {"ml-train", "ml-try"}
    assert bare.of("rds/instance:Instance")


def test_only_interfaces_in_its_own_security_groups_are_swept(bare):
    assert [each["inputs"]["scope"] for each in bare.of("InterfaceSweep")] == [{"group-id": "${ml-train-efa.id}"}]


def test_an_eks_addon_never_takes_over_the_owners_own_installation(bare):
    addons = {each["inputs"]["addonName"]: each for each in bare.of("eks/addon:Addon")}
    assert addons.keys() == {EVERYTHING[0], EVERYTHING[1], EVERYTHING[3], EVERYTHING[7]}
    assert {each["inputs"]["resolveConflictsOnCreate"] for each in addons.values()} == {"NONE"}
    assert bare.depends(addons["aws-ebs-csi-driver"], addons["eks-pod-identity-agent"])


def test_its_autoscaler_finds_and_may_resize_only_its_own_groups(bare):
    assert "gpuyard.io/added-by=ml" in bare.release("cluster-autoscaler")["inputs"]["values"]["autoDiscovery"]["tags"]
    assert bare.one("autoscaling/tag:Tag", "ml-try-gpuyard.io/added-by")["inputs"]["tag"]["value"] == "ml"
    policy = json.loads(bare.one("iam/rolePolicy:RolePolicy", "autoscaler")["inputs"]["policy"])
    assert policy["Statement"][1]["Condition"]["StringEquals"]["aws:ResourceTag/gpuyard.io/added-by"] == "ml"


def test_new_nodes_may_run_a_vpc_cni_that_has_no_role(bare):
    attached = {each["name"] for each in bare.of("iam/rolePolicyAttachment:RolePolicyAttachment")}
    assert attached >= {"ml-nodes-AmazonEKS_CNI_Policy", "ml-karpenter-nodes-AmazonEKS_CNI_Policy"}


def test_no_storage_class_becomes_the_default(bare):
    classes = {each["inputs"]["metadata"]["name"]: each["inputs"]["metadata"] for each in bare.of("StorageClass")}
    assert classes.keys() == {"gpuyard-gp3", "fast"}
    assert "is-default-class" not in json.dumps(classes)


def test_what_the_cluster_has_is_not_installed_again(bare, equipped):
    charts = {"aws-fsx-csi-driver", "aws-efa-k8s-device-plugin", "cluster-autoscaler", "karpenter", "karpenter-crd"}
    assert charts <= releases(bare) and not charts & releases(equipped)
    assert not equipped.of("eks/addon:Addon") and not equipped.of("sqs/queue:Queue")
    assert {each["inputs"]["namespace"] for each in equipped.of("PodIdentityAssociation")} == {"research"}


def test_new_stores_and_nodes_use_the_owners_roles_without_changing_them(equipped):
    assert equipped.one("EC2NodeClass")["inputs"]["spec"]["role"] == "karpenterNodes"
    for kind, role in (("efs/fileSystemPolicy:FileSystemPolicy", "efs"), ("s3/bucketPolicy:BucketPolicy", "s3")):
        statements = json.loads(equipped.one(kind)["inputs"]["policy"])["Statement"]
        assert {each["Principal"]["AWS"] for each in statements if each["Effect"] == "Allow"} == {ROLES[role]}
    assert {each["name"] for each in equipped.of("iam/rolePolicy:RolePolicy")} == {"ml-pods-research"}


def test_without_the_section_nothing_is_in_aws_and_the_efa_plugin_finds_the_pool():
    found = resources(WITHOUT_AWS)
    assert [each["type"] for each in found if each["type"].startswith("aws:")] == [] and not found.of("ExistingCluster")
    values = found.release("aws-efa-k8s-device-plugin")["inputs"]["values"]
    assert values["supportedInstanceLabels"] == {"keys": ["gpuyard.io/pool"], "values": ["train"]}
    assert "nodeSelector" not in values


def test_new_nodes_are_not_isolated_from_the_owners_device_plugin(bare):
    def user_data(found):
        return b64decode(found.one("ec2/launchTemplate:LaunchTemplate", "try")["inputs"]["userData"]).decode()

    script = shared().pools["try"].accelerator.isolation.user_data
    assert script in user_data(bare)
    assert script not in user_data(resources({"existing.installed": ["device-plugin"]}))
