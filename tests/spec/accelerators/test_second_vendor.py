"""A second vendor needs only its own packages. These tests add a made-up one to a copy of the source."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import fields, replace
from pathlib import Path

import pytest

from gpuyard.spec.accelerators.record import Accelerator
from gpuyard.spec.accelerators.registry import DEFAULT

HERE = Path(__file__).parent
ROOT = HERE.parents[2]
ACME = {"hardware": {"gpu": "X1", "gpus": 4, "cpu": 64, "memory": "512Gi"}, "nodes": ["a-1", "a-2"]}
NVIDIA = {
    "hardware": {"gpu": "L40S", "gpus": 2, "cpu": 64, "memory": "512Gi"},
    "nodes": ["n-1"],
    "taints": ["x=y:NoSchedule"],
}
SERVER = {"kind": "server", "pool": "acme", "model": "hf://Qwen/Qwen2.5-0.5B-Instruct"}

PROGRAM = """
import json, sys
from gpuyard.operations.render import render
from gpuyard.policies.registry import findings_for
from gpuyard.spec import ClusterSpec, resolve
from gpuyard.stacks import AiCluster

def outcome(written):
    cluster = resolve(ClusterSpec.model_validate(written))
    errors = [f"{each.path}: {each.message}" for each in findings_for(cluster) if each.severity == "error"]
    resources = [] if errors else render(lambda: AiCluster("lab", cluster))
    return {"errors": errors, "inputs": [each["inputs"] for each in resources]}

print(json.dumps({name: outcome(written) for name, written in json.load(sys.stdin).items()}))
"""


def stack(server=SERVER, **pools):
    team = {"quota": dict.fromkeys(pools, "50%"), "workloads": {"chat": server}}
    return {
        "name": "lab",
        "existing": {"context": "lab", "distribution": "rke2"},
        "pools": pools,
        "teams": {"vision": team},
    }


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    """Each stack's errors and rendered inputs. They are worked out in a child process, which finds the vendor."""
    folder = tmp_path_factory.mktemp("source")
    for package in ("spec", "components"):
        shutil.copytree(ROOT / package, folder / "gpuyard" / package)
    shutil.copytree(HERE / "acme", folder / "gpuyard/spec/accelerators/acme")
    shutil.copy(HERE / "acme_components.py", folder / "gpuyard/components/acme.py")
    stacks = {
        "alone": stack(acme=ACME),
        "both": stack(acme=ACME | {"taints": ["only=acme:NoSchedule"]}, green=NVIDIA),
        "shared": stack(acme=ACME | {"sharing": {"timeSlicing": 2}}),
        "dra": stack(acme=ACME | {"dra": True}),
        "tgi": stack(SERVER | {"engine": "tgi"}, acme=ACME),
    }
    child = subprocess.run(
        [sys.executable, "-c", PROGRAM],
        input=json.dumps(stacks),
        env=os.environ | {"PYTHONPATH": str(folder)},
        capture_output=True,
        text=True,
        check=False,
    )
    assert child.returncode == 0, child.stderr
    return json.loads(child.stdout)


def of_kind(outcome, kind):
    assert outcome["errors"] == []
    return [each for each in outcome["inputs"] if each.get("kind") == kind]


def releases(outcome):
    return {each["name"]: each["values"] for each in outcome["inputs"] if "chart" in each and "values" in each}


def test_its_pool_has_its_label_and_taint(outcomes):
    patch = of_kind(outcomes["alone"], "Node")[0]
    assert patch["metadata"]["labels"] == {
        "acme.example/present": "true",
        "gpuyard.io/gpu": "X1",
        "gpuyard.io/pool": "acme",
    }
    taints = [each["taints"] for each in outcomes["alone"]["inputs"] if "taints" in each]
    assert taints == [[{"key": "acme.example/gpu", "value": "true", "effect": "NoSchedule"}]] * 2
    (flavor,) = of_kind(outcomes["alone"], "ResourceFlavor")
    assert [each["key"] for each in flavor["spec"]["tolerations"]] == ["acme.example/gpu"]


def test_quota_counts_its_resource(outcomes):
    (queue,) = of_kind(outcomes["alone"], "ClusterQueue")
    quota = {
        each["name"]: each["nominalQuota"] for each in queue["spec"]["resourceGroups"][0]["flavors"][0]["resources"]
    }
    assert quota.keys() == {"cpu", "memory", "acme.example/gpu"}
    assert str(quota["acme.example/gpu"]) == "4"


def test_a_server_runs_its_image_on_its_gpu(outcomes):
    (deployment,) = (d for d in of_kind(outcomes["alone"], "Deployment") if d["metadata"]["name"] != "gpuyard-agent")
    (container,) = deployment["spec"]["template"]["spec"]["containers"]
    assert container["image"] == "ghcr.io/acme/vllm:1"
    assert container["resources"]["limits"].keys() == {"memory", "acme.example/gpu"}


def test_validation_and_alerts_use_its_image_and_series(outcomes):
    plans = [json.loads(each["plan"]) for each in outcomes["alone"]["inputs"] if "plan" in each]
    assert [(plan["image"], plan["advertised"]) for plan in plans if "advertised" in plan] == [
        ("ghcr.io/acme/torch:1", {"acme.example/gpu": 4})
    ]
    (rules,) = of_kind(outcomes["alone"], "PrometheusRule")
    alerts = {rule.get("alert"): rule["expr"] for group in rules["spec"]["groups"] for rule in group["rules"]}
    assert alerts["AcmeHot"] == "ACME_CELSIUS > 90"
    assert "(DCGM_FI_DEV_GPU_TEMP or ACME_CELSIUS)" in alerts["GpuExporterMissing"]


def test_its_plugin_is_installed_and_nothing_of_nvidias(outcomes):
    assert releases(outcomes["alone"]).keys() == {"acme-plugin", "kueue", "kube-prometheus-stack"}
    assert of_kind(outcomes["alone"], "DaemonSet") == []


def test_beside_it_the_gpu_operator_serves_only_nvidias_pool(outcomes):
    installed = releases(outcomes["both"])
    assert "acme-plugin" in installed
    assert {each["key"] for each in installed["gpu-operator"]["daemonsets"]["tolerations"]} == {"nvidia.com/gpu", "x"}


@pytest.mark.parametrize(
    ("name", "error"),
    [
        ("shared", "pools.acme.sharing: gpuyard cannot share or partition Acme's GPUs."),
        ("dra", "pools.acme.dra: gpuyard has no DRA driver for Acme's GPUs."),
        ("tgi", "teams.vision.workloads.chat.image: gpuyard has no stock image of tgi for Acme's GPUs."),
    ],
)
def test_what_it_lacks_is_refused(outcomes, name, error):
    assert outcomes[name]["errors"] == [error]


def test_no_part_of_a_record_can_be_left_out():
    parts = {field.name: getattr(DEFAULT, field.name) for field in fields(Accelerator)}
    for name in parts:
        with pytest.raises(TypeError, match=name):
            Accelerator(**{key: value for key, value in parts.items() if key != name})
    with pytest.raises(ValueError, match="no entry in `stock_images` for jupyter, tgi, triton"):
        replace(DEFAULT, stock_images={"vllm": None})
