"""A pool's sizes, limits, disruption, tags and kubelet settings, as Karpenter, EKS and nodeadm get them."""

import email
import json
from base64 import b64decode

import pytest

from gpuyard.kube.client import KubeClient
from gpuyard.sandbox.cluster.crds import chart_crds
from support.eks import pool_alone
from support.sizes import C7A, G5
from support.tenancy import install_crds

KARPENTER = {"provisioner": "karpenter", "instanceType": G5}
SIZES = {G5[2]: {"weight": 100, "disk": "1Ti"}, G5[1]: {"weight": 90}}
KNOWN = {
    "maxPods": 60,
    "kubeReserved": {"cpu": "1500m", "memory": "2Gi", "ephemeral-storage": "10Gi"},
    "systemReserved": {"cpu": "1"},
    "evictionHard": {"memory.available": "5%"},
    "evictionSoft": {"nodefs.available": "15%"},
    "evictionSoftGracePeriod": {"nodefs.available": "90s"},
    "evictionMaxPodGracePeriod": 60,
    "imageGCHighThresholdPercent": 70,
    "imageGCLowThresholdPercent": 50,
    "cpuCFSQuota": False,
}
OTHER = {
    "cpuManagerPolicy": "static",
    "cpuManagerPolicyOptions": {"full-pcpus-only": "true"},
    "topologyManagerPolicy": "restricted",
    "containerLogMaxSize": "50Mi",
    "registryPullQPS": 0,
}
NIGHTS = {"nodes": "0", "schedule": "0 9 * * mon-fri", "duration": "8h", "reasons": ["Underutilized"]}
DISRUPTION = {"consolidationPolicy": "Balanced", "consolidateAfter": "0s", "expireAfter": "30d", "budgets": [NIGHTS]}
NO_DRIFT = {"nodes": "0", "reasons": ["Drifted"]}


def specs(kind, **keys):
    found = pool_alone(**KARPENTER | keys).of(kind)
    return {each["inputs"]["metadata"]["name"]: each["inputs"]["spec"] for each in found}


def kubelet_config(user_data):
    parts = email.message_from_string(user_data).get_payload()
    (text,) = (part.get_payload() for part in parts if part.get_content_type() == "application/node.eks.aws")
    return json.loads(text)["spec"]["kubelet"]["config"]


@pytest.mark.parametrize(
    ("keys", "limits"),
    [
        ({"instanceType": C7A}, {"nodes": "2", "cpu": "384"}),
        ({}, {"nodes": "2", "nvidia.com/gpu": "16"}),
        ({"nodes": None, "limits": {"gpus": 20}}, {"nodes": "20", "nvidia.com/gpu": "20"}),
        (
            {"instanceType": C7A, "nodes": None, "limits": {"cpu": 1000, "memory": "1Ti"}},
            {"nodes": "64", "cpu": "1k", "memory": "1Ti"},
        ),
    ],
)
def test_the_node_pools_limits(keys, limits):
    assert specs("NodePool", **keys)["p"]["limits"] == limits


def test_a_size_with_a_weight_or_a_disk_has_its_own_node_pool_and_class():
    pools, classes = (specs(kind, sizes=SIZES, disk="300Gi") for kind in ("NodePool", "EC2NodeClass"))
    found = {}
    for name, pool in pools.items():
        node = pool["template"]["spec"]
        disk = classes[node["nodeClassRef"]["name"]]["blockDeviceMappings"][0]["ebs"]["volumeSize"]
        found[name] = (node["requirements"][0]["values"], pool.get("weight"), disk)
        assert pool["template"]["metadata"]["labels"]["gpuyard.io/pool"] == "p"
    assert found == {
        "p": (["g5.8xlarge"], None, "300Gi"),
        "p.g5.12xlarge": (["g5.12xlarge"], 90, "300Gi"),
        "p.g5.48xlarge": (["g5.48xlarge"], 100, "1024Gi"),
    }


def test_giving_every_size_a_weight_closes_the_old_node_pool_and_leaves_its_nodes_alone():
    sizes = {name: {"weight": 1} for name in G5}
    before, after = specs("NodePool")["p"], specs("NodePool", sizes=sizes)["p"]
    assert after == before | {"limits": {"nodes": "0", "nvidia.com/gpu": "0"}}
    assert specs("EC2NodeClass", sizes=sizes)["p"] == specs("EC2NodeClass")["p"]


def test_own_budgets_keep_busy_nodes_from_drifting_unless_they_name_that_reason():
    pool = specs("NodePool", disruption=DISRUPTION)["p"]
    assert pool["template"]["spec"]["expireAfter"] == "720h"
    assert pool["disruption"] == {"consolidationPolicy": "Balanced", "consolidateAfter": "0s"} | {
        "budgets": [NO_DRIFT, NIGHTS]
    }
    named = specs("NodePool", disruption={"budgets": [{"nodes": 1, "reasons": "drifted"}]})["p"]
    assert named["disruption"]["budgets"] == [{"nodes": "1", "reasons": ["Drifted"]}]


def test_a_gpu_pool_without_a_queue_is_not_consolidated_under_its_notebooks():
    assert specs("NodePool", queued=False)["p"]["disruption"]["consolidationPolicy"] == "WhenEmpty"


def test_karpenter_gets_the_kubelet_settings_that_it_knows_and_nodeadm_the_rest():
    node_class = specs("EC2NodeClass", kubelet=KNOWN | OTHER, tags={"team": "a"})["p"]
    assert (node_class["kubelet"], kubelet_config(node_class["userData"])) == (KNOWN, OTHER)
    assert node_class["tags"]["team"] == "a"


def test_a_managed_pool_gets_all_kubelet_settings_through_nodeadm():
    template = pool_alone(instanceType=G5[0], kubelet=KNOWN | OTHER).one("LaunchTemplate")["inputs"]
    assert kubelet_config(b64decode(template["userData"]).decode()) == KNOWN | OTHER


def test_a_managed_pools_tags_reach_new_instances_and_roll_no_node():
    plain, tagged = pool_alone(instanceType=G5[0]), pool_alone(instanceType=G5[0], tags={"team": "a"})
    assert {each["tags"]["team"] for each in tagged.one("LaunchTemplate")["inputs"]["tagSpecifications"]} == {"a"}
    assert {"key": "team", "value": "a", "propagateAtLaunch": True} in [e["inputs"]["tag"] for e in tagged.of("Tag")]
    assert tagged.one("Rollout")["inputs"]["machine"] == plain.one("Rollout")["inputs"]["machine"]


@pytest.mark.sandbox
def test_karpenters_crds_take_every_setting_as_it_is_sent(control_plane, upstream_files):
    api = KubeClient.local(control_plane.admin_kubeconfig)
    install_crds(api, chart_crds("karpenter", upstream_files))
    limits = {"gpus": 1000, "cpu": 2000, "memory": "4000Gi"}
    keys = {"sizes": SIZES, "kubelet": KNOWN | OTHER, "disruption": DISRUPTION, "limits": limits, "tags": {"a": "b"}}
    resources = pool_alone(**KARPENTER | keys)
    for each in (*resources.of("EC2NodeClass"), *resources.of("NodePool")):
        body = json.loads(json.dumps(each["inputs"]))
        if body["kind"] == "EC2NodeClass":
            body["spec"] |= {
                key: [{"tags": {"a": "b"}}] for key in ("subnetSelectorTerms", "securityGroupSelectorTerms")
            }
        stored = api.apply(body, "test", fieldValidation="Strict")["spec"]
        assert all(stored.get(key) == body["spec"].get(key) for key in ("kubelet", "limits", "disruption", "weight"))
