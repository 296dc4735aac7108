"""What guards stores, and backs them up, as far as a rendering shows it. The engine is in tests/stacks/test_data_*."""

import pytest

from gpuyard.components.dynamic.protection import refusal
from gpuyard.components.dynamic.rename_gate import RenameGateProvider
from gpuyard.components.rename_guard import RECORD, RENAME_GATE
from gpuyard.spec.addons.custom import CustomSpec
from gpuyard.spec.addons.services.argo_workflows import ArgoWorkflowsSpec
from gpuyard.spec.addons.services.mlflow import MlflowSpec
from gpuyard.spec.addons.services.velero import VeleroSpec
from gpuyard.spec.storage import EbsSpec, EfsSpec, LustreSpec, NfsSpec, S3Spec
from support.data_edits import BASE, EDITS, applied, reviewed_cluster
from support.rendering import rendered
from support.reviewing import found

LUSTRE = {
    "kind": "aws:fsx/lustreFileSystem:LustreFileSystem",
    "resource": "prod-datasets",
    "region": "us-west-2",
    "inputs": {"storageCapacity": 4800, "subnetIds": "subnet-a", "kmsKeyId": "key"},
}
DEPLOYED, LIFTED = LUSTRE | {"protected": True, "physicalId": "fs-1"}, LUSTRE | {"protected": False}


def lifted_with(**inputs):
    return LIFTED | {"inputs": LUSTRE["inputs"] | inputs}


@pytest.mark.parametrize(
    ("news", "cause"),
    [
        (lifted_with(storageCapacity=2400), "storageCapacity"),
        (lifted_with(subnetIds="subnet-b"), "subnetIds"),
        (lifted_with(kmsKeyId="other"), "kmsKeyId"),
        (LIFTED | {"region": "eu-west-1"}, "aws:region"),
        (LIFTED | {"physicalId": "fs-2", "inputs": {}}, "using fs-2 in its place"),
    ],
)
def test_losing_protected_data_takes_two_updates(news, cause):
    assert cause in refusal(DEPLOYED, news)
    assert "prod-datasets (fs-1) is protected" in refusal(DEPLOYED, news)
    assert refusal(DEPLOYED, LIFTED) is None
    assert refusal(LIFTED, news) is None


@pytest.mark.parametrize(
    "news",
    [lifted_with(storageCapacity=7200), lifted_with(kmsKeyId=None), LIFTED | {"physicalId": "fs-1", "inputs": {}}],
)
def test_what_deletes_nothing_may_come_with_lifting_protect(news):
    assert refusal(DEPLOYED, news) is None


@pytest.mark.parametrize("protect", [True, False])
def test_a_record_follows_a_protected_resource_and_goes_before_another(protect):
    resources = rendered("prod", {"protect": protect, "services.mlflow": True})
    holders = [each for each in resources if each["type"].endswith(("FileSystem", ":Bucket", ":Instance", ":Cluster"))]
    records = {(each["inputs"]["kind"], each["inputs"]["resource"]): each for each in resources.of(RECORD)}
    assert len(holders) == 6
    for holder in holders:
        record = records[holder["type"], holder["name"]]
        assert (resources.depends(record, holder), resources.depends(holder, record)) == (protect, not protect)
        assert record["protect"] == protect


@pytest.mark.parametrize(
    ("section", "model"),
    {
        "storage.datasets": LustreSpec,
        "storage.home": EfsSpec,
        "storage.models": S3Spec,
        "storage.scratch": EbsSpec,
        "storage.archive": NfsSpec,
        "services.mlflow": MlflowSpec,
        "services.velero": VeleroSpec,
        "services.argoWorkflows": ArgoWorkflowsSpec,
        "services.custom.labels": CustomSpec,
    }.items(),
)
def test_the_engine_is_tried_with_every_key_of_what_keeps_data(section, model):
    keys = {f"{section}.{field.alias or name}" for name, field in model.model_fields.items() if name != "kind"}
    assert keys <= EDITS.keys()
    assert [key for key in keys if not reviewed_cluster(applied(BASE, key, lift=True))] == []


@pytest.mark.parametrize(
    ("new", "refused"),
    [
        ({"b": True}, True),
        # The engine refuses these two itself, and the old file deploys again afterwards.
        ({"b": False}, False),
        ({}, False),
        ({"a": False, "b": True}, False),
    ],
)
def test_a_protected_store_is_not_created_beside_one_that_cannot_be_deleted(new, refused):
    assert bool(RenameGateProvider().check({"resources": {"a": True}}, {"resources": new}).failures) == refused
    assert not RenameGateProvider().check({"resources": {"a": False}}, {"resources": new}).failures


def test_the_gate_knows_the_stores_and_prometheuss_history_and_comes_before_them():
    prod = rendered("prod")
    gate = prod.one(RENAME_GATE)
    known = gate["inputs"]["resources"]
    assert known["the Bucket prod-models"] and known["the Namespace prod-monitoring"]
    assert prod.depends(prod.one("Bucket"), gate)


def test_only_efs_is_backed_up_by_default_and_no_backup_that_was_set_by_hand_is_ended():
    prod = rendered("prod")
    policy = prod.one("BackupPolicy")
    assert (policy["inputs"]["backupPolicy"], policy["retainOnDelete"]) == ({"status": "ENABLED"}, True)
    assert "automaticBackupRetentionDays" not in prod.one("LustreFileSystem")["inputs"]
    assert not prod.of("BucketVersioning")
    assert [rule["id"] for rule in prod.one("BucketLifecycleConfiguration")["inputs"]["rules"]] == [
        "unfinished-uploads"
    ]


@pytest.mark.parametrize(
    ("backup", "efs", "days", "versions"), [(True, "ENABLED", 35, "Enabled"), (False, "DISABLED", 0, "Suspended")]
)
def test_one_key_turns_each_stores_backups_on_or_off(backup, efs, days, versions):
    edits = {f"storage.{store}.backup": backup for store in ("datasets", "home", "models")}
    prod = rendered("prod", edits | {"storage.datasets.s3": None})
    assert prod.one("BackupPolicy")["inputs"]["backupPolicy"] == {"status": efs}
    lustre = prod.one("LustreFileSystem")["inputs"]
    assert (lustre["automaticBackupRetentionDays"], lustre.get("skipFinalBackup", True)) == (days, not backup)
    assert prod.one("BucketVersioning")["inputs"]["versioningConfiguration"] == {"status": versions}
    _, expiry = prod.one("BucketLifecycleConfiguration")["inputs"]["rules"]
    assert expiry["noncurrentVersionExpiration"] == {"noncurrentDays": 35}


def test_a_bucket_can_keep_its_owners_lifecycle_configuration():
    assert not rendered("prod", {"storage.models.lifecycle": False}).of("BucketLifecycleConfiguration")


def test_a_backup_that_aws_cannot_make_is_refused():
    linked = {"storage.datasets.s3": "s3://corp-data", "storage.datasets.backup": True}
    assert found("prod", linked) == [("store-backup", "storage.datasets.backup")]
    theirs = {"storage.models": {"kind": "s3", "bucket": "corp-models", "backup": True}}
    assert found("prod", theirs) == [("own-store", "storage.models.backup")]


def test_long_names_leave_room_for_the_creation_token_of_efs():
    stores = {f"storage.{'a' * 29}{end}": {"kind": "efs"} for end in "12"}
    names = {each["name"] for each in rendered("dev", {"name": "c" * 30, **stores}).of("FileSystem")}
    assert len(names) == 3
    # Pulumi's AWS provider adds a hyphen and 7 characters.
    assert max(map(len, names)) + 8 == 64
