"""The queues and Kueue's settings that a stack file gives."""

from collections import Counter

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from kubernetes.utils import parse_quantity

from gpuyard.components.cluster.kueue import chart_values, configuration
from gpuyard.components.cluster.queues import cluster_queue, cohort, flavor, topology
from gpuyard.spec.queues import QueuesSpec
from support.queueing import GPU, every_kind_of_pool
from support.rendering import rendered
from support.stacks import cluster
from support.upstream import default_values


def amounts(body, kind="nominalQuota"):
    (group,) = body["spec"]["resourceGroups"]
    (only,) = group["flavors"]
    assert [each["name"] for each in only["resources"]] == group["coveredResources"], "Kueue's webhook insists"
    return {each["name"]: each[kind] for each in only["resources"] if kind in each}


def queue(stack, team, pool, edits=None):
    resolved = cluster(stack, edits)
    return cluster_queue(resolved.teams[team], resolved.pools[pool])


@pytest.mark.parametrize(
    ("pool", "devices"),
    [
        ("train", {GPU: "8", "rdma/train": "63"}),
        ("uniform", {"nvidia.com/mig-1g.10gb": "7"}),
        ("mixed", {"nvidia.com/mig-2g.20gb": "4", "nvidia.com/mig-3g.40gb": "2"}),
        ("sliced", {"nvidia.com/gpu.shared": "4"}),
        ("mps", {"nvidia.com/gpu.shared": "2"}),
        ("both", {"nvidia.com/mig-1g.10gb.shared": "28"}),
        ("claims", {"gpuyard.io/dra-gpu": "2"}),
        ("cpu", {}),
    ],
)
def test_a_queue_covers_cpu_memory_and_its_own_pools_devices_alone(pool, devices):
    lab = every_kind_of_pool()
    covered = amounts(cluster_queue(lab.teams["alpha"], lab.pools[pool]))
    assert covered == devices | {"cpu": covered["cpu"], "memory": covered["memory"]}


def test_cpu_and_fabric_follow_the_gpus_with_room_for_a_launcher_that_is_never_lent():
    """Two of the nodes, each with 224 CPUs less 300m for DaemonSets."""
    body = queue("onprem", "vision", "dgx")
    assert amounts(body).items() >= {GPU: "16", "rdma/dgx": "126", "cpu": "451400m"}.items()
    assert amounts(body, "lendingLimit")["cpu"] == "447400m"
    assert GPU not in amounts(body, "lendingLimit")


def test_borrow_false_limits_every_resource():
    body = queue("prod", "product", "train")
    assert amounts(body, "borrowingLimit") == dict.fromkeys(["cpu", "memory", GPU, "vpc.amazonaws.com/efa"], "0")
    assert amounts(queue("prod", "research", "train"), "borrowingLimit") == {}


def test_limits_take_numbers_and_percentages_of_the_pool():
    edits = {"teams.vision.borrowingLimit": {"dgx": "25%"}, "teams.vision.lendingLimit": {"dgx": 4}}
    body = queue("onprem", "vision", "dgx", edits)
    assert (amounts(body, "borrowingLimit")[GPU], amounts(body, "lendingLimit")[GPU]) == ("8", "4")


@settings(max_examples=20)
@given(st.integers(0, 16), st.integers(0, 16))
def test_what_teams_lend_and_what_nobody_was_given_add_up_to_the_pool(vision, language):
    lab = cluster("onprem", {"teams.vision.quota.dgx": vision, "teams.language.quota.dgx": language})
    pool, total = lab.pools["dgx"], Counter()
    for body in (cohort(pool, lab.teams.values()), *(cluster_queue(team, pool) for team in lab.teams.values())):
        total.update(
            {name: parse_quantity(each) for name, each in (amounts(body) | amounts(body, "lendingLimit")).items()}
        )
    assert (total[GPU], total["cpu"]) == (32, parse_quantity("894800m"))


def test_a_flavor_brings_its_pools_label_and_tolerates_its_taints():
    spec = flavor(cluster("prod").pools["train"])["spec"]
    assert spec["nodeLabels"] == {"gpuyard.io/pool": "train"}
    assert {each["key"] for each in spec["tolerations"]} == {"dedicated", GPU}


def test_only_fixed_pools_of_whole_gpus_are_packed():
    pools = [*cluster("prod").pools.values(), *every_kind_of_pool().pools.values()]
    assert {pool.name for pool in pools if "topologyName" in flavor(pool)["spec"]} == {"train", "racks", "spare"}


def test_network_levels_end_with_the_node():
    levels = topology(every_kind_of_pool().pools["racks"])["spec"]["levels"]
    assert levels == [{"nodeLabel": "example.com/rack"}, {"nodeLabel": "kubernetes.io/hostname"}]


@pytest.mark.parametrize(
    ("key", "value", "renamed"),
    [("taints", ["a=b:NoSchedule"], True), ("topology", ["rack"], True), ("nodes", ["dgx-01"], False)],
)
def test_a_packed_flavor_is_renamed_only_when_what_is_immutable_changes(key, value, renamed):
    before, after = (flavor(cluster("onprem", edits).pools["dgx"]) for edits in (None, {f"pools.dgx.{key}": value}))
    assert (before["metadata"] != after["metadata"]) == renamed


def test_queue_objects_come_after_kueue_and_go_before_it():
    resources = rendered("onprem")
    ours = [each for each in resources if each["type"].startswith("kubernetes:kueue.x-k8s.io/")]
    kinds = Counter(each["inputs"]["kind"] for each in ours)
    per_pool, per_queue = (
        dict.fromkeys(["ResourceFlavor", "Cohort"], 2),
        dict.fromkeys(["ClusterQueue", "LocalQueue"], 4),
    )
    assert kinds == {"Topology": 1, "WorkloadPriorityClass": 4} | per_pool | per_queue
    assert all(resources.depends(each, resources.release("kueue")) for each in ours)


@pytest.mark.parametrize("kind", ["PriorityClass", "WorkloadPriorityClass"])
def test_the_four_priorities(kind):
    values = {each["inputs"]["metadata"]["name"]: each["inputs"]["value"] for each in rendered("onprem").of(kind)}
    four = {"production-inference": 10000, "training-high": 1000, "training-standard": 500, "development": 100}
    assert values.items() >= four.items()


def test_fair_sharing_is_turned_off_by_leaving_its_block_out():
    assert "fairSharing" in configuration(QueuesSpec())
    assert "fairSharing" not in configuration(QueuesSpec(fair_sharing=False))


def test_the_configuration_repeats_what_the_charts_other_objects_rely_on(upstream_files):
    theirs, ours = (
        yaml.safe_load(values["managerConfig"]["controllerManagerConfigYaml"])
        for values in (default_values(upstream_files, "kueue"), chart_values(cluster("dev"), {}))
    )
    for key in ("apiVersion", "kind", "health", "webhook", "leaderElection", "clientConnection"):
        assert ours[key] == theirs[key]
    assert ours["metrics"].items() >= theirs["metrics"].items()
