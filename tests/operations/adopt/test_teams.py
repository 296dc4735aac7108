"""Namespaces, bindings, queues and volumes become teams."""

import pytest

from support.adopt.clusters import KUEUE, ROLES, WARN
from support.adopt.objects import (
    GPU,
    adopted,
    binding,
    claimed_volume,
    cluster_queue,
    controller,
    discovered,
    kueue,
    local_queue,
    namespace,
    node,
    pod,
    resource_quota,
    role,
    said,
    thing,
)

H100 = discovered("NVIDIA-H100-80GB-HBM3", 8, 81559)
BASE = (node("cpu-1"), node("a", H100, {GPU: 8}), node("b", H100, {GPU: 8}), KUEUE, kueue("ResourceFlavor", "any"))


def teams(*objects):
    result = adopted(*BASE, *objects)
    assert result.findings == []
    return {
        name: {key: keys[key] for key in keys.keys() - WARN.keys()}
        for name, keys in result.cluster.get("teams", {}).items()
    }


def queue(name, gpus, *users, **spec):
    return [cluster_queue(name, {"any": {GPU: gpus}}, **spec), *(local_queue(user, name) for user in users or [name])]


def volcano(name, **spec):
    version = "scheduling.volcano.sh/v1beta1"
    return [thing(version, "Queue", name, spec=spec), thing(version, "PodGroup", f"{name}/job", spec={"queue": name})]


def test_a_queue_outside_any_cohort_neither_borrows_nor_lends():
    assert teams(*queue("x", 6)) == {"x": {"quota": {"h100": 6}, "lendingLimit": {"h100": 0}, "borrow": False}}


def test_a_stopped_queue_gives_the_same_quota_and_needs_nothing_done():
    held = queue("x", 6, cohortName="all", stopPolicy="Hold", fairSharing={"weight": "500m"})
    assert teams(*held) == {"x": {"quota": {"h100": 6}, "weight": 0.5}}
    assert "stopPolicy" not in adopted(*BASE, *held).text
    (gap,) = (gap for gap in adopted(*BASE, *queue("x", 6)).gaps if gap.command)
    assert (
        gap.command
        == """kubectl --context lab patch clusterqueue x --type merge --patch '{"spec":{"stopPolicy":"Hold"}}'"""
    )


def test_quota_beyond_the_pool_is_lowered_in_proportion():
    assert teams(*queue("x", "3k", cohortName="all"), *queue("y", 1000, cohortName="all")) == {
        "x": {"quota": {"h100": 12}},
        "y": {"quota": {"h100": 4}},
    }


@pytest.mark.parametrize("old", [queue("h100", 1, "x", cohortName="all"), queue("x", 1, cohortName="h100")])
def test_a_pool_is_not_named_like_a_queue_or_cohort_that_exists(old):
    assert teams(*old) == {"x": {"quota": {"h100-pool": 1}}}


def test_a_teams_queues_add_up():
    limited = {"nominalQuota": 2, "borrowingLimit": 1}
    found = teams(*queue("day", limited, "x", cohortName="all"), *queue("night", 4, "x"))
    assert found == {"x": {"quota": {"h100": 6}, "borrowingLimit": {"h100": 1}, "lendingLimit": {"h100": 2}}}


def test_a_local_queue_that_its_cluster_queue_does_not_admit_gives_nothing():
    selector = {"matchExpressions": [{"key": "tier", "operator": "In", "values": ["gold"]}]}
    found = teams(
        namespace("x", {"tier": "gold"}), *queue("q", 8, "x", "y", cohortName="all", namespaceSelector=selector)
    )
    assert found == {"x": {"quota": {"h100": 8}}, "y": {}}


def test_a_flavor_of_cpu_nodes_makes_a_queued_cpu_pool():
    flavor = kueue("ResourceFlavor", "fat", nodeLabels={"size": "fat"})
    objects = [
        node("fat-1", {"size": "fat"}, cpu=128),
        flavor,
        cluster_queue("x", {"fat": {"cpu": "100500m"}}, cohortName="all"),
    ]
    assert teams(*objects, local_queue("x", "x")) == {"x": {"quota": {"cpu-128": 100}}}


def test_volcanos_queues_without_amounts_divide_the_gpus_by_weight():
    assert teams(*volcano("x", weight=3), *volcano("y", weight=1)) == {
        "x": {"quota": {"h100": 12}},
        "y": {"quota": {"h100": 4}},
    }


def test_the_lowest_unscoped_resource_quota_counts():
    key = f"requests.{GPU}"
    quotas = [
        resource_quota("x/a", {key: 9}),
        resource_quota("x/b", {key: 5}),
        resource_quota("x/c", {key: 1}, scopes=["Terminating"]),
    ]
    assert teams(*quotas) == {"x": {"quota": {"h100": 5}, "borrow": False}}


def test_limits_leave_room_for_what_a_team_has():
    service = thing("v1", "Service", "x/web", spec={"type": "LoadBalancer"})
    found = teams(pod("x/web", "cpu-1", {"cpu": 20, "memory": "1Gi"}), service)
    assert found == {"x": {"limits": {"cpu": 40, "loadBalancers": 2}}}


@pytest.mark.parametrize(
    ("rules", "given"),
    [
        (role("x/r", ["*"]), "engineer"),
        (role("x/r", ["get", "list", "watch", "create", "delete"]), "viewer"),
        (role("x/r", ["*"], ["pods", "jobs"]), None),
        (role("x/r", ["*"], resourceNames=["one"]), None),
        (role("other/r", ["*"]), None),
    ],
)
def test_a_group_never_gets_a_right_that_it_lacks(rules, given):
    assert teams(rules, binding("x/b", "r", "people", role_kind="Role"))["x"].get("groups", {}).get("people") == given


def test_a_group_that_may_run_jobs_but_not_change_deployments_is_a_scientist():
    writer = role("writer", ["*"], groups=["", "batch"])
    found = teams(*ROLES, writer, binding("x/a", "writer", "people"), binding("everywhere", "reader", "people"))
    assert found == {"x": {"groups": {"people": "scientist"}}}


@pytest.mark.parametrize("name", ["default", "kube-batch", "gpuyard-x", "monitoring", "gpu-operator", "a" * 31])
def test_a_namespace_that_cannot_be_a_team_is_listed(name):
    result = adopted(*BASE, pod(f"{name}/train", "a", {GPU: 1}))
    assert ("teams" in result.cluster, result.findings) == (False, [])
    assert said(result, name)


def test_an_operators_namespace_is_no_team_unless_it_holds_gpu_work():
    def operator(name):
        subject = {"kind": "ServiceAccount", "namespace": name, "name": "manager"}
        return [
            controller(f"{name}/manager", "ghcr.io/x/y:1", account="manager"),
            binding(name, "owner", subject),
            pod(f"{name}/m"),
        ]

    assert teams(
        *operator("widgets"), *operator("lab"), pod("lab/train", "a", {GPU: 1}), namespace("empty")
    ).keys() == {"lab"}


def test_a_volume_is_shared_only_among_the_teams_that_reach_it_with_the_same_credentials():
    def ceph(secret):
        return {
            "csi": {"driver": "cephfs.csi.ceph.com", "volumeHandle": "data", "nodeStageSecretRef": {"name": secret}}
        }

    objects = [
        *(pod(f"{name}/web") for name in "xyz"),
        *claimed_volume("x/data", ceph("one"), ["ReadOnlyMany"]),
        *claimed_volume("y/data", ceph("one")),
        *claimed_volume("z/data", ceph("two"), policy="Delete"),
        *claimed_volume("x/shared-data", {"csi": {"driver": "disk", "volumeHandle": "1"}}, ["ReadWriteOnce"]),
    ]
    result = adopted(*BASE, *objects)
    assert result.cluster["storage"] == {"shared-data-2": {"kind": "volume", "persistentVolume": "y-data"}}
    assert [each.get("volumes") for each in result.cluster["teams"].values()] == [
        {"shared-data-2": "read"},
        {"shared-data-2": "write"},
        None,
    ]
    assert "one team's own" in said(result, "z/data")
