"""`gpuyard rehearse` with every kind of fault at once."""

import json
import subprocess
import sys

import pytest

from support.stacks import stack_file

pytestmark = pytest.mark.full

FAULTS = {"dgx-1": "missing-gpu", "dgx-2": "wrong-result", "dgx-4": "hang", "dgx-5": "crash", "dgx-7": "slow-link"}
HEALTHY = ["dgx-0", "dgx-3", "dgx-6", "dgx-8"]


@pytest.fixture(scope="module")
def rehearsal(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    edits = {"pools.dgx.nodes": [*FAULTS, *HEALTHY], "validation": {"deadlineSeconds": 20}, "monitoring": False}
    command = [sys.executable, "-c", "from gpuyard.cli.entry import main; main()", "rehearse"]
    command += [stack_file(folder, "onprem", edits), "--report", folder / "out.json"]
    command += [f"--fault={node}={kind}" for node, kind in FAULTS.items()]
    result = subprocess.run(command, capture_output=True, text=True)
    return result, json.loads((folder / "out.json").read_text())


def test_the_rehearsal_fails_and_names_exactly_the_faulty_nodes(rehearsal):
    result, report = rehearsal
    assert (result.returncode, report["verdict"], report["faultyNodes"]) == (1, "failed", sorted(FAULTS)), result.stderr
    assert "Traceback" not in result.stderr
    assert f"Faulty: {', '.join(FAULTS)}." in result.stdout
    assert report["rounds"] <= 3


def test_each_faulty_node_has_one_failure_at_its_first_broken_layer(rehearsal):
    failed = [check for check in rehearsal[1]["checks"] if check["status"] == "failed"]
    expected = [
        ("dgx-1", "inventory", "7 nvidia.com/gpu, not 8"),
        ("dgx-2", "matmul", "elements of a product wrong"),
        ("dgx-4", "gpu-probe", "hung for 20 s while multiplying matrices"),
        ("dgx-5", "gpu-probe", "crashed with SIGSEGV"),
        ("dgx-7", "pair-all-reduce-bandwidth", "the rest of the pool"),
    ]
    for check, (node, name, said) in zip(sorted(failed, key=lambda check: check["nodes"]), expected, strict=True):
        assert (check["nodes"], check["check"]) == ([node], name)
        assert said in check["reason"]


def test_the_other_nodes_and_pools_go_on_through_the_rest(rehearsal):
    passed = [(check["check"], check["nodes"]) for check in rehearsal[1]["checks"] if check["status"] == "passed"]
    assert ("pool-all-reduce", HEALTHY) in passed
    assert ("matmul", ["infer-01"]) in passed
    assert {name for name, _ in passed}.isdisjoint(
        {"tflops", "gpu-model", "pair-transport", "store", "queue", "network"}
    )
