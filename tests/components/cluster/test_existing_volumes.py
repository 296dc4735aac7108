"""Stores of `kind: volume`: what teams' PersistentVolumes hold, and the look-up of an original on a real API server."""

import pytest

from gpuyard.components.cluster.existing_stores import copied
from gpuyard.components.dynamic.volume_source import Unusable, look_up
from gpuyard.kube.client import KubeClient
from support.rendering import rendered
from support.reviewing import found
from support.sandbox_fixtures import eventually

CEPH = {"kind": "volume", "driver": "cephfs.csi.ceph.com", "handle": "data", "secret": "ceph/login"}
CSI = {"driver": "csi.example", "volumeHandle": "h"}


@pytest.mark.parametrize(("stack", "team"), [("onprem", "vision"), ("dev", "research")])
def test_a_described_volume_is_retained_and_reserved_for_each_team_and_for_validation(stack, team):
    store = CEPH | {"attributes": {"staticVolume": True}}
    resources = rendered(stack, {"storage.lab": store, f"teams.{team}.volumes.lab": "write"})
    specs = [each["inputs"]["spec"] for each in resources.of("PersistentVolume") if each["name"].endswith(".lab")]
    assert {each["claimRef"]["namespace"] for each in specs} == {team, "gpuyard-validation"}
    secret = {"namespace": "ceph", "name": "login"}
    for spec in specs:
        assert spec["persistentVolumeReclaimPolicy"] == "Retain"
        assert spec["csi"] == {
            "driver": "cephfs.csi.ceph.com",
            "volumeHandle": "data",
            "volumeAttributes": {"staticVolume": "true"},
            "nodeStageSecretRef": secret,
            "nodePublishSecretRef": secret,
        }


def test_a_reader_is_mounted_ro_only_where_that_cannot_reach_a_writer():
    nfs = {"nfs": {"server": "s", "path": "/p"}, "mountOptions": ["rw", "hard"]}
    assert copied(nfs, (), read_only=True)["mountOptions"] == ["hard", "ro"]
    assert copied(nfs, (), read_only=False)["mountOptions"] == ["rw", "hard"]
    assert "mountOptions" not in copied({"csi": CSI}, (), read_only=True)
    assert copied({"csi": CSI, "accessModes": ["ReadWriteOnce", "ReadOnlyMany"]}, (), True) == {
        "csi": CSI | {"readOnly": True},
        "accessModes": ["ReadOnlyMany"],
    }


@pytest.mark.parametrize(
    ("store", "path"),
    [
        ({}, ""),
        ({"claim": "lab/data", "persistentVolume": "data"}, ""),
        ({"claim": "lab/data", "attributes": {"a": "b"}}, ""),
        ({"driver": "csi.example"}, ""),
        ({"claim": "data"}, ".claim"),
        ({"persistentVolume": "../nodes"}, ".persistentVolume"),
    ],
)
def test_a_store_names_exactly_one_volume(store, path):
    assert found("onprem", {"storage.lab": {"kind": "volume", **store}}) == [("volume", f"storage.lab{path}")]


def test_a_password_among_the_attributes_is_a_warning():
    edits = {"storage.lab": CEPH | {"attributes": {"password": "hunter2"}}}
    assert ("exposed-secret", "storage.lab.attributes.password") in found("onprem", edits, "warning")


@pytest.fixture
def api(control_plane):
    return KubeClient.local(control_plane.admin_kubeconfig)


def create(api, kind, metadata, **spec):
    api.apply({"apiVersion": "v1", "kind": kind, "metadata": metadata, "spec": spec}, "test")


@pytest.mark.sandbox
@pytest.mark.parametrize(
    ("name", "spec", "words"),
    [
        ("disk", {"accessModes": ["ReadWriteOnce"]}, "is ReadWriteOnce"),
        ("snapshot", {"accessModes": ["ReadOnlyMany"]}, "Give every team `read`"),
        ("raw", {"accessModes": ["ReadWriteMany"], "volumeMode": "Block"}, "not a CSI, NFS or hostPath file system"),
        ("missing", None, "there is no PersistentVolume missing"),
    ],
)
def test_a_volume_that_teams_cannot_share_is_refused(api, name, spec, words):
    if spec:
        create(api, "PersistentVolume", {"name": name}, capacity={"storage": "1Gi"}, csi=CSI, **spec)
    with pytest.raises(Unusable, match=words):
        look_up(api, {"store": "lab", "volume": name, "written": True})


@pytest.mark.sandbox
def test_a_claim_leads_to_its_volume_only_once_it_is_bound(api):
    size, shared = {"storage": "1Gi"}, {"accessModes": ["ReadWriteMany"], "storageClassName": ""}
    claim = {"name": "data", "namespace": "default"}
    create(api, "PersistentVolumeClaim", claim, volumeName="theirs", resources={"requests": size}, **shared)
    wanted = {"store": "lab", "claim": "default/data", "written": True}
    with pytest.raises(Unusable, match="not Bound"):
        look_up(api, wanted)
    policy = {"persistentVolumeReclaimPolicy": "Delete"}
    create(api, "PersistentVolume", {"name": "theirs"}, capacity=size, csi=CSI, **policy, **shared)
    path = "/api/v1/namespaces/default/persistentvolumeclaims/data"
    api.merge(path, {"metadata": {"labels": {"look": "again"}}})  # sooner than the controller's next round
    eventually(lambda: api.find(path)["status"]["phase"] == "Bound")
    result = look_up(api, wanted)
    assert result["original"] == {"csi": CSI, "accessModes": ["ReadWriteMany"]}
    assert "kubectl patch pv theirs" in result["warning"]
