"""`status`, `jobs` and `why` for every kind of pool, with the real Kueue, scheduler and agent on simulated nodes."""

import pytest

from gpuyard.operations.rehearsal.sandbox import sandbox_for
from gpuyard.policies import preflight
from gpuyard.sandbox.upstream.direct import install
from gpuyard.stacks import AiCluster
from support.lifecycle import aws, node_groups
from support.queueing import Users, every_kind_of_pool, job
from support.rendering import rendered_program
from support.sandbox_fixtures import eventually, kubectl, project
from support.scientist import Member

pytestmark = pytest.mark.upstream

SLEEP = ["--submit", "--image=docker.io/library/busybox:1.37", "--", "sleep", "3600"]


@pytest.fixture(scope="module")
def layout():
    cluster = every_kind_of_pool()
    with sandbox_for(cluster, upstream=True) as sandbox:
        install(sandbox, rendered_program(lambda: AiCluster(cluster.name, cluster)))
        for name, pool in cluster.pools.items():
            kubectl(sandbox.layout, "label", "nodes", *pool.spec.nodes.names, f"gpuyard.io/pool={name}", "--overwrite")
        yield sandbox.layout


@pytest.fixture
def users(layout):
    yield (users := Users(layout))
    users.clear(("alpha", "beta", "modest", "strict", "wary"))


@pytest.fixture
def alpha(users):
    return Member.impersonated(users.layout, "alpha")


def test_each_kind_of_device_is_counted_in_its_own_unit(alpha):
    for pool, more in {
        "mixed": ["--profile=2g.20gb"],
        "sliced": [],
        "claims": ["--gpus=2"],
        "cpu": ["--cpu=3"],
    }.items():
        alpha.run("job", pool, f"--pool={pool}", *more, *SLEEP)
    expected = {
        ("mixed", "2g.20gb slice"): (4, 3, 1),
        ("mixed", "3g.40gb slice"): (2, 2, 0),
        ("sliced", "share"): (4, 3, 1),
        ("both", "1g.10gb share"): (28, 28, 0),
        ("claims", "GPU"): (4, 2, 2),
        ("train", "GPU"): (16, 16, 0),
    }

    def counts():
        return {(r["pool"], r["unit"]): (r["total"], r["free"], r["used"]) for r in alpha.json("status")["pools"]}

    eventually(lambda: expected.items() <= counts().items())
    # A job counts as used once it is admitted, and comes off what is free only once its pod has a node.
    total = counts()["cpu", "vCPU"][0]
    eventually(lambda: counts()["cpu", "vCPU"] == (total, total - 3, 3))
    assert {name: row["devices"] for name, row in alpha.jobs().items()} == {
        "mixed": 1,
        "sliced": 1,
        "claims": 2,
        "cpu": 3,
    }


@pytest.mark.parametrize("pool", ["train", "loose"])
def test_enough_free_gpus_but_no_whole_node_whether_kueue_or_the_scheduler_finds_it(users, alpha, pool):
    beta = Member.impersonated(users.layout, "beta")
    for name in ("one", "two"):
        users.submit("beta", job(name, pool, 5))
        users.runs(name)
    beta.pool(pool, used=10, borrowed=2, free=6, mostOnOneNode=3)
    users.submit("beta", job("four", pool, 4))
    answer = beta.why("four", "no-whole-node", f"{pool} has 6 free, but at most 3 on any one node")
    assert "at most 3 GPUs a node fits now" in answer["help"]
    alpha.pool(pool, used=0, guaranteed=8, limit=16)


def test_a_borrowing_limit_a_lending_limit_and_quota_of_cpus_are_told_apart(users, alpha):
    modest = Member.impersonated(users.layout, "modest")
    users.submit("modest", job("held", "spare", 2))
    users.runs("held")
    users.submit("modest", job("more", "spare", 2), job("most", "spare", 4))
    modest.why("more", "quota", "your team is guaranteed 0 and holds 2 (held has 2)")
    modest.why("most", "too-large", "needs 4 GPUs, but your team can hold at most 3 in spare")
    users.submit("alpha", job("first", "uniform", {"nvidia.com/mig-1g.10gb": 1}, cpu="40"))
    users.runs("first")
    users.submit("alpha", job("second", "uniform", {"nvidia.com/mig-1g.10gb": 1}, cpu="40"))
    alpha.why("second", "quota", "waits for quota of cpu")


def test_a_team_is_told_when_the_agent_is_silent_and_still_sees_its_own_use(users, alpha):
    users.submit("alpha", job("mine", "train", 2))
    alpha.pool("train", used=2, free=14)
    binding = ["rolebinding", "status-readers", "--namespace=gpuyard-agent"]
    saved = kubectl(users.layout, "get", *binding, "--output=json").stdout
    kubectl(users.layout, "delete", *binding)
    try:
        alpha.pool("train", used=2, guaranteed=8, free=None, total=None)
        assert "What is free is not known" in alpha.run("status").stdout
        assert "What is free is not known" in alpha.run("top").stdout
    finally:
        kubectl(users.layout, "create", "--filename=-", input=saved)


@pytest.mark.long
def test_a_pool_that_must_grow_and_one_that_cannot():
    """No autoscaler runs here, so the test asks EKS for the second node."""
    spec = {
        "name": "grow",
        "protect": False,
        "eks": {"version": "1.34", "zones": ["us-west-2a", "us-west-2b"]},
        "monitoring": False,
        "validation": {"enabled": False},
        "pools": {"l4": {"instanceType": "g6.12xlarge", "nodes": {"min": 1, "max": 2}}},
        "teams": {"research": {"groups": {"research": "scientist"}, "quota": {"l4": 8}}},
    }
    with sandbox_for(preflight(spec, None), upstream=True) as sandbox:
        (stack := project(sandbox, config={"gpuyard:cluster": spec})).up()
        member = Member.impersonated(sandbox.layout, "research")
        member.run("job", "a", "--gpus=3", *SLEEP)
        member.reaches("a", "running")
        member.run("job", "b", "--gpus=3", *SLEEP)
        member.why("b", "pool-growing", "for l4 to grow from 1 of at most 2 nodes")
        assert "1, grows to 2" in member.run("status").stdout
        group, sizes = node_groups(stack, "grow")["l4"], {"minSize": 1, "maxSize": 2, "desiredSize": 2}
        aws(stack, "eks").update_nodegroup_config(
            clusterName="grow", nodegroupName=group["nodegroupName"], scalingConfig=sizes
        )
        member.why("b", "running")
        member.run("job", "c", "--gpus=2", *SLEEP)
        member.why("c", "pool-cannot-grow", "l4 cannot grow beyond its 2 nodes")
