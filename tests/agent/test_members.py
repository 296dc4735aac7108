"""Nodes join and leave pools by label, on the real API server, with the agent's own rights and policy."""

import time
from itertools import count

import pytest

from gpuyard.agent.duties import members
from gpuyard.agent.view import ClusterView
from gpuyard.components.agent.component import duties_of, rights
from gpuyard.components.cluster.membership import membership, node_policy
from gpuyard.components.dynamic.selected_nodes import SelectedNodesProvider
from gpuyard.components.dynamic.taints import NodeTaintsProvider
from gpuyard.kube.client import KubeClient
from support import selected
from support.sandbox_fixtures import eventually
from support.tenancy import User, refusal

pytestmark = pytest.mark.sandbox

NODES, GROUP, POOL = "/api/v1/nodes", "example.com/group", "gpuyard.io/pool"
GPU_TAINT, TWO_POOLS = "nvidia.com/gpu=true:NoSchedule", "gpuyard.io/in-two-pools=:NoSchedule"
GATE = "startup-taint.cluster-autoscaler.kubernetes.io/gpuyard=untested:NoSchedule"
EDITS = {
    "pools.cpu": {"hardware": {"cpu": 8, "memory": "32Gi"}, "selector": {"role": "cpu"}, "nodes": {"max": 9}},
    "pools.named": {"hardware": {"cpu": 8, "memory": "32Gi"}, "nodes": ["named-0"]},
    "health": True,
    "monitoring.enabled": True,
}
SELECTED, NAMED = SelectedNodesProvider(), NodeTaintsProvider()
_NUMBERS = count()


def taint(text):
    key, _, rest = text.partition("=")
    return dict(zip(("key", "value", "effect"), (key, *rest.split(":")), strict=True))


class Lab:
    def __init__(self, layout):
        self.api, self.kubeconfig = KubeClient.local(layout.admin_kubeconfig), layout.kubeconfig.read_text()
        self.agent = User(self.api, "system:serviceaccount:gpuyard-agent:gpuyard-agent")
        duties = duties_of(selected.cluster(EDITS))
        self.api.request("POST", "/api/v1/namespaces", {"metadata": {"name": "gpuyard-agent"}})
        for body in (*node_policy(duties["members"].settings), *rights(duties.values())):
            self.api.apply(body, "test")
        probe = f"{NODES}/{self.node()}"
        cordon = {"spec": {"unschedulable": True}}
        eventually(
            lambda: (
                "The agent may"
                in refusal(lambda: self.agent.request("PATCH", probe, cordon, "merge-patch+json", dryRun="All"))
            )
        )
        self.view = ClusterView(self.agent)
        self.step = members.start(self.view, members.Settings.from_json(duties["members"].settings.to_json()))

    def node(self, labels=None, taints=(), name=None):
        name = name or f"node-{next(_NUMBERS)}"
        body = {"metadata": {"name": name, "labels": labels}, "spec": {"taints": list(map(taint, taints))}}
        self.api.request("POST", NODES, body)
        return name

    def marks(self, name):
        marks = selected.marks(self.api.request("GET", f"{NODES}/{name}"))
        marks["annotations"].pop("node.alpha.kubernetes.io/ttl", None)
        return marks

    def label(self, name, labels):
        self.api.merge(f"{NODES}/{name}", {"metadata": {"labels": labels}})

    def settles(self, name, condition):
        """Runs the agent's duty until the node's marks meet the condition, and returns them."""

        def met():
            self.step(time.time())
            return condition(marks := self.marks(name)) and marks

        return eventually(met, 60)

    def joins(self, name, pool):
        return self.settles(name, lambda marks: marks["labels"].get(POOL) == pool)

    def props(self, edits=None):
        settings = membership(list(selected.cluster(EDITS | (edits or {})).pools.values()))
        return {"membership": settings.to_json(), "kubeconfig": self.kubeconfig}

    def problems(self, old=None, edits=None):
        return [each.reason for each in SELECTED.check(old or {}, self.props(edits)).failures]


@pytest.fixture(scope="module")
def whole_lab(control_plane):
    return Lab(control_plane)


@pytest.fixture
def lab(whole_lab):
    whole_lab.api.request("DELETE", NODES)
    return whole_lab


def test_a_node_joins_gated_and_leaves_as_it_came(lab):
    name = lab.node({"tier": "iron", "rack": "7"}, ["theirs=yes:NoExecute"])
    before = lab.marks(name)
    lab.label(name, {GROUP: "train"})
    marks = lab.joins(name, "train")
    assert (marks["labels"]["tier"], marks["labels"]["gpuyard.io/gpu"]) == ("gold", "L40S")
    assert marks["taints"] == {"theirs=yes:NoExecute", GPU_TAINT, GATE}
    lab.label(name, {GROUP: None})
    assert lab.joins(name, None) == before


def test_a_node_that_is_relabelled_changes_pools_and_keeps_its_owners_taint(lab):
    ours, theirs = (
        lab.node({GROUP: "train", "tier": "iron"}),
        lab.node({GROUP: "train"}, ["nvidia.com/gpu=x:NoSchedule"]),
    )
    for name in (ours, theirs):
        lab.joins(name, "train")
        lab.label(name, {GROUP: "hub"})
    assert lab.joins(ours, "hub")["taints"] - {GATE} == {"nvidia.com/gpu=hub:NoSchedule"}
    assert lab.marks(ours)["labels"]["tier"] == "iron"
    assert lab.joins(theirs, "hub")["taints"] - {GATE} == {"nvidia.com/gpu=x:NoSchedule"}
    lab.label(ours, {GROUP: "mixed"})
    assert lab.joins(ours, "mixed")["taints"] - {GATE} == set()


@pytest.mark.parametrize(
    "damage",
    [
        {"metadata": {"labels": {POOL: None}}},
        {"metadata": {"labels": {POOL: "hub", "tier": "tin"}}},
        {"metadata": {"annotations": {"gpuyard.io/labels-before": "[oops"}}},
        {"spec": {"taints": []}},
    ],
)
def test_marks_that_somebody_has_changed_come_back_and_still_go_in_the_end(lab, damage):
    name = lab.node({GROUP: "train"})
    whole = lab.joins(name, "train")
    lab.api.merge(f"{NODES}/{name}", damage)
    lab.settles(name, lambda marks: marks | {"taints": marks["taints"] | {GATE}} == whole)
    lab.label(name, {GROUP: None})
    assert lab.joins(name, None) == {"labels": {}, "annotations": {}, "taints": set()}


def test_a_node_that_two_pools_want_takes_no_pods_until_that_is_settled(lab):
    member, fresh = lab.node({GROUP: "train"}), lab.node({GROUP: "hub", "role": "cpu"})
    named = lab.node({"role": "cpu", POOL: "named"}, name="named-0")
    lab.joins(member, "train")
    lab.label(member, {"role": "cpu"})
    for name, pool in {member: "train", fresh: None, named: "named"}.items():
        assert lab.settles(name, lambda marks: TWO_POOLS in marks["taints"])["labels"].get(POOL) == pool
    problems = lab.problems(lab.props())
    assert len(problems) == 3
    assert f"{fresh} would be in the pools cpu (selector role=cpu) and hub (selector {GROUP}=hub)" in "".join(problems)
    for name, pool in {member: "train", fresh: "hub", named: "named"}.items():
        lab.label(name, {"role": None})
        assert lab.settles(name, lambda marks: TWO_POOLS not in marks["taints"])["labels"][POOL] == pool


def test_the_agent_may_do_nothing_else_to_a_node(lab):
    member, other = lab.node({GROUP: "train"}, ["theirs=yes:NoSchedule"]), lab.node({"a": "b"}, [GPU_TAINT])
    taints = sorted(lab.joins(member, "train")["taints"])

    def refused(name, patch):
        return "The agent may" in refusal(lambda: lab.agent.merge(f"{NODES}/{name}", patch))

    for name in (member, other):
        assert refused(name, {"spec": {"unschedulable": True}})
        assert refused(name, {"metadata": {"annotations": {"gpuyard.io/health": "{}"}}})
        assert refused(name, {"metadata": {"labels": {"node-role.kubernetes.io/control-plane": ""}}})
        assert refused(name, {"metadata": {"labels": {GROUP: "hub"}}})
        assert refused(name, {"metadata": {"labels": {POOL: "hub"}}})
    assert refused(member, {"metadata": {"labels": {POOL: None}}})
    for added in ("evict=all:NoExecute", TWO_POOLS):
        assert refused(member, {"spec": {"taints": [taint(each) for each in (*taints, added)]}})
    for dropped in taints:
        assert refused(member, {"spec": {"taints": [taint(each) for each in taints if each != dropped]}})
    assert refused(other, {"spec": {"taints": []}})
    assert refused(other, {"metadata": {"annotations": {"gpuyard.io/selected": "true"}}})


def test_a_new_selector_that_finds_nothing_is_refused_with_the_nearest_label(lab):
    lab.node({GROUP: "Train"})
    mixed, train = lab.problems(edits={"pools.mixed.selector": {"example.com/gruop": "mixed"}})
    assert f"No node has the label example.com/gruop. Did you mean {GROUP}?" in mixed
    assert f"pools.train.selector matches no node. No node has {GROUP}=train; the nodes have 'Train'." in train
    assert lab.problems(old=lab.props()) == []


def test_an_update_marks_what_the_agent_missed_and_a_destroy_undoes_it(lab):
    state = SELECTED.create(lab.props()).outs
    assert not SELECTED.diff("selected", state, lab.props()).changes
    name = lab.node({GROUP: "train", "tier": "iron"})
    before = lab.marks(name)
    assert SELECTED.diff("selected", state, lab.props()).changes
    state = SELECTED.update("selected", state, lab.props()).outs
    assert lab.marks(name)["labels"][POOL] == "train"
    SELECTED.delete("selected", state)
    assert lab.marks(name) == before


def test_a_named_node_gets_its_old_label_back(lab):
    name = lab.node({"tier": "iron", "rack": "7"})
    before = lab.marks(name)
    props = {
        "node": name,
        "taints": [],
        "labels": {POOL: "p", "tier": "gold", "rack": "8"},
        "kubeconfig": lab.kubeconfig,
    }
    state = NAMED.create(props).outs
    state = NAMED.update(name, state, props | {"labels": {POOL: "p", "tier": "tin"}}).outs
    assert lab.marks(name)["labels"] == {POOL: "p", "tier": "tin", "rack": "7"}
    NAMED.delete(name, state)
    assert lab.marks(name) == before


@pytest.mark.parametrize("to_selector", [False, True])
def test_a_node_that_an_earlier_version_marked_keeps_its_marks_and_then_loses_only_those(lab, to_selector):
    name = lab.node({GROUP: "train", "tier": "gold"})
    before = lab.marks(name)

    def node_patch(labels):
        body = {"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels}}
        lab.api.apply(body, "pulumi-kubernetes-0a1b2c3d", force="true")

    old = {"node": name, "taints": [taint(GPU_TAINT)], "kubeconfig": lab.kubeconfig}
    NAMED.create(old)
    node_patch(labels := selected.cluster().pools["train"].labels)
    provider, props = (SELECTED, lab.props()) if to_selector else (NAMED, old | {"labels": labels})
    state = provider.create(props).outs
    node_patch({})
    if to_selector:
        NAMED.delete(name, old)
        assert (lab.marks(name)["labels"], lab.marks(name)["taints"]) == (labels | {GROUP: "train"}, {GPU_TAINT})
    provider.delete(name, state)
    assert lab.marks(name) == before
