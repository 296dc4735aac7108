"""Edits to stores, classes and teams' names, and lost claims, each with a plain `pulumi up` that previews first."""

import json
from types import SimpleNamespace

import pytest

from gpuyard.cli.stack import load_cluster
from gpuyard.operations.rehearsal.sandbox import sandbox_for
from support.lifecycle import objects
from support.sandbox_fixtures import eventually, kubectl, project
from support.stacks import stack_file

SMALL = {
    "pools": {"dgx": {"hardware": {"cpu": 16, "memory": "64Gi"}, "nodes": ["dgx-01"]}},
    "teams": {
        "vision": {"groups": {"vision": "scientist"}, "quota": {"dgx": 4}, "volumes": {"datasets": "read"}},
        "language": {"groups": {"language": "scientist"}, "quota": {"dgx": 4}, "volumes": {"datasets": "write"}},
    },
    "monitoring": False,
    "validation": False,
}
NAMESPACES = ("gpuyard-validation", "language", "vision")
CLASS_PROGRAM = """
from types import SimpleNamespace

import pulumi
from pulumi_kubernetes import Provider

from gpuyard.components import KubeAccess
from gpuyard.components.aws.storage.ebs import storage_class
from gpuyard.components.cluster.volume_guard import VolumeGuard
from gpuyard.components.kubernetes import declare
from gpuyard.spec import EbsSpec

guard, provider = VolumeGuard(), Provider("lab", context="lab", upsert_existing_objects=True)
options = pulumi.ResourceOptions(provider=provider, replace_on_changes=["parameters"], delete_before_replace=True)
declare("block", storage_class("block", EbsSpec(type=pulumi.Config().require("type")), False), guard.watching(options))
guard.declare("lab", SimpleNamespace(teams={}), KubeAccess(context="lab"), pulumi.ResourceOptions())
"""


def up(stack, *arguments, check=True):
    """A plain `pulumi up`, in two runs: in one, the update would overwrite the preview's event log as it is read."""
    if "--skip-preview" not in arguments and not (preview := stack.preview(*arguments, check=check)).ok:
        return preview
    return stack.up(*arguments, check=check)


def create(stack, kind, name, namespace, spec):
    body = {"apiVersion": "v1", "kind": kind, "metadata": {"name": name, "namespace": namespace}, "spec": spec}
    kubectl(stack.sandbox.layout, "create", "--filename=-", input=body)


def mounts(stack):
    """The phase, export and size of each namespace's PersistentVolumeClaim on the store."""
    volumes = {each["metadata"]["name"]: each["spec"] for each in objects(stack, "persistentvolumes")}
    return {
        claim["metadata"]["namespace"]: (
            "Terminating" if "deletionTimestamp" in claim["metadata"] else claim["status"]["phase"],
            volumes[claim["spec"]["volumeName"]]["nfs"]["path"],
            claim["spec"]["resources"]["requests"]["storage"],
        )
        for claim in objects(stack, "persistentvolumeclaims")
        if claim["metadata"].get("labels", {}).get("gpuyard.io/store")
    }


def everywhere(path, size):
    return dict.fromkeys(NAMESPACES, ("Bound", path, size))


def attempt(stack, change, *arguments):
    """An update that is expected to fail, after which the file is put back."""
    original = stack.file.read_text()
    stack.edit(change)
    update = up(stack, *arguments, check=False)
    stack.file.write_text(original)
    return update


def refusal(update):
    assert not update.ok, update.output
    return " ".join(update.output.split())


@pytest.fixture(
    scope="module",
    params=[
        pytest.param(False, id="adapter", marks=[pytest.mark.full, pytest.mark.long]),
        pytest.param(True, id="official", marks=pytest.mark.upstream),
    ],
)
def site(request, tmp_path_factory):
    file = stack_file(tmp_path_factory.mktemp("volumes"), "onprem", SMALL)
    with sandbox_for(load_cluster(file), upstream=request.param) as sandbox:
        yield sandbox, file


@pytest.fixture(scope="module")
def life(site):
    life, stack, layout = SimpleNamespace(), project(*site), site[0].layout
    stack.up()

    # A pod is put straight onto a node in the one namespace that has a claim and no queue.
    (claim,) = json.loads(kubectl(layout, "get", "pvc", "-n", NAMESPACES[0], "--output=json").stdout)["items"]
    volumes = [{"name": "data", "persistentVolumeClaim": {"claimName": claim["metadata"]["name"]}}]
    containers = [{"name": "main", "image": "docker.io/library/busybox:1.37", "command": ["serve", "forever"]}]
    create(stack, "Pod", "reader", NAMESPACES[0], {"nodeName": "dgx-01", "containers": containers, "volumes": volumes})
    wanted = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    create(
        stack,
        "PersistentVolumeClaim",
        "mine",
        "vision",
        wanted | {"storageClassName": "scratch", "volumeName": "scratch.dgx-01"},
    )
    eventually(lambda: all(each["status"]["phase"] == "Bound" for each in objects(stack, "pvc")))

    def move_and_rename_the_class(cluster):
        cluster["storage"]["datasets"]["path"] = "/moved"
        cluster["storage"]["fast"] = cluster["storage"].pop("scratch")

    life.in_use, life.after_refusal = attempt(stack, move_and_rename_the_class), mounts(stack)
    kubectl(layout, "delete", "pod", "reader", "--namespace", NAMESPACES[0], "--grace-period=1")

    life.rename = attempt(stack, lambda c: c["teams"].update(sight=c["teams"].pop("vision")), "--skip-preview")
    life.namespaces = {each["metadata"]["name"] for each in objects(stack, "namespaces")}

    stack.edit(lambda cluster: cluster["storage"]["datasets"].update(path="/moved"))
    up(stack)
    life.moved = mounts(stack)

    # The last writer's removal changes the probes' access too, which may happen before the refusal.
    life.removal = attempt(stack, lambda cluster: cluster["teams"].pop("language"), "--skip-preview")
    stack.up()
    life.undone = mounts(stack)

    kubectl(layout, "delete", "pvc", "datasets", "--namespace", "vision")
    kubectl(layout, "delete", "pvc", "datasets", "--namespace", "language")
    kubectl(layout, "delete", "pv", "language.datasets.write")
    up(stack)
    life.healed = mounts(stack)

    kubectl(layout, "delete", "pvc", "datasets", "--namespace", "vision")
    stack.edit(lambda cluster: cluster["storage"]["datasets"].update(size="10Ti"))
    up(stack, "--refresh")
    life.resized = mounts(stack)
    life.last = stack.preview()
    return life


def test_a_store_that_a_pod_mounts_is_not_moved_and_the_pod_is_named(life):
    assert "these pods mount it: reader." in refusal(life.in_use)
    assert life.after_refusal == everywhere("/export/datasets", "50Ti")


def test_a_renamed_local_class_does_not_offer_a_claimed_folder_again(life):
    assert "/raid on dgx-01 holds the files of the claim vision/mine" in refusal(life.in_use)
    assert "offers that folder again, as fast.dgx-01" in refusal(life.in_use)


def test_renaming_a_protected_team_without_a_preview_makes_no_second_namespace(life):
    assert "deletes the protected namespace of vision" in refusal(life.rename)
    assert "sight" not in life.namespaces


def test_a_store_that_no_pod_mounts_moves_with_all_its_claims(life):
    assert life.moved == everywhere("/moved", "50Ti")


def test_the_refused_removal_of_a_protected_team_can_be_undone(life):
    assert "deletes the protected namespace of language" in refusal(life.removal)
    assert life.undone == everywhere("/moved", "50Ti")


def test_a_deleted_claim_or_volume_comes_back_without_a_refresh(life):
    assert life.healed == everywhere("/moved", "50Ti")


def test_a_new_size_reaches_every_claim_even_one_that_a_refresh_found_gone(life):
    assert life.resized == everywhere("/moved", "10Ti")
    assert life.last.changes == []


def test_a_storage_class_takes_new_parameters_under_a_provider_set_up_as_on_eks(site):
    stack = project(site[0], program=CLASS_PROGRAM, config={"test:type": "gp3"})
    stack.up()
    stack.edit_config(lambda config: config.update({"test:type": "io2"}))
    up(stack)
    (made,) = (each for each in objects(stack, "storageclasses") if each["metadata"]["name"] == "block")
    assert (made["parameters"]["type"], made["reclaimPolicy"]) == ("io2", "Delete")
