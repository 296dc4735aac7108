"""The last line of `gpuyard doctor`. tests/validation/test_stage.py runs the command on a cluster."""

from contextlib import nullcontext

import pytest
from typer.testing import CliRunner

from gpuyard.cli.main import app
from gpuyard.operations import cluster_access, doctor
from gpuyard.operations.doctor import Diagnosis
from support.stacks import ROOT

HEALTHY = Diagnosis("dgx", "dgx-01", "passed", None, "Ready")
NODE = Diagnosis("dgx", "dgx-02", "failed", "scheduling", "it is cordoned")
POOL = Diagnosis("infer", None, "failed", "node", "it has too few nodes")
QUEUE = Diagnosis(None, "vision/dgx", "failed", "queue", "there is no such LocalQueue")
CLAIM = Diagnosis(None, "vision/datasets", "failed", "store", "it is Pending")


@pytest.mark.parametrize(
    ("found", "code", "summary"),
    [
        ([HEALTHY], 0, "Nothing differs"),
        ([HEALTHY, NODE], 1, "1 node differs"),
        ([NODE, QUEUE], 1, "1 node and 1 queue differ"),
        ([POOL, NODE, NODE, CLAIM], 1, "1 pool, 2 nodes and 1 PersistentVolumeClaim differ"),
    ],
)
def test_the_summary_counts_each_kind_of_thing_that_differs(monkeypatch, found, code, summary):
    monkeypatch.setattr(cluster_access, "connected", nullcontext)
    monkeypatch.setattr(doctor, "examine", lambda *_: found)
    result = CliRunner().invoke(app, ["doctor", str(ROOT / "Pulumi.onprem.yaml")], env={"COLUMNS": "200"})
    assert result.exit_code == code
    assert result.stdout.splitlines()[-1].startswith(f"{summary} from Pulumi.onprem.yaml.")
