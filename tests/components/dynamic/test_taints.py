"""Our taints beside other people's, on the real API server."""

import json

import pytest

from gpuyard.components.dynamic import taints
from support.sandbox_fixtures import kubectl

pytestmark = pytest.mark.sandbox

GPU = {"key": "nvidia.com/gpu", "value": "true", "effect": "NoSchedule"}
TEAM = {"key": "team", "value": "a", "effect": "NoSchedule"}
PROVIDER = taints.NodeTaintsProvider()


class Node:
    def __init__(self, layout, name):
        self.layout, self.name = layout, name
        kubectl(
            layout, "create", "--filename=-", input={"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}}
        )

    def props(self, *wanted):
        return {"node": self.name, "taints": list(wanted), "kubeconfig": self.layout.kubeconfig.read_text()}

    def taint(self, change):
        kubectl(self.layout, "taint", "node", self.name, change)

    def taints(self):
        spec = json.loads(kubectl(self.layout, "get", "node", self.name, "--output=json").stdout)["spec"]
        return {f"{each['key']}={each['value']}" for each in spec.get("taints", [])}


@pytest.fixture
def node(control_plane, request):
    return Node(control_plane, request.node.name.replace("_", "-")[:50].strip("-"))


def test_others_taints_outlive_our_creation_change_and_deletion(node):
    node.taint("before=theirs:NoSchedule")
    state = PROVIDER.create(node.props(GPU, TEAM)).outs
    node.taint("after=theirs:NoExecute")
    assert node.taints() == {"before=theirs", "after=theirs", "nvidia.com/gpu=true", "team=a"}
    state = PROVIDER.update(node.name, state, node.props(GPU)).outs
    assert node.taints() == {"before=theirs", "after=theirs", "nvidia.com/gpu=true"}
    PROVIDER.delete(node.name, state)
    assert node.taints() == {"before=theirs", "after=theirs"}


def test_a_taint_that_was_there_first_stays_theirs(node):
    node.taint("nvidia.com/gpu=present:NoSchedule")
    PROVIDER.delete(node.name, PROVIDER.create(node.props(GPU)).outs)
    assert node.taints() == {"nvidia.com/gpu=present"}


def test_a_taint_set_between_our_read_and_our_write_is_kept(node, monkeypatch):
    marking, rivals = taints.marking, ["meanwhile=theirs:NoSchedule"]

    def racing(*arguments, **options):
        if rivals:
            node.taint(rivals.pop())
        return marking(*arguments, **options)

    monkeypatch.setattr(taints, "marking", racing)
    PROVIDER.create(node.props(GPU))
    assert node.taints() == {"meanwhile=theirs", "nvidia.com/gpu=true"}


def test_a_refresh_notices_that_ours_was_removed_and_the_update_puts_it_back(node):
    state = PROVIDER.create(node.props(GPU)).outs
    assert not PROVIDER.diff(node.name, PROVIDER.read(node.name, state).outs, node.props(GPU)).changes
    node.taint("nvidia.com/gpu-")
    state = PROVIDER.read(node.name, state).outs
    assert PROVIDER.diff(node.name, state, node.props(GPU)).changes
    PROVIDER.update(node.name, state, node.props(GPU))
    assert node.taints() == {"nvidia.com/gpu=true"}


def test_a_node_that_does_not_exist_is_named_and_does_not_block_a_destroy(node):
    absent = node.props(GPU) | {"node": "dgx-99"}
    with pytest.raises(ValueError, match="no node called dgx-99"):
        PROVIDER.create(absent)
    PROVIDER.delete("dgx-99", absent)
