import pytest

from support.stacks import cluster


@pytest.mark.parametrize(
    ("sharing", "devices"),
    [
        ({}, {"nvidia.com/gpu": 8}),
        ({"timeSlicing": 4}, {"nvidia.com/gpu.shared": 32}),
        ({"mps": 2}, {"nvidia.com/gpu.shared": 16}),
        ({"mig": {"1g.10gb": 7}}, {"nvidia.com/mig-1g.10gb": 56}),
        ({"mig": {"1g.10gb": 7}, "timeSlicing": 4}, {"nvidia.com/mig-1g.10gb.shared": 8 * 28}),
        ({"mig": {"1g.10gb+me": 1, "3g.40gb": 1}}, {"nvidia.com/mig-1g.10gb.me": 8, "nvidia.com/mig-3g.40gb": 8}),
    ],
)
def test_only_a_whole_gpu_is_called_nvidia_com_gpu(sharing, devices):
    assert cluster("prod", {"pools.serve.sharing": sharing}).pools["serve"].advertised == devices


def test_a_dra_pool_advertises_no_gpu_and_turns_the_device_plugin_off():
    pool = cluster("dev", {"pools.train.dra": True}).pools["train"]
    assert pool.advertised == {"vpc.amazonaws.com/efa": 1}
    assert pool.labels["nvidia.com/gpu.deploy.device-plugin"] == "false"


def test_every_pool_but_an_open_cpu_pool_is_tainted():
    taints = {name: [str(taint) for taint in pool.taints] for name, pool in cluster("prod").pools.items()}
    assert taints["train"] == ["dedicated=ml-workloads:NoSchedule", "nvidia.com/gpu=true:NoSchedule"]
    assert taints["preprocess"] == ["gpuyard.io/queued=true:NoSchedule"]
    assert cluster("prod", {"pools.preprocess.queued": False}).pools["preprocess"].taints == ()


def test_only_fixed_pools_of_whole_gpus_are_packed():
    assert [name for name, pool in cluster("prod").pools.items() if pool.packed] == ["train"]
    for edit in ({"packed": False}, {"dra": True}, {"provisioner": "karpenter"}):
        assert not cluster("prod", {f"pools.train.{key}": value for key, value in edit.items()}).pools["train"].packed


def test_a_pool_of_several_types_promises_the_smallest_and_costs_as_the_most_expensive():
    pool = cluster("prod").pools["experiments"]
    assert 47_000 < pool.cpu_millis < 48_000
    assert 0.9 * 384 * 1024 < pool.memory_mib < 384 * 1024
    assert pool.usd_per_node_hour == 15.0656


def test_percentages_are_of_the_pool_at_its_largest_and_round_down():
    quota = cluster("prod", {"teams.research.quota.notebooks": "33%"}).teams["research"].quota
    assert quota["experiments"] == {"nvidia.com/gpu": 24}
    assert quota["notebooks"] == {"nvidia.com/gpu.shared": 21}


def test_fabric_addresses_are_divided_among_the_interfaces():
    edits = {"pools.dgx.fabric.interfaces": ["a", "b", "c"], "pools.dgx.fabric.addresses": "192.168.0.0/16"}
    fabric = cluster("onprem", edits).pools["dgx"].fabric
    assert [str(subnet) for subnet in fabric.subnets] == ["192.168.0.0/18", "192.168.64.0/18", "192.168.128.0/18"]
    assert fabric.gbps == 1200
