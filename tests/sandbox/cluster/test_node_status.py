"""What nodes advertise. Expected values follow the charts' documentation, worked out by hand."""

import base64
import json
from dataclasses import replace

import pytest
import yaml

from gpuyard.sandbox.cluster.helm import Release
from gpuyard.sandbox.cluster.nodes.hosts import Hardware, allocatable
from gpuyard.sandbox.cluster.nodes.node_groups import group_host
from gpuyard.sandbox.cluster.nodes.node_status import Timeline, advertise
from gpuyard.sandbox.cluster.nodes.nvidia.gpu_operator import GPU_TOLERATION
from gpuyard.sandbox.cluster.nodes.nvidia.network_operator import NIC_POLICIES, SRIOV_POLICIES
from gpuyard.sandbox.cluster.nodes.state import Installed, Node
from gpuyard.spec.catalog import GPUS

GPU_TAINT = {"key": "nvidia.com/gpu", "value": "true", "effect": "NoSchedule"}
DEDICATED = {"key": "dedicated", "value": "ml", "effect": "NoSchedule"}
BOTH = [GPU_TOLERATION, DEDICATED]
H100S = Hardware(192, 2**21, GPUS["H100-SXM-80GB"], 2, ami_type="AL2023_x86_64_NVIDIA")
SPLIT = {"version": "v1", "mig-configs": {"split": [
    {"devices": "all", "mig-enabled": True, "mig-devices": {"1g.10gb": 2, "2g.20gb": 1, "3g.40gb": 1}}
]}}  # fmt: skip
SPLIT_RESOURCES = {"nvidia.com/mig-1g.10gb": 4, "nvidia.com/mig-2g.20gb": 2, "nvidia.com/mig-3g.40gb": 2}


def node(labels=None, taints=(), **hardware):
    return Node(replace(H100S, **hardware), labels or {}, [GPU_TAINT, *taints])


def charts(releases, **more):
    return Installed({chart: Release(chart, "ns", chart, "1", values) for chart, values in releases.items()}, **more)


def operator(plugin=None, mig=SPLIT, strategy="", **values):
    """The operator with one file for the device plugin, which every node uses, and one for the MIG manager."""
    values |= {
        "mig": {"strategy": strategy},
        "devicePlugin": {"config": {"name": "plugin", "default": "file"}},
        "migManager": {"config": {"name": "mig"}},
    }
    maps = {("ns", "plugin"): {"file": yaml.dump(plugin)}, ("ns", "mig"): {"config.yaml": yaml.dump(mig)}}
    return charts({"gpu-operator": values}, config_maps=maps)


def sharing(kind, name="nvidia.com/gpu", replicas=4, rename=True, strategy="none"):
    shares = {"renameByDefault": rename, "resources": [{"name": name, "replicas": replicas}]}
    return {"version": "v1", "flags": {"migStrategy": strategy}, "sharing": {kind: shares}}


MIXED = {"version": "v1", "flags": {"migStrategy": "mixed"}}
WHOLE = {"nvidia.com/gpu": 2}
SPLIT_NODE = node({"nvidia.com/mig.config": "split"})
TOLERANT = {"daemonsets": {"tolerations": BOTH}, "node-feature-discovery": {"worker": {"tolerations": BOTH}}}


@pytest.mark.parametrize(
    ("subject", "installed", "resources"),
    [
        (node(), charts({"gpu-operator": {}}), WHOLE),
        (node(taints=[DEDICATED]), charts({"gpu-operator": TOLERANT}), WHOLE),
        (node(taints=[DEDICATED | {"effect": "PreferNoSchedule"}]), charts({"gpu-operator": {}}), WHOLE),
        (node(), operator(sharing("timeSlicing")), {"nvidia.com/gpu.shared": 8}),
        (node(), operator(sharing("timeSlicing", rename=False)), {"nvidia.com/gpu": 8}),
        (node(), operator(sharing("mps", replicas=3)), {"nvidia.com/gpu.shared": 6}),
        (SPLIT_NODE, operator(MIXED), SPLIT_RESOURCES),
        (SPLIT_NODE, operator(), WHOLE),
        (node({"nvidia.com/mig.config": "all-1g.10gb"}), charts({"gpu-operator": {}}), {"nvidia.com/gpu": 14}),
        (
            SPLIT_NODE,
            operator(sharing("timeSlicing", "nvidia.com/mig-1g.10gb", 2, strategy="mixed")),
            {"nvidia.com/mig-1g.10gb.shared": 8, "nvidia.com/mig-2g.20gb": 2, "nvidia.com/mig-3g.40gb": 2},
        ),
        (node({"nvidia.com/gpu.deploy.device-plugin": "false"}), operator(), {}),
        (node(ami_type="BOTTLEROCKET_x86_64_NVIDIA"), operator(sharing("timeSlicing")), WHOLE),
    ],
)
def test_gpus_follow_the_operators_values_and_files(subject, installed, resources):
    assert advertise(subject, installed).resources == resources


@pytest.mark.parametrize(
    ("subject", "installed", "reason"),
    [
        (node(), charts({}), "not installed"),
        (
            node(taints=[DEDICATED]),
            charts({"gpu-operator": TOLERANT | {"daemonsets": {}}}),
            "Operator does not tolerate",
        ),
        (node(taints=[DEDICATED]), charts({"gpu-operator": {"daemonsets": {"tolerations": BOTH}}}), "worker"),
        (node(), charts({"gpu-operator": {"daemonsets": {"tolerations": [DEDICATED]}}}), "taint nvidia.com/gpu"),
        (node(), charts({"gpu-operator": {"nfd": {"enabled": False}}}), "nothing runs Node Feature Discovery"),
        (node(ami_type="AL2023_x86_64_STANDARD"), operator(), "no NVIDIA driver"),
        (node(), replace(operator(), config_maps={}), "waits for the ConfigMap ns/plugin"),
        (node({"nvidia.com/device-plugin.config": "other"}), operator(), "no key other"),
        (node(), operator(sharing("timeSlicing", replicas=1)), "fewer than 2"),
        (node(), operator(sharing("mps"), strategy="mixed"), "MPS under the mixed"),
        (SPLIT_NODE, operator(MIXED, strategy="single"), "needs one profile"),
        (node(), operator({"sharing": {"mps": {"resources": [{"replicas": 2}]}}}), "wrong shape"),
    ],
)
def test_a_node_without_gpus_says_why(subject, installed, reason):
    status = advertise(subject, installed)
    assert status.resources == {}
    assert reason in "; ".join(status.reasons)


def test_a_layout_that_does_not_fit_the_gpu_fails_and_leaves_whole_gpus():
    status = advertise(replace(SPLIT_NODE, hardware=replace(H100S, gpu=GPUS["A100-SXM-40GB"])), operator(MIXED))
    assert (status.resources, status.labels["nvidia.com/mig.config.state"]) == (WHOLE, "failed")


def test_efa_needs_interfaces_and_a_plugin_that_tolerates_the_taints():
    tolerant = charts({"aws-efa-k8s-device-plugin": {"tolerations": [GPU_TOLERATION]}})
    assert advertise(node(efa_interfaces=32), tolerant).resources == {"vpc.amazonaws.com/efa": 32}
    assert advertise(node(), tolerant).resources == {}
    assert advertise(node(efa_interfaces=32), charts({"aws-efa-k8s-device-plugin": {}})).resources == {}


@pytest.mark.parametrize(
    ("name", "interfaces", "tolerations", "resources"),
    [
        ("nic-cluster-policy", ["ib0"], [DEDICATED], {"rdma/fabric": 63}),
        ("nic-cluster-policy", ["ib9"], [DEDICATED], {}),
        ("nic-cluster-policy", ["ib0"], [], {}),
        ("another-name", ["ib0"], [DEDICATED], {}),
    ],
)
def test_shared_rdma_follows_the_nic_cluster_policy(name, interfaces, tolerations, resources):
    config = {"configList": [{"resourceName": "fabric", "rdmaHcaMax": 63, "selectors": {"ifNames": interfaces}}]}
    spec = {"tolerations": tolerations, "rdmaSharedDevicePlugin": {"config": json.dumps(config)}}
    policies = {NIC_POLICIES: [{"metadata": {"name": name}, "spec": spec}]}
    installed = charts({"network-operator": TOLERANT}, custom_resources=policies)
    assert advertise(node(taints=[DEDICATED], rdma_interfaces=("ib0", "ib1")), installed).resources == resources


@pytest.mark.parametrize(("enabled", "pool", "count"), [(True, "dgx", 16), (False, "dgx", None), (True, "other", None)])
def test_virtual_functions_follow_the_sriov_policy(enabled, pool, count):
    spec = {"resourceName": "vf", "numVfs": 8, "nodeSelector": {"pool": pool}, "nicSelector": {"pfNames": ["a", "b"]}}
    values = {"sriovNetworkOperator": {"enabled": enabled}}
    policies = {SRIOV_POLICIES: [{"metadata": {"namespace": "ns"}, "spec": spec}]}
    installed = charts({"network-operator": values}, custom_resources=policies)
    subject = node({"pool": "dgx"}, rdma_interfaces=("a", "b", "c"))
    assert advertise(subject, installed).resources.get("nvidia.com/vf") == count


@pytest.mark.parametrize(
    ("values", "ami_type", "gpus"),
    [
        ({}, H100S.ami_type, 2),
        ({"gpuResourcesEnabledOverride": False}, H100S.ami_type, 0),
        ({"kubeletPlugin": {"nodeSelector": {"pool": "other"}}}, H100S.ami_type, 0),
        ({}, "", 0),
        ({"nvidiaDriverRoot": "/run/nvidia/driver"}, "", 2),
    ],
)
def test_the_dra_driver_offers_gpus_where_it_runs_and_finds_the_driver(values, ami_type, gpus):
    installed = charts({"gpu-operator": {}, "dra-driver-nvidia-gpu": {"gpuResourcesEnabledOverride": True} | values})
    assert advertise(node(ami_type=ami_type), installed).dra_gpus == gpus


def test_whole_gpus_come_before_slices_and_all_go_at_once():
    timeline = Timeline()
    seen = [timeline.at(now, SPLIT_NODE, operator(MIXED)).resources for now in (100, 102, 104)]
    assert seen == [{}, WHOLE, SPLIT_RESOURCES]
    assert timeline.at(105, SPLIT_NODE, charts({})).resources == {}


def test_an_edited_file_is_not_read_until_the_node_is_pointed_at_another():
    timeline, edited = Timeline(), operator(sharing("timeSlicing", replicas=8))
    for now in (100, 104):
        timeline.at(now, node(), operator(sharing("timeSlicing")))
    assert [timeline.at(now, node(), edited).resources for now in (110, 120)][-1] == {"nvidia.com/gpu.shared": 8}
    relabelled = node({"nvidia.com/device-plugin.config": "file"})
    assert [timeline.at(now, relabelled, edited).resources for now in (130, 140)][-1] == {"nvidia.com/gpu.shared": 16}


def test_a_later_taint_evicts_no_operand_until_the_operator_rolls():
    timeline = Timeline()
    for now in (100, 104):
        timeline.at(now, node(), operator())
    assert timeline.at(200, node(taints=[DEDICATED]), operator()).resources == WHOLE
    assert timeline.at(201, node(taints=[DEDICATED]), operator(driver={"version": "2"})).resources == {}


def test_a_node_groups_host_has_what_its_launch_template_gives_it():
    group = {
        "nodegroupName": "g",
        "amiType": "BOTTLEROCKET_x86_64_NVIDIA",
        "labels": {"gpuyard.io/pool": "train"},
        "taints": [{"key": "dedicated", "value": "ml", "effect": "NO_SCHEDULE"}],
    }
    settings = (
        '[settings.kubelet-device-plugins.nvidia]\ndevice-sharing-strategy = "time-slicing"\n'
        "[settings.kubelet-device-plugins.nvidia.time-slicing]\nreplicas = 3\nrename-by-default = true\n"
    )
    template = {
        "InstanceType": "p4d.24xlarge",
        "UserData": base64.b64encode(settings.encode()).decode(),
        "BlockDeviceMappings": [{"Ebs": {"VolumeSize": 200}}],
        "NetworkInterfaces": [{"InterfaceType": "interface"}]
        + [{"InterfaceType": "efa-only", "NetworkCardIndex": card} for card in range(4)],
    }
    host = group_host("train-0", group, template, "us-west-2", "us-west-2a")
    assert (host.hardware.efa_interfaces, host.taints) == (4, (DEDICATED,))
    assert host.labels["topology.kubernetes.io/zone"] == "us-west-2a"
    # 96 vCPUs less 60 + 10 + 2 * 5 + 92 * 2.5 millicores; nine tenths of 200 GiB.
    assert {"cpu": "95690m", "ephemeral-storage": "184320Mi"}.items() <= allocatable(host.hardware).items()
    assert advertise(Node(host.hardware, host.labels), charts({})).resources == {"nvidia.com/gpu.shared": 24}
