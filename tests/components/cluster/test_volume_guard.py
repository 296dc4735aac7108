"""What waits for the gates on storage. tests/stacks/test_volume_changes.py runs them."""

import pytest

from gpuyard.stacks import AiCluster, platform
from support.rendering import rendered, rendered_program
from support.stacks import cluster


@pytest.mark.parametrize("stack", ["prod", "onprem"])
def test_every_volume_waits_for_the_gate_and_the_platforms_checks_for_lost_claims(stack):
    resources = rendered(stack)
    gate, repair = resources.one("VolumeGate"), resources.one("ClaimRepair")
    volumes, claims = resources.of("PersistentVolume"), resources.of("PersistentVolumeClaim")
    assert gate["inputs"]["volumes"].keys() == {each["inputs"]["metadata"]["name"] for each in volumes}
    assert all(resources.depends(each, gate) for each in volumes)
    assert len(repair["inputs"]["pairs"]) == len(claims)
    assert all(resources.depends(repair, each) for each in claims)
    assert resources.depends(resources.one("Validation", ".platform"), repair)


def test_the_default_class_does_not_wait_for_a_file_system():
    resources = rendered("prod")
    assert not resources.depends(resources.one("StorageClass", "gp3"), resources.one("LustreFileSystem"))


def test_a_program_that_fails_after_its_volumes_were_declared_ends_with_its_error(monkeypatch):
    def fail(*_):
        raise ValueError("the workloads are broken")

    monkeypatch.setattr(platform, "build_workloads", fail)
    with pytest.raises(ValueError, match="the workloads are broken"):
        rendered_program(lambda: AiCluster("lab", cluster("onprem")))
