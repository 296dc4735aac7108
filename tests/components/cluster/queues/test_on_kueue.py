"""What users see of the queues, on the real Kueue and scheduler, with the configuration and policies that we render."""

import pytest

from gpuyard.kube.errors import ApiError
from gpuyard.operations.rehearsal.sandbox import sandbox_for
from gpuyard.sandbox.cluster.fields import dig
from gpuyard.sandbox.upstream.direct import install
from gpuyard.stacks import AiCluster
from support.queueing import GPU, KUEUE, RACK, Users, every_kind_of_pool, job, pod_spec, queue_label
from support.rendering import rendered_program
from support.sandbox_fixtures import eventually, kubectl

pytestmark = pytest.mark.upstream

TEAMS = ("alpha", "beta", "modest", "strict", "wary")
CLAIM = {"resourceClaims": [{"name": "gpu", "resourceClaimTemplateName": "gpu"}]}


@pytest.fixture(scope="module")
def layout():
    cluster = every_kind_of_pool()
    with sandbox_for(cluster, upstream=True) as sandbox:
        install(sandbox, rendered_program(lambda: AiCluster(cluster.name, cluster)))
        for index, rack in enumerate("abab"):
            kubectl(sandbox.layout, "label", "node", f"racks-{index}", f"{RACK}={rack}")
        yield sandbox.layout


@pytest.fixture
def users(layout):
    users = Users(layout)
    yield users
    users.clear(TEAMS)


def numbered(prefix, count, *arguments, **options):
    jobs = [job(f"{prefix}-{index}", *arguments, **options) for index in range(count)]
    return jobs, [each["metadata"]["name"] for each in jobs]


def test_every_queue_becomes_active(users):
    def active(kind):
        conditions = (dig(queue, "status.conditions", []) for queue in users.items(f"{KUEUE}/{kind}"))
        return sum(("Active", "True") in [(one["type"], one["status"]) for one in each] for each in conditions)

    eventually(lambda: active("clusterqueues") == active("localqueues") == 11 + 3 + 2 + 2 + 1)


def test_the_webhooks_are_on(users):
    """The schema allows a lending limit above the quota."""
    (group,) = users.api.find(f"{KUEUE}/clusterqueues/wary.spare")["spec"]["resourceGroups"]
    group["flavors"][0]["resources"][-1]["lendingLimit"] = "5"
    with pytest.raises(ApiError, match=r"admission webhook .* must be less than or equal to the nominalQuota"):
        users.api.merge(f"{KUEUE}/clusterqueues/wary.spare", {"spec": {"resourceGroups": [group]}})


def test_the_webhooks_for_pods_and_what_makes_them_cover_only_teams(users):
    hooks = [
        hook
        for kind in ("mutating", "validating")
        for configuration in users.items(f"/apis/admissionregistration.k8s.io/v1/{kind}webhookconfigurations")
        for hook in configuration["webhooks"]
        if hook["rules"][0]["apiGroups"][0] in ("", "apps", "batch")
    ]
    assert {hook["rules"][0]["resources"][0] for hook in hooks} == {"pods", "jobs", "deployments", "statefulsets"}
    for hook in hooks:
        assert hook["namespaceSelector"] == {"matchExpressions": [{"key": "gpuyard.io/team", "operator": "Exists"}]}


def test_a_plain_job_runs_on_the_pool_that_it_names_however_that_is_shared(users):
    devices = {
        "train": {GPU: 8, "rdma/train": 1},
        "loose": {GPU: 1},
        "racks": {GPU: 1},
        "uniform": {"nvidia.com/mig-1g.10gb": 1},
        "mixed": {"nvidia.com/mig-3g.40gb": 1, "nvidia.com/mig-2g.20gb": 1},
        "sliced": {"nvidia.com/gpu.shared": 1},
        "mps": {"nvidia.com/gpu.shared": 1},
        "both": {"nvidia.com/mig-1g.10gb.shared": 1},
        "cpu": {},
    }
    users.submit("alpha", *(job(pool, pool, limits) for pool, limits in devices.items()))
    assert [users.runs(pool)[0].rpartition("-")[0] for pool in devices] == list(devices)


def test_a_job_that_asks_for_a_whole_gpu_never_gets_a_share(users):
    refusal = users.submit("alpha", job("whole", "sliced", 1), check=False)
    assert refusal.returncode
    assert "nvidia.com/gpu.shared" in refusal.stderr


def test_a_job_that_names_no_pool_stays_off_every_pool(users):
    users.submit("alpha", job("chores", None, {}, pods=12))
    assert set(users.runs("chores", 12)) == {"system-0"}


def test_a_gpu_job_that_names_no_pool_is_told_which_label_to_add(users):
    tolerations = [{"key": GPU, "operator": "Exists"}]
    refusal = users.submit("beta", job("eager", None, 1, tolerations=tolerations), check=False)
    assert refusal.returncode
    assert "kueue.x-k8s.io/queue-name" in refusal.stderr
    assert "loose, spare, train" in refusal.stderr


@pytest.mark.parametrize("pool", ["train", "loose"])
def test_a_bare_pod_goes_through_the_queue(users, pool):
    metadata = {"name": "bare", "labels": {"run": "bare"} | queue_label(pool)}
    users.submit("alpha", {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": pod_spec({GPU: 1})})
    assert users.runs("bare")[0].startswith(pool)


def replicated(kind, pool, replicas):
    template = {"metadata": {"labels": {"run": "served"}}, "spec": pod_spec({GPU: 6}, restartPolicy="Always")}
    return {
        "apiVersion": "apps/v1",
        "kind": kind,
        "metadata": {"name": "served", "labels": queue_label(pool)},
        "spec": {"replicas": replicas, "selector": {"matchLabels": {"run": "served"}}, "template": template},
    }


@pytest.mark.parametrize("pool", ["train", "loose"])
def test_a_deployments_pods_are_admitted_one_by_one(users, pool):
    users.submit("alpha", replicated("Deployment", pool, 3))
    assert users.runs("served", 2) == [f"{pool}-0", f"{pool}-1"]
    (third,) = eventually(lambda: [pod for pod in users.pods("served") if "nodeName" not in pod["spec"]])
    assert {"name": "kueue.x-k8s.io/admission"} in third["spec"]["schedulingGates"]


@pytest.mark.parametrize("pool", ["train", "loose"])
def test_a_stateful_set_goes_through_the_queue(users, pool):
    users.submit("alpha", replicated("StatefulSet", pool, 2))
    assert users.runs("served", 2) == [f"{pool}-0", f"{pool}-1"]


def test_a_queue_admits_only_its_own_teams_namespace(users):
    common = {"apiVersion": "kueue.x-k8s.io/v1beta2", "metadata": {"name": "stray", "namespace": "beta"}}
    pods = [{"name": "main", "count": 1, "template": {"spec": pod_spec({GPU: 1})}}]
    queue = common | {"kind": "LocalQueue", "spec": {"clusterQueue": "alpha.racks"}}
    workload = common | {"kind": "Workload", "spec": {"queueName": "stray", "podSets": pods}}
    for body in (queue, workload):
        users.api.apply(body, "test")
    try:
        users.waits("stray", "namespace doesn't match")
    finally:
        for body in (workload, queue):
            users.api.delete(users.api.path(body))


@pytest.mark.parametrize(("pool", "nodes_taken"), [("train", 1), ("loose", 2)])
def test_small_jobs_share_a_node_only_on_a_packed_pool(users, pool, nodes_taken):
    for name in ("one", "two"):
        users.submit("alpha", job(name, pool, 1))
        users.runs(name)
    assert len({*users.nodes("one"), *users.nodes("two")}) == nodes_taken
    users.submit("beta", job("large", pool, 8))
    if nodes_taken == 1:
        users.runs("large")
    else:
        eventually(lambda: [pod for pod in users.pods("large") if "Insufficient nvidia.com/gpu" in str(pod["status"])])


def test_a_job_can_ask_to_stay_within_one_level_of_the_network(users):
    same_rack = {"kueue.x-k8s.io/podset-required-topology": RACK}
    users.submit("alpha", job("wide", "racks", 4, pods=3, annotations=same_rack))
    users.waits("wide", "topology")
    users.submit("alpha", job("near", "racks", 4, pods=2, annotations=same_rack))
    assert users.runs("near", 2) in (["racks-0", "racks-2"], ["racks-1", "racks-3"])


@pytest.mark.parametrize("pool", ["train", "loose"])
def test_a_team_borrows_idle_gpus_and_their_owner_takes_them_back(users, pool):
    """The borrower's priority is the highest, and the owner's the lowest."""
    users.submit("beta", job("own", pool, 8, priorityClassName="production-inference"))
    users.runs("own")
    users.submit("beta", job("borrowed", pool, 8, priorityClassName="production-inference"))
    users.runs("borrowed")

    users.submit("alpha", job("owner", pool, 8, priorityClassName="development"))
    users.runs("owner")
    (survivor,) = users.running(["own", "borrowed"])
    evicted = "own" if survivor == "borrowed" else "borrowed"
    users.waits(evicted)

    users.remove("alpha", "owner")
    users.runs(evicted)


def test_an_owner_does_not_wait_for_the_job_that_another_owner_preempted_to_stop(users):
    """A Workload without a job never stops, so it stands for a job that uses a long grace period."""
    names = [f"slow-{index}" for index in range(3)]
    pods = [{"name": "main", "count": 1, "template": {"spec": pod_spec({GPU: 2})}}]
    common = {"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": "Workload"}
    common["spec"] = {"queueName": "spare", "podSets": pods}
    borrowers = [common | {"metadata": {"name": name, "namespace": "alpha"}} for name in names]

    def count(kind):
        return sum(users.condition(name, kind).get("status") == "True" for name in names)

    try:
        for body in borrowers:
            users.api.apply(body, "test")
        eventually(lambda: count("Admitted") == 3)
        users.submit("wary", job("kept", "spare", 2))
        users.runs("kept")

        users.submit("strict", job("first", "spare", 2))
        eventually(lambda: count("Evicted") == 1)
        users.submit("wary", job("second", "spare", 2))
        eventually(lambda: count("Evicted") == 2)
        assert count("Admitted") == 3
    finally:
        for body in borrowers:
            users.api.delete(users.api.path(body))


def test_a_team_with_borrow_false_keeps_to_its_quota_in_an_idle_pool(users):
    users.submit("strict", job("within", "spare", 2))
    users.runs("within")
    users.submit("strict", job("beyond", "spare", 1))
    users.waits("beyond")


def test_a_borrowing_limit_holds(users):
    users.submit("modest", job("within", "spare", 3))
    users.runs("within")
    users.submit("modest", job("beyond", "spare", 1))
    users.waits("beyond")


def test_what_nobody_was_given_can_be_borrowed_but_not_what_a_lending_limit_keeps(users):
    """Of 8 GPUs, 2 are nobody's, strict lends its 2, and wary 2 of its 4."""
    users.submit("alpha", job("within", "spare", 6))
    users.runs("within")
    users.submit("alpha", job("beyond", "spare", 1))
    users.waits("beyond")
    users.submit("wary", job("kept", "spare", 2))
    users.runs("kept")
    assert users.nodes("within")


def test_idle_gpus_are_divided_by_weight(users):
    """With 2 of the 6 that can be borrowed back with their owner, weights of 1 and 3 divide the other 4."""
    users.submit("strict", job("owner", "spare", 2))
    users.runs("owner")
    (light, lights), (heavy, heavies) = numbered("light", 4, "spare", 1), numbered("heavy", 4, "spare", 1)
    users.submit("alpha", *light)
    eventually(lambda: users.running(lights) == lights)
    users.submit("beta", *heavy)
    eventually(lambda: (len(users.running(lights)), len(users.running(heavies))) == (1, 3))


@pytest.mark.parametrize(
    "priority",
    [lambda name: {"priorityClassName": name}, lambda name: {"labels": {"kueue.x-k8s.io/priority-class": name}}],
    ids=["priorityClassName", "label"],
)
def test_each_priority_preempts_the_one_below_it_and_not_the_one_above(users, priority):
    ladder = ["development", "training-standard", "training-high", "production-inference"]
    for name in ladder:
        users.submit("strict", job(name, "spare", 2, **priority(name)))
        users.runs(name)
        assert users.running(ladder) == [name]
    for name in ladder[:-1]:
        users.waits(name)
    users.remove("strict", "production-inference")
    users.runs("training-high")
    assert users.running(ladder[:-1]) == ["training-high"]


@pytest.mark.parametrize("pool", ["train", "loose"])
def test_two_gangs_that_cannot_both_fit_run_one_after_the_other(users, pool):
    gangs, names = numbered("gang", 2, pool, 2, pods=6)
    users.submit("alpha", *gangs)
    (first,) = eventually(lambda: users.running(names))
    (second,) = set(names) - {first}
    users.runs(first, 6)
    users.waits(second)
    users.remove("alpha", first)
    users.runs(second, 6)


def test_a_launcher_fits_beside_workers_that_use_all_of_a_teams_share(users):
    """A quarter of the node is about 15.9 CPUs."""
    users.submit("strict", job("workers", "spare", 2, cpu="15"))
    users.runs("workers")
    users.submit("strict", job("launcher", "spare", {}, cpu="4"))
    assert users.runs("launcher") == ["spare-0"]


def test_claims_count_against_quota_on_a_dra_pool(users):
    request = {"name": "gpu", "exactly": {"deviceClassName": "gpu.nvidia.com"}}
    template = {"apiVersion": "resource.k8s.io/v1", "kind": "ResourceClaimTemplate", "metadata": {"name": "gpu"}}
    jobs, _ = numbered("claim", 2, "claims", {}, **CLAIM)
    for each in jobs:
        each["spec"]["template"]["spec"]["containers"][0]["resources"]["claims"] = [{"name": "gpu"}]
    users.submit("strict", template | {"spec": {"spec": {"devices": {"requests": [request]}}}}, jobs[0])
    assert users.runs("claim-0") == ["claims-0"]
    users.submit("strict", jobs[1])
    users.waits("claim-1", "dra-gpu")
