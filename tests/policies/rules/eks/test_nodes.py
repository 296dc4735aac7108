"""What keeps a pool's nodes from being created, or from using their GPUs."""

import pytest

from gpuyard.spec.accelerators.nvidia.drivers import OPERATOR_BRANCH
from support.reviewing import found
from support.stacks import cluster
from support.upstream import default_values

RESERVED = {"reservation": "cr-0123456789abcdef0"}
P5 = {"instanceType": "p5.48xlarge", "nodes": 1, "zone": "us-west-2a", "capacity": RESERVED}
KARPENTER = {"provisioner": "karpenter", "nodes": {"max": 1}}
LONG_KEY = "example.com/" + 52 * "k"
DRIVER = "charts.gpu-operator.values.driver.version"


def errors_of(rule, stack, edits):
    return [path for name, path in found(stack, edits) if name == rule]


@pytest.mark.parametrize(
    ("pool", "image", "paths"),
    [
        ({"instanceType": "g7.2xlarge"}, None, ["pools.a.instanceType"]),
        ({"instanceType": "g7.2xlarge", **KARPENTER}, None, ["pools.a.instanceType"]),
        ({"instanceType": "g7.2xlarge", "image": "ami-0123456789abcdef0"}, None, []),
        ({"instanceType": "g7.2xlarge"}, "1.36.3-20260917", []),
        ({"instanceType": "p3dn.24xlarge"}, "1.36.3-20260917", []),
        ({"instanceType": "g7e.2xlarge", "image": "1.34.1-20251016"}, None, ["pools.a.image"]),
        ({"instanceType": "g7e.2xlarge"}, None, []),
    ],
)
def test_the_amis_driver_must_support_the_gpu(pool, image, paths):
    assert errors_of("gpu-driver", "dev", {"pools.a": {"nodes": 1} | pool, "eks.image": image}) == paths


@pytest.mark.parametrize(
    ("gpu", "edits", "refused"),
    [
        ("V100-SXM-32GB", {}, True),
        ("V100-SXM-32GB", {DRIVER: "580.126.09"}, False),
        ("V100-SXM-32GB", {"existing.driver": "host"}, False),
        ("RTX-PRO-4500", {}, False),
        ("RTX-PRO-4500", {DRIVER: "580.126.09"}, True),
    ],
)
def test_the_operators_driver_must_support_the_gpu(gpu, edits, refused):
    pool = {"hardware": {"gpu": gpu, "gpus": 1, "cpu": 8, "memory": "64Gi"}, "nodes": ["a"]}
    edits = {"pools.a": pool, "existing.driver": "operator"} | edits
    assert errors_of("gpu-driver", "onprem", edits) == ["pools.a.hardware.gpu"] * refused


def test_the_operators_branch_is_that_of_its_chart(upstream_files):
    values = default_values(upstream_files, "gpu-operator")
    assert values["driver"]["version"].startswith(f"{OPERATOR_BRANCH}.")


@pytest.mark.parametrize(
    ("other", "refused"),
    [
        ({}, False),
        ({"instanceType": "p6-b200.48xlarge"}, True),
        ({"zone": "us-west-2b"}, True),
        ({"capacity": {"block": RESERVED["reservation"]}}, True),
        ({"capacity": RESERVED | {"placementGroup": "close"}}, True),
        ({"zone": "us-west-2b", "capacity": {"reservation": "cr-0123456789abcdef1"}}, False),
    ],
)
def test_pools_share_a_reservation_only_if_they_agree_on_it(other, refused):
    edits = {"pools.a": P5, "pools.b": P5 | other}
    assert errors_of("shared-reservation", "dev", edits) == ["pools.b.capacity"] * refused


def test_a_placement_group_belongs_to_a_reservation():
    edits = {"pools.train.capacity": {"placementGroup": "close"}}
    assert found("dev", edits) == [("capacity", "pools.train.capacity.placementGroup")]


@pytest.mark.parametrize(
    ("keys", "paths"),
    [
        ({"labels": {LONG_KEY: "a"}}, [f"pools.a.labels.{LONG_KEY}"]),
        ({"labels": {LONG_KEY[:-1]: "a"}}, []),
        ({"labels": {"a": ""}}, ["pools.a.labels.a"]),
        ({"taints": [f"{LONG_KEY}:NoSchedule"]}, ["pools.a.taints"]),
        ({"labels": {LONG_KEY: ""}, **KARPENTER}, []),
    ],
)
def test_labels_and_taints_keep_to_the_lengths_of_ekss_api(keys, paths):
    assert errors_of("eks-label", "dev", {"pools.a": {"instanceType": "m7i.large", "nodes": 1} | keys}) == paths


def test_the_system_pool_has_a_node_in_each_zone_unless_told_otherwise():
    assert [cluster(name).spec.eks.system_nodes for name in ("dev", "prod")] == [2, 3]
    warning = ("system-zones", "eks.system.nodes")
    assert warning in found("prod", {"eks.system.nodes": 2}, "warning")
    assert warning not in found("prod", {"eks.system.instanceType": "m6i.2xlarge"}, "warning")
