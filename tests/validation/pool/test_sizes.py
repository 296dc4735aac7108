"""In a pool of several sizes, each node is compared with its own instance type."""

import pytest

from gpuyard.validation.plan import PoolPlan
from gpuyard.validation.planning import pool_plan
from gpuyard.validation.pool.inventory import diagnose
from gpuyard.validation.pool.probe_pods import gpu_probes
from support.sizes import with_pool

GPU = "nvidia.com/gpu"
SIZES = {"g4dn.xlarge": {}, "g5.12xlarge": {"disk": "4Ti"}, "g5.48xlarge": {}}


def plan_of(**keys):
    cluster = with_pool({"limits": {"gpus": 16}} | keys)
    return PoolPlan.from_json(pool_plan(cluster.pools["p"], cluster).to_json())


def node(plan, kind, gpus, gib=4096):
    return {
        "metadata": {"labels": plan.labels | {"node.kubernetes.io/instance-type": kind}},
        "spec": {"taints": plan.tolerations},
        "status": {
            "conditions": [{"type": "Ready", "status": "True"}],
            "capacity": {"ephemeral-storage": f"{gib}Gi"},
            "allocatable": {GPU: str(gpus)},
        },
    }


@pytest.mark.parametrize(
    ("kind", "gpus", "gib", "reason"),
    [
        ("g4dn.xlarge", 1, 200, None),
        ("g5.12xlarge", 4, 4096, None),
        ("g5.48xlarge", 4, 4096, "it advertises 4 nvidia.com/gpu, not 8"),
        ("g5.12xlarge", 4, 200, "it has 200 GiB for images and emptyDir volumes, not 4096"),
    ],
)
def test_a_node_must_have_its_own_types_gpus_and_disk(kind, gpus, gib, reason):
    plan = plan_of(sizes=SIZES)
    fault = diagnose(node(plan, kind, gpus, gib), plan)
    assert (fault and fault.reason) == reason


def test_a_node_is_probed_for_its_own_count_and_held_to_its_own_models_floors():
    plan = plan_of(sizes=SIZES)
    t4, a10g = (plan.of_node(node(plan, kind, 0)) for kind in ("g4dn.xlarge", "g5.12xlarge"))
    assert [(each.gpu, gpu_probes(each, "n")[0].devices) for each in (t4, a10g)] == [
        ("T4", {GPU: 1}),
        ("A10G", {GPU: 4}),
    ]
    assert t4.floors.memory_bandwidth < a10g.floors.memory_bandwidth


def test_where_a_pod_must_stay_on_one_numa_node_each_gpu_has_its_own_probe():
    plan = plan_of(instanceType="p4d.24xlarge", kubelet={"topologyManagerPolicy": "single-numa-node"})
    assert [each.devices for each in gpu_probes(plan, "n")] == [{GPU: 1}] * 8


def test_the_plan_of_a_released_pool_is_unchanged_so_that_no_node_is_tested_again():
    assert not {"sizes", "oneNumaNode"} & plan_of(instanceType=["g5.xlarge", "g5.2xlarge"]).to_data().keys()
