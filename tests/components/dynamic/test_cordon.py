"""The provider that cordons nodes in maintenance, on the real API server."""

import json

import pytest

from gpuyard.components.dynamic.cordon import CordonProvider
from support.sandbox_fixtures import kubectl

pytestmark = pytest.mark.sandbox


def test_the_listed_nodes_are_cordoned_until_they_leave_the_list_and_a_refresh_notices_an_uncordon(control_plane):
    provider, names = CordonProvider(), ["cordon-a", "cordon-b"]
    for name in names:
        metadata = {"name": name, "labels": {"gpuyard.io/pool": "dgx"}}
        kubectl(
            control_plane, "create", "--filename=-", input={"apiVersion": "v1", "kind": "Node", "metadata": metadata}
        )

    def inputs(*nodes, pool="dgx"):
        return {"pool": pool, "nodes": list(nodes), "kubeconfig": control_plane.kubeconfig.read_text()}

    def cordoned():
        nodes = json.loads(kubectl(control_plane, "get", "nodes", *names, "--output=json").stdout)["items"]
        return [node["metadata"]["name"] for node in nodes if node["spec"].get("unschedulable")]

    with pytest.raises(ValueError, match="names cordon-a, which is in the pool dgx"):
        provider.create(inputs("cordon-a", pool="other"))
    state = provider.create(inputs("cordon-a")).outs
    assert cordoned() == ["cordon-a"]
    state = provider.update("dgx", state, inputs("cordon-b")).outs
    assert cordoned() == ["cordon-b"]
    assert not provider.diff("dgx", provider.read("dgx", state).outs, inputs("cordon-b")).changes

    kubectl(control_plane, "uncordon", "cordon-b")
    state = provider.read("dgx", state).outs
    assert provider.diff("dgx", state, inputs("cordon-b")).changes
    state = provider.update("dgx", state, inputs("cordon-b")).outs
    assert cordoned() == ["cordon-b"]
    provider.delete("dgx", state)
    assert cordoned() == []
