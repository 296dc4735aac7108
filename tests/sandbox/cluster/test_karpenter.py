"""The nodes of a NodePool. Labels and the order of capacity types are those of karpenter-provider-aws v1.14.1."""

import pytest

from gpuyard.sandbox.cluster.nodes.karpenter import karpenter_pool

TYPE, ZONE, CAPACITY = "node.kubernetes.io/instance-type", "topology.kubernetes.io/zone", "karpenter.sh/capacity-type"
AWS = "karpenter.k8s.aws/"
SUBNETS = [
    {"SubnetId": "subnet-a", "AvailabilityZone": "us-west-2a"},
    {"SubnetId": "subnet-b", "AvailabilityZone": "us-west-2b", "Tags": [{"Key": "use", "Value": "nodes"}]},
]
NODE_CLASS = {
    "amiSelectorTerms": [{"alias": "al2023@v20260714"}],
    "subnetSelectorTerms": [{"id": "subnet-a"}, {"id": "subnet-b"}],
}
EFA = [{"networkCardIndex": 0, "deviceIndex": 0, "interfaceType": "interface"}] + [
    {"networkCardIndex": card, "deviceIndex": int(card == 0), "interfaceType": "efa-only"} for card in range(4)
]


def need(key, *values, operator="In"):
    return {"key": key, "operator": operator, "values": list(values)}


def pool(*requirements, limits=None, node=None, installed=True, **node_class):
    spec = {"nodeClassRef": {"name": "class"}, "requirements": list(requirements)} | (node or {})
    template = {"metadata": {"labels": {"gpuyard.io/pool": "train"}}, "spec": spec}
    node_pool = {"metadata": {"name": "p"}, "spec": {"template": template, "limits": limits}}
    return karpenter_pool(node_pool, {"class": NODE_CLASS | node_class}, SUBNETS, installed)


def test_a_node_has_the_pools_labels_taints_and_startup_taints():
    taint, startup = {"key": "a", "effect": "NoSchedule"}, {"key": "b", "effect": "NoExecute"}
    found = pool(need(TYPE, "g6.12xlarge"), need("team", "ml"), node={"taints": [taint], "startupTaints": [startup]})
    (host,) = found.hosts
    assert (found.name, found.from_zero, host.taints, host.hardware.gpus) == ("train", True, (taint, startup), 4)
    expected = {"gpuyard.io/pool": "train", "team": "ml", "karpenter.sh/nodepool": "p", f"{AWS}instance-cpu": "48"}
    assert expected.items() <= host.labels.items()


@pytest.mark.parametrize(
    ("requirements", "chosen"),
    [
        ([need(TYPE, "g6e.24xlarge", "g6e.12xlarge")], "g6e.12xlarge"),
        ([need(TYPE, "m5.large", "g5.2xlarge")], "g5.2xlarge"),
        ([need(TYPE, "g5.xlarge", "g5g.xlarge"), need("kubernetes.io/arch", "arm64", operator="NotIn")], "g5.xlarge"),
        ([need(f"{AWS}instance-family", "g5"), need(f"{AWS}instance-gpu-count", "4", operator="Gt")], "g5.48xlarge"),
        ([need(f"{AWS}instance-family", "g5"), need(f"{AWS}instance-gpu-count", "4", operator="Gte")], "g5.12xlarge"),
    ],
)
def test_the_cheapest_type_with_gpus_that_meets_every_requirement_is_launched(requirements, chosen):
    assert [host.labels[TYPE] for host in pool(*requirements).hosts] == [chosen]


@pytest.mark.parametrize(
    ("allowed", "reservations", "expected"),
    [
        (["on-demand", "spot"], [], ("spot", None)),
        (["on-demand"], [{"id": "cr-1"}], ("on-demand", None)),
        (["on-demand", "reserved"], [{"id": "cr-1"}], ("reserved", "cr-1")),
        (["on-demand", "reserved"], [], ("on-demand", None)),
    ],
)
def test_reserved_capacity_comes_before_spot_and_spot_before_on_demand(allowed, reservations, expected):
    (host,) = pool(
        need(TYPE, "g6.xlarge"), need(CAPACITY, *allowed), capacityReservationSelectorTerms=reservations
    ).hosts
    assert (host.labels[CAPACITY], host.labels.get(f"{AWS}capacity-reservation-id")) == expected


def test_the_zone_is_one_that_both_the_requirements_and_the_subnets_allow():
    (required,) = pool(need(TYPE, "g6.xlarge"), need(ZONE, "us-west-2b")).hosts
    (tagged,) = pool(need(TYPE, "g6.xlarge"), subnetSelectorTerms=[{"tags": {"use": "*"}}]).hosts
    assert required.labels[ZONE] == tagged.labels[ZONE] == "us-west-2b"


@pytest.mark.parametrize(
    ("limits", "count"),
    [
        ({}, 2),
        ({"nodes": "1"}, 1),
        ({"nodes": "0"}, 0),
        ({"nvidia.com/gpu": "15"}, 1),
        ({"cpu": "1k", "memory": "2Ti"}, 1),
    ],
)
def test_a_pool_with_efa_gets_two_nodes_within_its_limits(limits, count):
    """A p4d.24xlarge has 8 GPUs, 96 vCPUs, 1,152 GiB and 4 network cards."""
    found = pool(need(TYPE, "p4d.24xlarge"), limits=limits, networkInterfaces=EFA)
    assert ([host.hardware.efa_interfaces for host in found.hosts], found.problem) == ([4] * count, "")


def test_the_disk_and_the_ami_come_from_the_node_class():
    def hardware(kind, **node_class):
        return pool(need(TYPE, kind), **node_class).hosts[0].hardware

    disks = {"blockDeviceMappings": [{"deviceName": "/dev/xvdb", "rootVolume": True, "ebs": {"volumeSize": "1Ti"}}]}
    assert hardware("g6.xlarge").disk_gib == 20
    assert hardware("g6.xlarge", **disks).disk_gib == 1024
    assert hardware("g6.xlarge", **disks, instanceStorePolicy="RAID0").disk_gib == 232  # 250 GB
    assert (hardware("g5g.xlarge").architecture, hardware("g5g.xlarge").ami_type) == ("arm64", "AL2023_ARM_64_NVIDIA")
    assert hardware("g6.xlarge", amiSelectorTerms=[{"id": "ami-0123abcd"}]).ami_type == "CUSTOM"


def test_a_pool_without_gpus_stays_empty():
    found = pool(need(TYPE, "m5.large", "c5.large"))
    assert (found.instance_types, found.hosts, found.problem) == (["m5.large", "c5.large"], (), "")


@pytest.mark.parametrize(
    ("requirement", "changes", "problem"),
    [
        (None, {"installed": False}, "Karpenter is not installed"),
        (None, {"node": {"nodeClassRef": {"name": "other"}}}, "no EC2NodeClass other"),
        (None, {"subnetSelectorTerms": [{"id": "subnet-gone"}]}, "meet its requirements"),
        (None, {"limits": {"cpu": "3"}}, "limits are too low"),
        (None, {"amiSelectorTerms": []}, "wrong shape"),
        (need(ZONE, "us-west-2c"), {}, "meet its requirements"),
        (need(CAPACITY, "reserved"), {}, "meet its requirements"),
        (need("kubernetes.io/arch", "arm64"), {}, "meet its requirements"),
        (need("gpuyard.io/pool", "serve"), {}, "meet its requirements"),
        (
            need(f"{AWS}instance-hypervisor", "nitro"),
            {},
            f"cannot evaluate the requirement on {AWS}instance-hypervisor",
        ),
    ],
)
def test_a_pool_that_can_launch_nothing_says_why(requirement, changes, problem):
    found = pool(need(TYPE, "g6.xlarge"), *filter(None, [requirement]), **changes)
    assert not found.hosts and problem in found.problem
