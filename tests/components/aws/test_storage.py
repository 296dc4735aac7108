import json

import pulumi
import pytest

from gpuyard.components.aws.storage.ebs import EbsStorage
from gpuyard.components.aws.storage.lustre import LustreDriver, LustreStore
from gpuyard.spec.storage import EbsSpec, LustreSpec
from support.eks import TARGET, actions, named, statements
from support.rendering import rendered, rendered_program

KEY = "arn:aws:kms:us-west-2:123456789012:key/1234"
NODES = "${prod.vpcConfig.clusterSecurityGroupId}"


@pytest.fixture(scope="module")
def prod():
    return rendered("prod")


@pytest.fixture(scope="module")
def volumes(prod):
    return {each["inputs"]["metadata"]["name"]: each["inputs"]["spec"] for each in prod.of("PersistentVolume")}


def lustre_alone(**keys):
    spec = LustreSpec(**{"size": "1200Gi", "zone": "us-west-2b"} | keys)
    return rendered_program(lambda: LustreStore("s", "s", spec, TARGET, LustreDriver("driver")))


def test_block_volumes_are_encrypted_and_wait_for_their_pod(prod):
    classes = {each["inputs"]["metadata"]["name"]: each["inputs"] for each in prod.of("StorageClass")}
    assert {name: each["parameters"]["type"] for name, each in classes.items()} == {"gp3": "gp3", "scratch": "io2"}
    assert {(each["parameters"]["encrypted"], each["volumeBindingMode"]) for each in classes.values()} == {
        ("true", "WaitForFirstConsumer")
    }
    assert "annotations" in classes["gp3"]["metadata"] and "annotations" not in classes["scratch"]["metadata"]


def test_the_ebs_driver_may_use_a_classs_key_and_no_other(prod):
    ebs = rendered_program(lambda: EbsStorage("ebs", {"safe": EbsSpec(kms_key=KEY)}, TARGET))
    assert ebs.one("StorageClass")["inputs"]["parameters"]["kmsKeyId"] == KEY
    assert [each["Resource"] for each in statements(ebs.one("RolePolicy"))] == [[KEY], [KEY]]
    assert {"kms:CreateGrant", "kms:GenerateDataKeyWithoutPlaintext", "kms:Decrypt"} <= actions(ebs.one("RolePolicy"))
    assert ebs.depends(ebs.one("Addon"), ebs.one("RolePolicy"))


def test_the_drivers_node_pods_tolerate_every_taint(prod):
    for name in ("ebs", "s3"):
        assert json.loads(prod.one("Addon", name)["inputs"]["configurationValues"])["node"]["tolerateAllTaints"]
    assert prod.release("aws-fsx-csi-driver")["inputs"]["values"]["node"]["tolerateAllTaints"]


def test_efs_has_a_mount_target_in_every_zone_that_admits_the_nodes(prod):
    targets, rule = prod.of("MountTarget"), prod.one("SecurityGroupIngressRule", "home")
    assert [each["inputs"]["subnetId"] for each in targets] == [f"${{prod-us-west-2{z}-private.id}}" for z in "abc"]
    assert (rule["inputs"]["fromPort"], rule["inputs"]["referencedSecurityGroupId"]) == (2049, NODES)
    volume = named(prod, "PersistentVolume", "prod-team-research.home")
    assert all(prod.depends(volume, each) for each in (*targets, rule, prod.one("FileSystemPolicy")))


def test_efs_itself_refuses_writes_through_the_readers_access_point(prod):
    allowed = {
        each["Condition"]["StringEquals"]["elasticfilesystem:AccessPointArn"]: each["Action"]
        for each in statements(prod.one("FileSystemPolicy"))
        if each["Effect"] == "Allow" and each["Principal"] == {"AWS": "${prod-efs.arn}"}
    }
    assert allowed == {
        "${prod-home.read.arn}": ["elasticfilesystem:ClientMount"],
        "${prod-home.write.arn}": ["elasticfilesystem:ClientMount", "elasticfilesystem:ClientWrite"],
    }


@pytest.mark.parametrize("owner", [0, 1000])
def test_efs_allows_root_only_if_root_is_the_owner(owner):
    policy = rendered("dev", {"storage.datasets.owner": owner}).one("FileSystemPolicy")["inputs"]["policy"]
    assert ("ClientRootAccess" in policy) == (owner == 0)


def test_lustre_waits_for_its_ports_to_be_open_from_the_nodes_and_itself_and_back(prod):
    group, rules = "${prod-datasets.id}", [r for r in prod.of("SecurityGroupIngressRule") if "datasets" in r["name"]]
    keys = ("referencedSecurityGroupId", "securityGroupId", "fromPort", "toPort")
    assert {tuple(each["inputs"][key] for key in keys) for each in rules} == {
        (*way, *ports)
        for way in ((NODES, group), (group, group), (group, NODES))
        for ports in ((988, 988), (1018, 1023))
    }
    assert all(prod.depends(prod.one("LustreFileSystem"), rule) for rule in rules)
    assert prod.one("LustreFileSystem")["inputs"]["storageCapacity"] == 4800


def test_a_link_to_s3_never_passes_a_deletion_on():
    link = lustre_alone(s3="s3://corp/data", export=True).one("DataRepositoryAssociation")["inputs"]
    assert (link["dataRepositoryPath"], link["s3"]["autoExportPolicy"]) == (
        "s3://corp/data",
        {"events": ["NEW", "CHANGED"]},
    )


def test_a_retained_lustre_keeps_its_group_but_lets_go_of_the_clusters():
    kept = {
        each["name"]: each["retainOnDelete"] for each in lustre_alone(retain=True) if each["type"].startswith("aws:")
    }
    assert {name for name, retained in kept.items() if retained} == {"s", "s.988-self", "s.1018-self"}


def test_a_store_in_somebody_elses_stack_is_still_checked_by_the_rules():
    with pytest.raises(pulumi.RunError, match="1200Gi or 2400Gi"):
        lustre_alone(size="2000Gi")


def test_a_reader_mounts_read_only_whatever_its_pod_says(volumes):
    assert "ro" in volumes["research.datasets.read"]["mountOptions"]
    assert "read-only" in volumes["product.models.read"]["mountOptions"]
    assert "allow-delete" not in volumes["product.models.read"]["mountOptions"]
    assert not {"ro", "read-only"} & set(volumes["research.models.write"]["mountOptions"])


def test_no_volume_has_a_mode_that_the_efs_and_lustre_drivers_refuse(volumes):
    assert {mode for volume in volumes.values() for mode in volume["accessModes"]} == {"ReadWriteMany"}


def test_a_team_has_a_volume_only_on_what_it_was_given_and_no_class_makes_more(prod, volumes):
    claims = {(each["claimRef"]["namespace"], each["claimRef"]["name"]) for each in volumes.values()}
    assert {claim for claim in claims if claim[0] in ("research", "product")} == {
        *(("research", "datasets"), ("research", "home"), ("research", "models"), ("product", "models"))
    }
    assert {each["persistentVolumeReclaimPolicy"] for each in volumes.values()} == {"Retain"}
    assert {each["inputs"]["provisioner"] for each in prod.of("StorageClass")} == {"ebs.csi.aws.com"}


def test_a_teams_pods_have_its_own_access_to_its_buckets(prod):
    assert actions(prod.one("RolePolicy", "pods-product")) == {"s3:ListBucket", "s3:GetObject"}
    assert "s3:PutObject" in actions(prod.one("RolePolicy", "pods-research"))
    bound = [each for each in prod.of("PodIdentityAssociation") if each["inputs"]["namespace"] == "product"]
    assert {(each["inputs"]["serviceAccount"], each["inputs"]["roleArn"]) for each in bound} == {
        (account, "${prod-pods-product.arn}") for account in ("default", "training", "inference")
    }
    assert all(prod.depends(prod.one("Namespace", "team-product"), each) for each in bound)


def test_a_protected_bucket_is_private_and_cannot_be_emptied_by_a_delete(prod):
    assert prod.one("Bucket")["inputs"]["forceDestroy"] is False
    assert list(prod.one("BucketPublicAccessBlock")["inputs"].values()).count(True) == 4


def test_the_ebs_driver_outlives_the_teams_namespaces_so_that_their_volumes_are_deleted(prod):
    assert prod.depends(prod.one("Namespace", "team-research"), prod.one("Addon", "ebs"))
