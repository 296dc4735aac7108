"""`gpuyard validate` of nodes that are cordoned, busy or in maintenance, on the real scheduler."""

import json
import subprocess
from types import SimpleNamespace

import pytest

from gpuyard.cli.stack import load_cluster
from gpuyard.operations.rehearsal.sandbox import sandbox_for
from gpuyard.sandbox.environment import environment
from gpuyard.spec.names import FAULTY_TAINT
from support.sandbox_fixtures import eventually, kubectl, project
from support.stacks import stack_file

pytestmark = pytest.mark.full

HARDWARE = {"gpu": "L4", "gpus": 1, "cpu": 16, "memory": "64Gi"}
EDITS = {
    "pools": {
        "gpu": {"hardware": HARDWARE, "nodes": ["open", "repaired", "broken", "busy"], "maintenance": ["broken"]}
    },
    "existing.driver": "host",  # with the operator's driver, the faulty taint keeps new operands away
    "storage": None,
    "teams": None,
    "monitoring": False,
    "validation": {"enabled": False, "taint": True},
}
CONTAINER = {"name": "main", "image": "trainer:1", "resources": {"limits": {"nvidia.com/gpu": 1}}}
TRAINING = {
    "apiVersion": "v1",
    "kind": "Pod",
    "metadata": {"name": "training", "namespace": "default"},
    "spec": {"nodeName": "busy", "containers": [CONTAINER]},
}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    file = stack_file(tmp_path_factory.mktemp("one-node"), "onprem", EDITS)
    with sandbox_for(load_cluster(file), {"broken": "wrong-result"}) as sandbox:
        layout = sandbox.layout
        project(sandbox, file).up()

        def node(name):
            return json.loads(kubectl(layout, "get", "node", name, "--output=json").stdout)

        def validate(*arguments):
            settings = environment(layout) | {"COLUMNS": "200"}
            return subprocess.run(
                ["gpuyard", "validate", file, *arguments], env=settings, capture_output=True, text=True
            )

        names = EDITS["pools"]["gpu"]["nodes"]
        eventually(lambda: all(node(name)["status"]["allocatable"].get("nvidia.com/gpu") == "1" for name in names))
        kubectl(layout, "cordon", "repaired")
        kubectl(layout, "create", "--filename=-", input=TRAINING)
        yield SimpleNamespace(layout=layout, node=node, validate=validate)


def taints(lab, node):
    return {taint["key"] for taint in lab.node(node)["spec"]["taints"]}


def test_a_cordoned_node_is_tested_with_an_idle_partner_and_stays_cordoned(lab):
    kubectl(lab.layout, "taint", "node", "repaired", f"{FAULTY_TAINT}:NoSchedule")
    result = lab.validate("--node=repaired", "--json")
    report = json.loads(result.stdout)
    assert (result.returncode, report["verdict"]) == (0, "rehearsed"), result.stdout
    passed = {each["check"]: each["nodes"] for each in report["checks"] if each["status"] == "passed"}
    assert (passed["matmul"], passed["pair-all-reduce"]) == (["repaired"], ["open", "repaired"])
    assert lab.node("repaired")["spec"]["unschedulable"]
    assert FAULTY_TAINT not in taints(lab, "repaired")
    assert "Validating gpu: testing each GPU on 1 node\n" in result.stderr


def test_a_broken_node_in_maintenance_fails_and_is_tainted(lab):
    result = lab.validate("--node=broken", "--json")
    report = json.loads(result.stdout)
    assert (result.returncode, report["faultyNodes"]) == (1, ["broken"])
    assert [(log["node"], log["probe"]) for log in report["logs"]] == [("broken", "gpu")]
    assert FAULTY_TAINT in taints(lab, "broken")


def test_a_named_node_that_cannot_be_tested_is_an_error(lab):
    result = lab.validate("--node=busy")
    assert result.returncode == 1
    assert "it is busy with default/training" in result.stdout
    assert "passed" not in result.stdout
    assert "Could not test busy." in result.stderr
    unknown = lab.validate("--node=system-0")
    assert (unknown.returncode, "has a node called system-0" in unknown.stderr) == (2, True)


def test_validating_a_pool_passes_no_node_that_was_skipped(lab):
    report = json.loads(lab.validate("--pool=gpu", "--json").stdout)
    assert report["verdict"] == "incomplete"
    assert {node for each in report["checks"] if each["status"] == "passed" for node in each["nodes"]} == {"open"}
    (cordoned,) = (each for each in report["checks"] if "repaired" in each["nodes"])
    assert "gpuyard validate --node" in cordoned["reason"]
