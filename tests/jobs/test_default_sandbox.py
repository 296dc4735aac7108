"""The default sandbox has no Kueue, and each command says that a queued job waits for that reason."""

import pytest

from gpuyard.operations.rehearsal.sandbox import sandbox_for
from gpuyard.policies import preflight
from support.sandbox_fixtures import project
from support.scientist import Member

pytestmark = pytest.mark.full

SPEC = {
    "name": "lab",
    "existing": {"context": "lab", "distribution": "kubeadm"},
    "monitoring": False,
    "validation": {"enabled": False},
    "pools": {"gpu": {"hardware": {"gpu": "L4", "gpus": 2, "cpu": 16, "memory": "64Gi"}, "nodes": ["a"]}},
    "teams": {"research": {"groups": {"research": "scientist"}, "quota": {"gpu": 2}}},
}


def test_a_queued_job_says_that_it_waits_because_kueue_does_not_run():
    with sandbox_for(preflight(SPEC, None)) as sandbox:
        project(sandbox, config={"gpuyard:cluster": SPEC}).up()
        member = Member.impersonated(sandbox.layout, "research")
        member.pool("gpu", free=2, guaranteed=2)
        submitted = member.run("job", "first", "--submit", "--image=docker.io/library/busybox:1.37", "--", "true")
        assert "Kueue" in submitted.stdout
        assert "--upstream" in member.why("first", "no-kueue", "does not run in this cluster")["help"]
        assert member.jobs()["first"]["state"] == "queued"
        assert all("does not run in this cluster" in member.run(each).stdout for each in ("status", "jobs", "top"))
        member.run("cancel", "first")
        assert not member.jobs()
