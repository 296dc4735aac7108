"""The training example, and other forms of workload, through the real Kueue."""

import pytest

from gpuyard.operations.rehearsal.sandbox import sandbox_for
from gpuyard.policies import preflight
from gpuyard.sandbox.cluster.fields import dig
from gpuyard.sandbox.upstream.direct import install
from gpuyard.spec.loading.stack_file import read_stack_file
from gpuyard.stacks import AiCluster
from support.rendering import rendered_program
from support.sandbox_fixtures import eventually, kubectl
from support.training import LAB, TEAM, Scientist, assert_resumed, evictions

pytestmark = pytest.mark.upstream

SLEEP = ["--pool=gpu", "--image=busybox:1.37", "--", "sleep"]


@pytest.fixture(scope="module")
def scientist():
    cluster = preflight(read_stack_file(LAB).cluster | {"monitoring": {"enabled": False}})
    with sandbox_for(cluster, upstream=True) as sandbox:
        install(sandbox, rendered_program(lambda: AiCluster(cluster.name, cluster)))
        yield Scientist(sandbox.layout)


@pytest.fixture(autouse=True)
def _emptied(scientist):
    yield
    kubectl(scientist.layout, "delete", "jobs,deployments", "--all", "--namespace=research")
    kubectl(scientist.layout, "delete", "rolebinding", "promoted", "--ignore-not-found", "--namespace=research")
    eventually(lambda: not scientist.api.request("GET", f"/api/v1{TEAM}/pods")["items"])


def test_training_is_preempted_by_a_higher_priority_resumes_and_reaches_the_same_loss(scientist):
    scientist.train("preempted", "gpu", pause=0.1)
    eventually(lambda: scientist.file("preempted", "checkpoint.pt"), timeout=300)
    assert sorted(scientist.running("preempted").values()) == ["gpu-01", "gpu-02"]
    scientist.job("urgent", "--priority=training-high", *SLEEP, "1")
    scientist.train("undisturbed", "gpu")
    assert_resumed(scientist.result("preempted"), scientist.result("undisturbed"))
    assert evictions(scientist.api, "preempted") == ["Preempted"]
    assert dig(scientist.find("preempted"), "status.failed", 0) == 0


def test_an_elastic_job_starts_on_as_many_nodes_as_there_are(scientist):
    scientist.job("elastic", "--nodes=1:4", *SLEEP, "600")
    eventually(lambda: len(scientist.running("elastic")) == 2)
    assert [scientist.find("elastic")["spec"][key] for key in ("parallelism", "completions")] == [2, 2]


def test_a_sweep_and_a_notebook_share_the_quota(scientist):
    scientist.job("lab", "--notebook", "--pool=gpu")
    eventually(lambda: scientist.running("lab"))
    scientist.job("search", "--sweep=seed=1,2,3", *SLEEP)
    eventually(lambda: len(scientist.running("search")) == 2)
    assert evictions(scientist.api, "lab") == ["Preempted"]


def test_a_servers_replicas_are_admitted(scientist, tmp_path):
    (spec := tmp_path / "server.yaml").write_text("{kind: server, pool: gpu, model: 'volume://shared/m', replicas: 2}")
    assert "cannot create" in scientist.job("chat", "--spec", spec, check=False).stderr
    kubectl(
        scientist.layout,
        "create",
        "rolebinding",
        "promoted",
        "--namespace=research",
        "--clusterrole=gpuyard-engineer",
        "--serviceaccount=research:scientist",
    )
    scientist.job("chat", "--spec", spec)
    eventually(lambda: sorted(scientist.running("chat").values()) == ["gpu-01", "gpu-02"])
