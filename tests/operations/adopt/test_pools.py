"""Nodes become pools. The labels are those of GPU Feature Discovery's source, and of the clouds' manuals."""

import pytest

from support.adopt.clusters import TOLERATES_GPUS, TYPE
from support.adopt.objects import GPU, adopted, controller, discovered, node, pod, said, thing

OPERATOR = controller("gpu-operator/gpu-operator", "nvcr.io/nvidia/gpu-operator:v25.3.0")
BASE = (node("cpu-1"), OPERATOR)
A100 = "NVIDIA-A100-SXM4-40GB"
H100 = discovered("NVIDIA-H100-80GB-HBM3", 8, 81559)
MIG = "nvidia.com/mig-1g.5gb"


def only_pool(*objects):
    result = adopted(*BASE, *objects)
    assert result.findings == []
    (pool,) = result.cluster["pools"].values()
    return pool


def daemon(each):
    each["metadata"]["ownerReferences"] = [{"kind": "DaemonSet", "name": "agent"}]
    return each


@pytest.mark.parametrize(
    ("labels", "offers", "gpus", "sharing"),
    [
        (discovered(f"{A100}-SHARED", 2, 40960, replicas=4), {GPU: 8}, 2, {"timeSlicing": 4, "resource": GPU}),
        (discovered(A100, 2, 40960, replicas=4), {GPU: 0, f"{GPU}.shared": 8}, 2, {"timeSlicing": 4}),
        (discovered(A100, 2, 40960, replicas=3, sharing_strategy="mps"), {f"{GPU}.shared": 6}, 2, {"mps": 3}),
        (discovered(f"{A100}-MIG-2g.10gb", 12, 9984), {GPU: 12}, 4, {"mig": {"2g.10gb": 3}, "resource": GPU}),
        (discovered(A100, 2, 40960), {MIG: 12, f"{MIG}.me": 2}, 2, {"mig": {"1g.5gb": 6, "1g.5gb+me": 1}}),
        (
            discovered(A100, 1, 40960) | {f"{MIG}.replicas": "2"},
            {MIG: 14},
            1,
            {"mig": {"1g.5gb": 7}, "timeSlicing": 2, "resource": MIG},
        ),
        ({TYPE: "p4d.24xlarge"}, {GPU: 16}, 8, {"timeSlicing": 2, "resource": GPU}),
    ],
)
def test_divided_gpus_are_described_as_they_are(labels, offers, gpus, sharing):
    pool = only_pool(node("a", labels, offers))
    assert (pool["hardware"]["gpu"], pool["hardware"]["gpus"]) == ("A100-SXM-40GB", gpus)
    assert pool["sharing"] == sharing | {"existing": True}


@pytest.mark.parametrize(
    ("labels", "card"),
    [
        ({TYPE: "Standard_NC24ads_A100_v4"}, "A100-PCIe-80GB"),
        (discovered("NVIDIA-GeForce-RTX-4090", 1, 24564), "RTX-4090"),
        (discovered("NVIDIA-GeForce-RTX-4090", 1, 49140), {"name": "NVIDIA-GeForce-RTX-4090", "memory": "49140Mi"}),
        (
            discovered("NVIDIA-Z9", 1, 65536) | {f"{GPU}.compute.major": "12", f"{GPU}.compute.minor": "0"},
            {"name": "NVIDIA-Z9", "memory": "65536Mi", "computeCapability": 12.0},
        ),
        (
            {TYPE: "g99.xlarge"}
            | {
                f"karpenter.k8s.aws/instance-gpu-{key}": value
                for key, value in (("name", "z9"), ("memory", "65536"), ("manufacturer", "nvidia"))
            },
            {"name": "z9", "memory": "65536Mi"},
        ),
    ],
)
def test_a_card_is_named_from_the_catalog_or_else_described(labels, card):
    assert only_pool(node("a", labels, {GPU: 1}))["hardware"]["gpu"] == card


@pytest.mark.parametrize(
    ("labels", "offers", "why"),
    [
        ({}, {GPU: 4}, "no label names a card"),
        (discovered(A100, 2, 40960), {GPU: 1, MIG: 7}, "divided alike"),
        (discovered(A100, 2, 40960), {GPU: 4}, "of one model"),
        (discovered(A100, 1, 40960), {"nvidia.com/mig-9g.99gb": 1}, "no MIG profile 9g.99gb"),
        (discovered(A100, 1, 40960), {MIG: 9}, "does not fit"),
        (H100, {}, "no device plugin offers any"),
        (H100 | {f"{GPU}.workload.config": "vm-passthrough"}, {}, "virtual machines"),
        (H100 | {"node-role.kubernetes.io/control-plane": "true"}, {GPU: 8}, "control plane"),
        ({}, {"amd.com/gpu": 8}, "amd.com/gpu"),
        ({"kubernetes.io/os": "windows"}, {}, "not Linux"),
    ],
)
def test_a_node_that_no_pool_describes_is_listed_with_the_cause(labels, offers, why):
    result = adopted(*BASE, node("odd", labels, offers))
    assert ("pools" in result.cluster, result.findings) == (False, [])
    assert why in said(result, "odd")


def test_a_node_with_a_faulty_gpu_a_restarting_driver_or_a_little_less_memory_stays_with_its_peers():
    nodes = [
        node("a", H100, {GPU: 8}, allocatable={GPU: "7"}),
        node("b", H100, {GPU: 0}),
        node("c", H100, {GPU: 8}, memory="511Gi"),
    ]
    pool = only_pool(*nodes)
    assert (pool["nodes"], pool["hardware"]["gpus"], pool["hardware"]["memory"]) == (3, 8, "511Gi")


def test_hardware_leaves_room_for_the_kubelet_and_the_daemonsets():
    agent = daemon(pod("kube-system/agent", "a", {"cpu": "2500m", "memory": "40Gi"}, tolerations=TOLERATES_GPUS))
    hardware = only_pool(node("a", H100, {GPU: 8}, allocatable={"cpu": "63", "memory": "500Gi"}), agent)["hardware"]
    # gpuyard allows 300m for DaemonSets, and counts on 92.5% of the memory less 512Mi: 459.2Gi of the 460Gi left.
    assert (hardware["cpu"], hardware["memory"]) == (60, "497Gi")


def test_nodes_that_no_label_tells_apart_are_named_and_those_that_one_does_are_selected():
    big, small = node("big", H100, {GPU: 8}, cpu=128), node("small", H100 | {"lab.example/gen": "1.10"}, {GPU: 8})
    pools = adopted(*BASE, big, small).cluster["pools"]
    assert (pools["h100-x8"]["nodes"], "selector" in pools["h100-x8"]) == (["big"], False)
    assert pools["h100-x8-2"]["selector"]["lab.example/gen"] == "1.10"


def test_only_lasting_taints_that_every_node_has_are_the_pools():
    passing = [
        "node.kubernetes.io/unschedulable:NoSchedule",
        "ebs.csi.aws.com/agent-not-ready:NoExecute",
        "team=ml:NoSchedule",
    ]
    result = adopted(
        *BASE, node("a", H100, {GPU: 8}, taints=passing), node("b", H100, {GPU: 8}, taints=[*passing, "x:NoExecute"])
    )
    assert result.cluster["pools"]["h100"]["taints"] == ["team=ml:NoSchedule"]
    assert "x:NoExecute" in said(result, "b")


def test_the_operators_warning_is_not_waived_while_one_of_its_pods_lacks_the_toleration():
    plugin = daemon(pod("gpu-operator/plugin", "a", tolerations=TOLERATES_GPUS))
    result = adopted(*BASE, node("a", H100, {GPU: 8}, taints=["team=ml:NoSchedule"]), plugin)
    assert ("waivers" in result.cluster, [each.rule for each in result.findings]) == (False, ["own-gpu-operator"])


@pytest.mark.parametrize("victim", [daemon(pod("kube-system/victim", "a")), pod("lab/victim", None, {GPU: 1})])
def test_a_running_or_waiting_pod_without_the_toleration_keeps_the_taint_off(victim):
    result = adopted(*BASE, node("a", H100, {GPU: 8}), victim)
    assert result.cluster["pools"]["h100"]["tainted"] is False
    assert f"{victim['metadata']['namespace']}/victim" in result.text


def test_a_cluster_of_gpu_nodes_alone_keeps_its_smallest_pool_open_for_controllers():
    pools = adopted(
        OPERATOR, node("a", H100, {GPU: 8}), node("b", discovered("NVIDIA-L4", 1, 23034), {GPU: 1})
    ).cluster["pools"]
    assert {name: pool.get("tainted") for name, pool in pools.items()} == {"h100": None, "l4": False}


def test_a_karpenter_nodepool_without_nodes_is_listed():
    assert "no nodes now" in said(adopted(*BASE, thing("karpenter.sh/v1", "NodePool", "spot-gpus")), "spot-gpus")


@pytest.mark.parametrize("exporter", [False, True])
def test_the_clusters_prometheus_gets_gpuyards_alerts_only_if_gpu_metrics_exist(exporter):
    objects = [
        node("cpu-1"),
        node("a", H100, {GPU: 8}),
        controller("obs/operator", "quay.io/prometheus-operator/prometheus-operator:v0.82.0"),
        thing(
            "monitoring.coreos.com/v1",
            "Prometheus",
            "obs/main",
            spec={"serviceMonitorSelector": {}, "ruleSelector": {}},
        ),
        *[controller("kube-system/dcgm", "nvcr.io/nvidia/k8s/dcgm-exporter:4.2.3", "DaemonSet")] * exporter,
    ]
    result = adopted(*objects)
    assert result.cluster["monitoring"] == (exporter and {"existing": {"namespace": "obs"}})
    assert result.findings == []
    assert "can use all of its node's" in said(result, "device-plugin")
