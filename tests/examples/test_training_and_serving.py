"""The training and serving examples, on a platform that the real Pulumi brought up. Kueue does not run here."""

import pytest
import yaml

from gpuyard.cli.stack import load_cluster
from gpuyard.operations.rehearsal.sandbox import sandbox_for
from gpuyard.sandbox.cluster.fields import dig
from support.sandbox_fixtures import ROOT, eventually, project
from support.training import LAB, TEAM, Scientist, assert_resumed

pytestmark = pytest.mark.full

IMAGE = "--image=docker.io/library/busybox:1.37"


@pytest.fixture(scope="module")
def platform():
    with sandbox_for(load_cluster(LAB)) as sandbox:
        stack = project(sandbox, LAB)
        hello = {"pool": "cpu", "image": "busybox:1.37", "command": "true"}

        def change(cluster):
            cluster |= {"validation": False, "monitoring": {"enabled": False}}
            cluster["teams"]["research"]["workloads"] = {"hello": hello}

        stack.edit(change)
        stack.up()
        yield stack


@pytest.fixture(scope="module")
def scientist(platform):
    return Scientist(platform.sandbox.layout)


def test_the_stack_files_job_runs(scientist):
    eventually(lambda: dig(scientist.find("hello"), "status.succeeded") == 1)


@pytest.mark.long
def test_training_on_two_nodes_is_evicted_resumes_and_reaches_the_same_loss(scientist):
    scientist.train("evicted", "cpu", pause=0.05)
    eventually(lambda: scientist.file("evicted", "checkpoint.pt"), timeout=300)
    pods = scientist.running("evicted")
    assert sorted(pods.values()) == ["cpu-01", "cpu-02"]
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": max(pods)}}
    scientist.api.request("POST", f"/api/v1{TEAM}/pods/{max(pods)}/eviction", eviction)
    evicted = scientist.result("evicted")
    scientist.train("undisturbed", "cpu")
    assert_resumed(evicted, scientist.result("undisturbed"))


def config_maps(scientist, name):
    return scientist.api.request("GET", f"/api/v1{TEAM}/configmaps", labelSelector=f"gpuyard.io/workload={name}")[
        "items"
    ]


def test_a_name_that_is_taken_changes_nothing_and_a_jobs_files_go_with_it(scientist):
    arguments = ["--pool=cpu", IMAGE, "--file", str(LAB), "--"]
    assert (
        "gpuyard logs twice --context lab --team research" in scientist.job("twice", *arguments, "sleep", "600").stdout
    )
    again = scientist.job("twice", *arguments, "true", check=False)
    refusal = "The Job twice exists already. Remove it with `gpuyard cancel twice`, or choose another name.\n"
    assert (again.returncode, again.stderr) == (1, refusal)
    assert len(config_maps(scientist, "twice")) == 1
    scientist.api.delete(f"/apis/batch/v1{TEAM}/jobs/twice", propagationPolicy="Background")
    eventually(lambda: config_maps(scientist, "twice") == [])


def test_a_job_that_the_cluster_refuses_leaves_nothing_behind(scientist, tmp_path):
    (spec := tmp_path / "job.yaml").write_text("{schedule: 0 0 * * *, timeZone: Europe/Atlantis, command: [run]}")
    refused = scientist.job("refused", "--pool=cpu", IMAGE, "--file", LAB, "--spec", spec, check=False)
    assert refused.returncode == 1 and "unknown time zone" in refused.stderr
    assert config_maps(scientist, "refused") == []


def test_a_teams_stack_serves_from_the_platforms_outputs_and_is_refused_what_does_not_fit(platform, scientist):
    name = yaml.safe_load(platform.file.with_name("Pulumi.yaml").read_text())["name"]
    config = {"test:platform": f"organization/{name}/{platform.name}", "test:context": "lab"}
    team = project(platform.sandbox, program=(ROOT / "examples/serving/__main__.py").read_text(), config=config)
    team.up()
    assert team.outputs() == {"url": "http://chat.research.svc:8000"}
    deployment = scientist.api.find(f"/apis/apps/v1{TEAM}/deployments/chat")
    assert deployment["metadata"]["labels"]["kueue.x-k8s.io/queue-name"] == "gpu"
    team.preview("--refresh", "--expect-no-changes")
    refused = team.preview("--config", "parameters=70B", check=False)
    assert not refused.ok and "gpu-memory  chat.size" in refused.output and "Traceback" not in refused.output
