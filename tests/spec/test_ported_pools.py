"""Pools as people write them when they port a cluster from eksctl, Karpenter or a node's labels."""

import pytest

from gpuyard.policies.review import review
from gpuyard.spec.accelerators.products import gpu_named, likely_meant
from support.reviewing import found, reviewed
from support.sizes import keys, pool_findings

HARDWARE = {"gpu": "L4", "gpus": 1, "cpu": 8, "memory": "32Gi"}
PRODUCT = "nvidia.com/gpu.product"


def errors(cluster):
    return [each for each in review(cluster, "us-west-2").findings if each.severity == "error"]


def test_each_card_of_a_mixed_pool_must_run_validations_image():
    pool = {"instanceType": ["g4dn.xlarge", "p3.2xlarge"], "limits": {"gpus": 8}}
    assert "no kernels for the V100" in pool_findings(pool, "warning")["pools.p"].message


@pytest.mark.parametrize(("gpus", "rules"), [(1, ["stock-image"]), (4, [])])
def test_each_card_that_a_server_may_get_must_run_its_stock_image(gpus, rules):
    cluster = keys({"instanceType": ["g6.12xlarge", "g7e.2xlarge"], "limits": {"gpus": 8}})
    server = {"kind": "server", "pool": "p", "engine": "tgi", "model": "hf://example/small", "gpus": gpus}
    cluster["teams"]["lab"]["workloads"] = {"chat": server}
    assert [each.rule for each in errors(cluster) if each.rule == "stock-image"] == rules


@pytest.mark.parametrize(
    ("selector", "gpu", "warns"),
    [
        ({PRODUCT: "NVIDIA-A10"}, "L4", True),
        ({"cloud.google.com/gke-accelerator": "nvidia-tesla-a100"}, "A100-SXM-80GB", True),
        ({PRODUCT: "NVIDIA-L4-SHARED"}, "L4", False),
        ({PRODUCT: "NVIDIA-GeForce-RTX-4060-Ti"}, "RTX-4060-Ti-16GB", False),
        ({"example.com/row": "a10"}, "L4", False),
    ],
)
def test_a_selector_that_names_another_card_warns(selector, gpu, warns):
    pool = {"selector": selector, "nodes": 2, "hardware": HARDWARE | {"gpu": gpu}}
    assert ("selector-hardware" in dict(found("onprem", {"pools.new": pool}, "warning"))) == warns


def test_a_selector_that_names_another_instance_type_warns():
    pool = {"selector": {"node.kubernetes.io/instance-type": "g6.12xlarge"}, "nodes": 2, "instanceType": "g6.xlarge"}
    cluster = {"name": "ml", "existing": {"context": "ml", "distribution": "eks"}, "pools": {"p": pool}}
    assert "selector-hardware" in [each.rule for each in review(cluster, None).findings]


@pytest.mark.parametrize(
    ("name", "gigabytes"), [("NVIDIA-GeForce-GTX-1070", 8), ("Tesla M40 24GB", 24), ("NVIDIA T1000 8GB", 8)]
)
def test_a_home_labs_cards_are_known(name, gigabytes):
    assert gpu_named(name).memory_gb == gigabytes


@pytest.mark.parametrize(
    ("name", "guesses"),
    [("Quadro P3000", []), ("NVIDIA L2", []), ("NVIDIA A100X", []), ("L4 24GB", ["L4"]), ("B200 SXM", ["B200"])],
)
def test_a_guess_is_never_a_card_with_another_number(name, guesses):
    assert likely_meant(name) == guesses


def test_a_virtual_gpu_is_told_its_description_which_then_passes():
    findings = reviewed("onprem", {"pools.infer.hardware.gpu": "NVIDIA-A10-24Q-SHARED"}).findings
    assert ["{name: NVIDIA-A10-24Q, memory: 24Gi}" in each.fix for each in findings if each.rule == "gpu-model"] == [
        True
    ]
    pool = {"nodes": ["new-1"], "hardware": HARDWARE | {"gpu": {"name": "NVIDIA-A10-24Q", "memory": "24Gi"}}}
    assert found("onprem", {"pools.new": pool}) == []


@pytest.mark.parametrize(
    ("pool", "fix"),
    [
        ({"limits": {"nvidia.com/gpu": 8}}, "called `gpus`"),
        ({"limits": {"cpu": "1k"}}, "digits"),
        ({"limits": 8}, "{key: value}"),
        ({"nodes": {"max_size": 4}}, "called `max`"),
        ({"nodes": "0-4"}, "{min: 0, max: 4}"),
        ({"nodes": "gpu-01"}, "[gpu-01, gpu-02]"),
        ({"limits": {"gpus": 8}, "volumeSize": "500Gi"}, "called `disk`"),
        ({"limits": {"gpus": 8}, "capacity": ["spot", "on-demand"]}, "fallback: true"),
    ],
)
def test_another_tools_spelling_gets_one_error_that_says_ours(pool, fix):
    (only,) = errors(keys({"instanceType": "g5.xlarge"} | pool))
    assert fix in only.fix


def test_a_misspelt_distribution_does_not_refuse_what_needs_eks():
    eks = {"cluster": "c", "version": "1.36", "subnets": {"us-west-2a": "subnet-0123456789abcdef0"}}
    existing = {"context": "ml", "distribution": "eks.", "eks": eks}
    (only,) = errors({"name": "ml", "existing": existing, "pools": {"p": {"instanceType": "g6.xlarge", "nodes": 1}}})
    assert only.path == "existing.distribution"


@pytest.mark.parametrize("machine", ["Standard_NC24ads_A100_v4", "a2-highgpu-1g", "g2-standard-4"])
def test_another_clouds_machine_type_is_pointed_to_hardware(machine):
    pool = {"selector": {"group": "gpu"}, "nodes": 2, "instanceType": machine}
    (only,) = errors({"name": "ml", "existing": {"context": "ml", "distribution": "gke"}, "pools": {"p": pool}})
    assert "`hardware: {" in only.fix


@pytest.mark.parametrize(("other", "advised"), [("g5.12xlarge", True), ("g5g.xlarge", False)])
def test_karpenter_is_advised_only_for_types_that_it_can_mix(other, advised):
    pool = {"provisioner": "managed", "instanceType": ["g5.xlarge", other], "nodes": 1}
    assert ("karpenter" in pool_findings(pool, "error")["instanceType"].fix) == advised


@pytest.mark.parametrize(("installed", "warns"), [("device-plugin", True), ("cert-manager", False)])
def test_k3s_with_its_own_device_plugin_is_told_of_the_default_runtime(installed, warns):
    existing = {"context": "home", "distribution": "k3s", "installed": installed}
    findings = review(
        {"name": "home", "existing": existing, "pools": {"p": {"nodes": ["a"], "hardware": HARDWARE}}}, None
    )
    assert any("default-runtime: nvidia" in each.fix for each in findings.findings) == warns
