"""Which jobs can wait for others, and how they are held. tests/nodes/test_slurm.py has their release."""

import json

import pytest

from gpuyard.policies.workloads import workload_findings
from support.workloads import JOB, objects, placed


@pytest.mark.parametrize("launcher", ["none", "jobset", "trainer", "ray"])
def test_a_job_of_any_launcher_is_suspended_behind_kueues_admission_gate(launcher):
    top = objects(JOB | {"launcher": launcher, "after": ["prepare", "old:end"]})[-1]
    notes = top["metadata"]["annotations"]
    assert (top["spec"]["suspend"], notes["kueue.x-k8s.io/admission-gated-by"]) == (True, "gpuyard.io/after")
    assert json.loads(notes["gpuyard.io/after"]) == [{"job": "prepare", "on": "success"}, {"job": "old", "on": "end"}]
    assert notes["gpuyard.io/waiting"] == "It waits for prepare to succeed and for old to end."


@pytest.mark.parametrize(
    ("keys", "cause"),
    [({"pool": "open"}, "has no queue"), ({"schedule": "0 2 * * *"}, "by the clock"), ({"after": "run"}, "itself")],
)
def test_a_job_that_cannot_be_held_is_refused(keys, cause):
    (finding,) = workload_findings(placed(JOB | {"after": "prepare"} | keys))
    assert (finding.severity, cause in finding.message) == ("error", True)
