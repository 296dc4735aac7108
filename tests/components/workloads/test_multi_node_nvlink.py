"""Jobs on GB200s get no IMEX channel, so NCCL must not try the NVLink between their nodes."""

import pytest

from gpuyard.components.workloads.manifests import manifests
from support.workloads import JOB, container, placed

GB200 = {"pools": {"train": {"hardware": {"gpu": "GB200", "gpus": 4}}}}


@pytest.mark.parametrize(
    ("edits", "keys", "values"),
    [
        (GB200, {"nodes": 2}, ["0"]),
        (GB200, {"nodes": 2, "env": {"NCCL_MNNVL_ENABLE": "2"}}, ["2"]),
        (GB200, {}, []),
        (None, {"nodes": 2}, []),
    ],
)
def test_a_job_across_gb200_nodes_uses_the_fabric_unless_it_says_otherwise(edits, keys, values):
    env = container(manifests(placed(JOB | keys, edits=edits)))["env"]
    assert [each["value"] for each in env if each["name"] == "NCCL_MNNVL_ENABLE"] == values
