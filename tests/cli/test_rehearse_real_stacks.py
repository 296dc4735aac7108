"""The examples that were ported from three public clusters. Each file names its source."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from gpuyard.policies.review import review_file
from support.stacks import ROOT

PORTS = {"pytorch": "pytorch-ci", "awsome": "awsome-eks", "nerc": "nerc-openshift"}


def port(name):
    return ROOT / "examples" / PORTS[name] / f"Pulumi.{name}.yaml"


@pytest.mark.parametrize("name", PORTS)
def test_each_port_passes_check_and_so_does_its_cut_down_form_for_an_earlier_release(name):
    for file in (port(name), Path(__file__).with_name("real_stacks") / f"Pulumi.{name}.yaml"):
        assert [each for each in review_file(file).findings if each.severity == "error"] == []


def rehearsed(name, tmp_path):
    """The nodes on which torch ran, by pool, and each pool's row of the summary, with single spaces."""
    report = tmp_path / "report.json"
    command = [Path(sys.executable).with_name("gpuyard"), "rehearse", port(name), "--report", report]
    result = subprocess.run(command, env=os.environ | {"COLUMNS": "80"}, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    found = json.loads(report.read_text())
    assert found["verdict"] == "rehearsed"
    nodes = {}
    for each in found["checks"]:
        if (each["check"], each["status"]) == ("matmul", "passed"):
            nodes.setdefault(each["pool"], set()).update(each["nodes"])

    table = result.stdout.strip().partition("\n\n")[0]
    rows = dict(re.findall(r"^(\S+) +(.*)$", table, re.MULTILINE))
    return nodes, {pool: " ".join(rows[pool].split()) for pool in review_file(port(name)).cluster.pools}


@pytest.mark.full
def test_a_pool_of_three_gpu_models_is_tested_on_a_node_of_each(tmp_path):
    nodes, rows = rehearsed("awsome", tmp_path)
    ((pool, tested),) = nodes.items()
    assert len(tested) == 3
    assert rows[pool].startswith("3* ")


@pytest.mark.full
def test_an_openshift_cluster_whose_pools_are_found_by_label(tmp_path):
    nodes, _ = rehearsed("nerc", tmp_path)
    assert nodes.keys() == {"v100", "a100", "h100"}
    assert (len(nodes["v100"]), len(nodes["a100"])) == (5, 1)


@pytest.mark.full
@pytest.mark.long
def test_each_fleet_takes_one_line_and_is_tested_on_each_number_of_gpus(tmp_path):
    nodes, rows = rehearsed("pytorch", tmp_path)
    gpu_pools = [pool for pool in rows if pool.startswith(("p", "g"))]
    assert (len(rows), len(gpu_pools)) == (37, 11)
    assert {pool: len(tested) for pool, tested in nodes.items()} == dict.fromkeys(gpu_pools, 1) | dict.fromkeys(
        ("g4dn", "g5", "g6"), 3
    )
    assert rows["g5"].startswith("3* (3 types) 13 gpu")
    assert rows["p6-b200-48xlarge"] == "1* p6-b200.48xlarge 8 gpu arc-runners 8"
