"""An existing cluster that has its own GPU Operator and Kueue."""

import json

import pytest

from gpuyard.cli.stack import load_cluster
from gpuyard.operations.rehearsal.sandbox import sandbox_for
from support.sandbox_fixtures import kubectl, project
from support.stacks import cluster, stack_file

OWN = {"existing.installed": ["gpu-operator", "kueue"]}
SMALL = {
    "protect": False,
    "monitoring": False,
    "storage": None,
    "pools.dgx.nodes": ["dgx-01"],
    "pools.dgx.fabric": None,
}
ONE_TEAM = {"teams": {"vision": {"groups": {"vision": "scientist"}, "quota": {"dgx": 8, "infer": 8}}}}


def test_whole_gpus_are_left_to_the_operators_default_layout_and_shared_ones_name_theirs():
    pools = cluster("onprem", OWN).pools
    assert [key for key in pools["dgx"].labels if key.startswith("nvidia.com/")] == []
    assert "nvidia.com/device-plugin.config" in pools["infer"].labels


@pytest.mark.full
def test_they_are_used_and_outlive_the_stack(tmp_path):
    file = stack_file(tmp_path, "onprem", OWN | SMALL | ONE_TEAM)
    with sandbox_for(load_cluster(file)) as sandbox:

        def names(*what):
            listing = kubectl(sandbox.layout, "get", *what, "--all-namespaces", "--output=json")
            return {(each["metadata"]["name"], each["metadata"]["uid"]) for each in json.loads(listing.stdout)["items"]}

        theirs = names("secrets,customresourcedefinitions")
        assert {"sh.helm.release.v1.kueue.v1", "sh.helm.release.v1.gpu-operator.v1"} <= dict(theirs).keys()
        stack = project(sandbox, file)
        assert not [step for step in stack.up().changes if step.type.endswith(":Release")]
        report = stack.outputs()["validation"]
        assert {node for each in report["checks"] if each["status"] == "passed" for node in each["nodes"]} >= {
            "dgx-01",
            "infer-01",
        }
        assert dict(names("clusterqueues")).keys() == {"vision.dgx", "vision.infer"}
        stack.destroy()
        assert names("clusterqueues") == set()
        assert names("secrets,customresourcedefinitions") == theirs
