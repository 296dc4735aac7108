"""A store on somebody's claim, from the first `pulumi up` to `destroy`, on a real API server."""

import json
from types import SimpleNamespace

import pytest

from gpuyard.cli.stack import load_cluster
from gpuyard.operations.rehearsal.sandbox import sandbox_for
from support.lifecycle import changes, objects
from support.sandbox_fixtures import kubectl, project
from support.stacks import stack_file

pytestmark = pytest.mark.long

TEAM = {"groups": {"people": "scientist"}, "quota": {"dgx": 4}}
EDITS = {
    "pools": {"dgx": {"hardware": {"cpu": 16, "memory": "64Gi"}, "nodes": ["dgx-01"]}},
    "storage": {"data": {"kind": "volume", "claim": "owner/data"}},
    "teams": {
        "vision": TEAM | {"volumes": {"data": "read"}},
        "lenient": TEAM | {"volumes": {"data": "read"}, "adopt": True, "admission": "warn"},
        "language": TEAM | {"volumes": {"data": "write"}},
    },
    "protect": False,
    "monitoring": False,
}
ORIGINAL = "existing.owner.data"


def volumes(stack):
    return {each["metadata"]["name"]: each for each in objects(stack, "persistentvolumes")}


def refusal_of_pod(stack, team, read_only):
    container = {"name": "main", "image": "docker.io/library/busybox:1.37"}
    mounted = [{"name": "data", "persistentVolumeClaim": {"claimName": "data", "readOnly": read_only}}]
    spec = {"containers": [container], "volumes": mounted}
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p", "namespace": team}, "spec": spec}
    result = kubectl(stack.sandbox.layout, "create", "--dry-run=server", "--filename=-", input=pod, check=False)
    return result.stderr if result.returncode else ""


@pytest.fixture(
    scope="module",
    params=[
        pytest.param(False, id="adapter", marks=pytest.mark.full),
        pytest.param(True, id="official", marks=pytest.mark.upstream),
    ],
)
def life(request, tmp_path_factory):
    file = stack_file(tmp_path_factory.mktemp("volume"), "onprem", EDITS)
    with sandbox_for(load_cluster(file), upstream=request.param) as sandbox:
        life, stack = SimpleNamespace(), project(sandbox, file)
        policy = json.dumps({"spec": {"persistentVolumeReclaimPolicy": "Delete"}})
        kubectl(sandbox.layout, "patch", "pv", ORIGINAL, "--patch", policy)
        life.before, life.preview = volumes(stack), stack.preview()
        stack.up()
        life.deployed, life.probes = volumes(stack), stack.outputs()["validation"]
        life.pods = {(t, ro): refusal_of_pod(stack, t, ro) for t in ("vision", "lenient") for ro in (False, True)}

        stack.edit(lambda cluster: cluster["storage"].update(data={"kind": "volume", "persistentVolume": ORIGINAL}))
        life.renamed = stack.preview()
        stack.edit(lambda cluster: cluster["storage"]["data"].update(persistentVolume="typo"))
        life.mistyped = stack.preview(check=False)

        spec = {"capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteMany"], "nfs": {"server": "s", "path": "/p"}}
        other = {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "other"}, "spec": spec}
        kubectl(sandbox.layout, "create", "--filename=-", input=other)
        stack.edit(lambda cluster: cluster["storage"]["data"].update(persistentVolume="other"))
        stack.preview()
        stack.up()
        life.moved = volumes(stack)
        stack.destroy()
        life.after = volumes(stack)
    return life


def test_each_team_is_bound_to_a_retained_copy_and_the_reclaim_policy_is_pointed_out(life):
    copies = [volume for name, volume in life.deployed.items() if name != ORIGINAL]
    assert len(copies) == 4
    for copy in copies:
        assert (copy["status"]["phase"], copy["spec"]["persistentVolumeReclaimPolicy"]) == ("Bound", "Retain")
        assert copy["spec"]["csi"]["volumeHandle"] == ORIGINAL
    assert "reclaim policy Delete" in life.preview.output


def test_validation_mounts_it(life):
    (check,) = (each for each in life.probes["checks"] if each["check"] == "store")
    assert "its claim is bound" in check["reason"]


@pytest.mark.parametrize("team", ["vision", "lenient"])
def test_a_reader_may_mount_it_only_read_only(life, team):
    assert "may only read data" in life.pods[team, False]
    assert life.pods[team, True] == ""


def test_naming_the_same_volume_another_way_touches_no_claim(life):
    assert {kind for _, kind, _ in changes(life.renamed)} - {"pulumi-python"} == {"VolumeSource"}


def test_a_wrong_name_fails_the_preview(life):
    assert not life.mistyped.ok and "there is no PersistentVolume typo" in life.mistyped.output


def test_another_volume_replaces_the_copies(life):
    reader = life.moved["vision.data.read"]
    assert (reader["status"]["phase"], reader["spec"]["mountOptions"]) == ("Bound", ["ro"])
    assert reader["spec"]["nfs"]["path"] == "/p" and "csi" not in reader["spec"]


def test_destroy_leaves_the_originals_as_they_were(life):
    assert life.after.keys() == {ORIGINAL, "other"}
    assert life.after[ORIGINAL] == life.before[ORIGINAL]
