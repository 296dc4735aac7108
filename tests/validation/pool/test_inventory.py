import pytest

from gpuyard.spec.addons.chart import merged
from gpuyard.validation.pool.inventory import diagnose
from support.probe_outputs import evaluator_for

PLANS = {pool: evaluator_for(pool=pool).plan for pool in ("train", "serve", "notebooks")}


def node(plan):
    return {
        "metadata": {"labels": plan.labels},
        "spec": {"taints": [{"key": each["key"], "effect": each["effect"]} for each in plan.tolerations]},
        "status": {
            "conditions": [{"type": "Ready", "status": "True"}],
            "capacity": {"ephemeral-storage": f"{plan.disk_gib}Gi"},
            "allocatable": {"cpu": "8", "nvidia.com/gpu": "0"} | {name: str(n) for name, n in plan.advertised.items()},
        },
    }


def offering(**resources):
    return {"status": {"allocatable": resources}}


@pytest.mark.parametrize(
    ("pool", "change", "layer", "said"),
    [
        (
            "train",
            {"status": {"conditions": [{"type": "Ready", "status": "False", "message": "no CNI"}]}},
            "ready",
            "no CNI",
        ),
        ("train", {"metadata": {"labels": {"gpuyard.io/gpu": "L4"}}}, "labels", "gpuyard.io/gpu=H100-SXM-80GB"),
        ("train", {"spec": {"taints": []}} | offering(**{"nvidia.com/gpu": "7"}), "taints", "dedicated:NoSchedule"),
        (
            "train",
            {"metadata": {"labels": {"nvidia.com/gpu-driver-upgrade-state": "drain-required"}}},
            "driver",
            "drain",
        ),
        (
            "train",
            offering(**{"nvidia.com/gpu": "7", "vpc.amazonaws.com/efa": "0"}),
            "devices",
            "7 nvidia.com/gpu, not 8",
        ),
        ("train", offering(**{"vpc.amazonaws.com/efa": "1"}), "fabric", "1 vpc.amazonaws.com/efa, not 32"),
        ("train", {"status": {"capacity": {"ephemeral-storage": "20893676Ki"}}}, "disk", "19 GiB"),
        ("serve", {"metadata": {"labels": {"nvidia.com/mig.config.state": "failed"}}}, "driver", "MIG manager"),
        ("serve", offering(**{"nvidia.com/gpu": "8"}), "devices", "8 nvidia.com/gpu, not 0"),
        ("serve", offering(**{"nvidia.com/mig-1g.10gb": "0"}), "devices", "0 nvidia.com/mig-1g.10gb, not 16"),
        ("notebooks", offering(**{"nvidia.com/gpu.shared": "32"}), "devices", "32 nvidia.com/gpu.shared, not 16"),
    ],
)
def test_the_first_layer_that_differs_from_the_stack_file_is_named(pool, change, layer, said):
    plan = PLANS[pool]
    assert diagnose(node(plan), plan) is None
    fault = diagnose(merged(node(plan), change), plan)
    assert fault.layer == layer
    assert said in fault.reason


def test_a_missing_rdma_device_comes_with_the_plugins_selector():
    plan = evaluator_for("onprem", "dgx").plan
    assert "ibp24s0, ibp64s0" in diagnose(merged(node(plan), offering(**{"rdma/dgx": "0"})), plan).reason
