"""A pool's life from names to a selector and on to `destroy`, with the official provider, Kueue and the agent."""

import io
from types import SimpleNamespace

import pytest
from rich.console import Console

from gpuyard.cli.rehearsal_pools import PoolTable
from gpuyard.components.agent.component import duties_of, files
from gpuyard.kube.informer import Informer
from gpuyard.operations.rehearsal.pools import read_pools
from gpuyard.operations.rehearsal.sandbox import sandbox_for
from gpuyard.validation.report import collect
from healing.processes import ControllerProcess
from support import selected
from support.pods import asking, pod
from support.queueing import Users, job
from support.sandbox_fixtures import eventually, project
from support.selected import GPU, marks

pytestmark = [pytest.mark.upstream, pytest.mark.long]

NODES, GROUP, POOL = "/api/v1/nodes", "example.com/group", "gpuyard.io/pool"
SPARE = {
    "waivers": {"adoption-label": "No pod reads the old values."},
    "pools.spare": {"hardware": {"cpu": 8, "memory": "32Gi"}, "selector": {GROUP: "spare"}, "nodes": {"max": 3}},
}


def own(node):
    """The node's marks, without the labels that the simulated GPU Operator comes and goes with."""
    found = marks(node)
    return found | {"labels": {key: text for key, text in found["labels"].items() if "nvidia.com/gpu" not in key}}


@pytest.fixture(scope="module")
def life():
    life, cluster = SimpleNamespace(versions=[]), selected.cluster(SPARE)
    by_name = selected.spec(SPARE | {"pools.train.nodes": ["train-0"], "teams.alpha.quota.train": 2, "protect": False})
    del by_name["pools"]["train"]["selector"]
    with sandbox_for(cluster, upstream=True) as sandbox:
        stack, users = project(sandbox, config={"gpuyard:cluster": by_name}), Users(sandbox.layout)
        api = users.api

        def nodes():
            return {node["metadata"]["name"]: node for node in api.items(NODES)}

        eventually(lambda: len(nodes()) == 5)
        for name in ("train-0", "hub-0"):
            api.merge(
                f"{NODES}/{name}", {"metadata": {"labels": {"tier": "iron", "nvidia.com/device-plugin.config": "x"}}}
            )
        life.before = {name: own(node) for name, node in nodes().items()}
        stack.up()
        users.submit("alpha", job("early", "train", 1))
        life.early = users.runs("early"), users.pods("early")[0]["metadata"]["uid"]

        watching = True
        Informer(
            api, NODES, lambda node, _: watching and life.versions.append(node), fieldSelector="metadata.name=train-0"
        )
        stack.edit(lambda now: now.update(selected.spec(SPARE | {"protect": False})))
        stack.up()
        watching = False
        life.report, life.second = collect(sandbox.layout.folder / "reports"), stack.up().changes
        life.still = users.nodes("early"), users.pods("early")[0]["metadata"]["uid"]
        Console(file=(table := io.StringIO()), width=120).print(PoolTable(read_pools(sandbox.layout, cluster)))
        life.table = table.getvalue()

        users.submit("alpha", job("wide", "train", 2, pods=2), job("plain", "mixed", 2))
        life.waiting = eventually(
            lambda: [each for each in users.pods("wide") if "Unschedulable" in str(each["status"])]
        )
        life.plain = users.runs("plain")
        placed = {"nodeSelector": {GROUP: "hub"}, "tolerations": [{"key": GPU, "value": "hub"}]}
        users.submit("alpha", pod(asking(GPU), team="alpha", metadata={"labels": {"run": "notebook"}}, **placed))
        life.notebook = users.runs("notebook")

        ControllerProcess(sandbox, api, "gpuyard-agent", files(duties_of(cluster)))
        api.request("POST", NODES, {"metadata": {"name": "late", "labels": {GROUP: "spare"}}})
        life.late = marks(eventually(lambda: POOL in (node := nodes()["late"])["metadata"]["labels"] and node))
        life.before["late"] = life.before["spare-0"] | {"labels": {GROUP: "spare"}}

        stack.destroy()
        life.after = {name: own(node) for name, node in nodes().items()}
    return life


def test_a_pool_moves_from_names_to_a_selector_and_its_node_and_job_notice_nothing(life):
    assert life.versions
    for each in map(marks, life.versions):
        assert (each["labels"][POOL], each["labels"]["tier"], each["taints"]) == (
            "train",
            "gold",
            {f"{GPU}=true:NoSchedule"},
        )
    assert life.still == life.early


def test_the_selected_nodes_are_validated_and_a_second_update_changes_nothing(life):
    assert life.report.verdict == "rehearsed"
    passed = [check for check in life.report.checks if (check.check, check.status) == ("gpu-probe", "passed")]
    assert {node for check in passed for node in check.nodes} == {"hub-0", "mixed-0", "train-0"}
    assert life.second == []


def test_a_pod_that_waits_for_a_node_asks_only_for_what_the_autoscaler_knows(life):
    assert [each["spec"]["nodeSelector"] for each in life.waiting[:1]] == [{GROUP: "train"}]


def test_pools_without_a_taint_or_a_queue_run_their_pods(life):
    assert (life.plain, life.notebook) == (["mixed-0"], ["hub-0"])


def test_the_agent_marks_a_node_that_joins_later(life):
    assert (life.late["labels"][POOL], life.late["taints"]) == ("spare", {"gpuyard.io/queued=true:NoSchedule"})


def test_the_table_says_who_can_use_each_pool(life):
    rows = {line.split()[0]: " ".join(line.split()[1:]) for line in life.table.splitlines() if line.strip()}
    assert (rows["hub"], rows["spare"]) == (f"1* 2 {GPU} open to all", "1* no team")
    assert "Nobody can use spare" in life.table


def test_after_destroy_every_node_is_as_it_was_although_the_agent_ran_to_the_end(life):
    assert life.after == life.before
