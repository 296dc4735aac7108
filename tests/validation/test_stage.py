"""Validation on the real engine and scheduler. The tests share one stack, which is put back after each."""

import json
import subprocess
import time
from types import SimpleNamespace

import pytest

from gpuyard.cli.stack import load_cluster
from gpuyard.kube.client import KubeClient
from gpuyard.operations.rehearsal.sandbox import sandbox_for
from gpuyard.sandbox.cluster.nodes.node_status import PLACED_SECONDS
from gpuyard.sandbox.environment import environment
from gpuyard.spec.names import FAULTY_TAINT, SIMULATED_LABEL, VALIDATION
from gpuyard.validation.report import collect
from support.sandbox_fixtures import eventually, kubectl, project
from support.stacks import stack_file

pytestmark = pytest.mark.full

HARDWARE = {"gpu": "L4", "gpus": 2, "cpu": 16, "memory": "64Gi"}
EDITS = {
    "pools": {
        "whole": {"hardware": HARDWARE, "nodes": ["whole-1", "whole-2"]},
        "claimed": {"hardware": HARDWARE, "nodes": ["claimed-1"], "dra": True},
    },
    "storage.scratch": None,
    "teams": {
        "vision": {
            "groups": {"vision": "scientist"},
            "quota": {"whole": 4},
            "podSecurity": "restricted",
            "volumes": {"datasets": "write"},
        }
    },
    "monitoring": False,
    "validation": {"taint": True, "skip": "queue"},
}
TRAINING = {
    "apiVersion": "v1",
    "kind": "Pod",
    "metadata": {"name": "training", "namespace": "default"},
    "spec": {
        "nodeName": "whole-2",
        "containers": [{"name": "main", "image": "trainer:1", "resources": {"limits": {"nvidia.com/gpu": 1}}}],
    },
}


@pytest.fixture(scope="module")
def deployed(tmp_path_factory):
    """The stack, and what its first update left."""
    file = stack_file(tmp_path_factory.mktemp("stage"), "onprem", EDITS)
    with sandbox_for(load_cluster(file)) as sandbox:
        stack = project(sandbox, file)
        stack.up()
        state = file.with_name("state.json")
        stack.pulumi("stack", "export", "--file", state)
        yield SimpleNamespace(
            stack=stack,
            at=time.monotonic(),
            text=stack.file.read_text(),
            state=state,
            nodes=get(stack, "nodes")["items"],
            report=last_report(stack),
            left=get(stack, "jobs,services,resourceclaimtemplates", "--namespace", VALIDATION)["items"],
        )


@pytest.fixture
def stack(deployed):
    """The stack as the first update left it. The tests' edits change only validation's outcomes in the state."""
    stack = deployed.stack
    yield stack
    stack.file.write_text(deployed.text)
    stack.pulumi("stack", "import", "--file", deployed.state)
    kubectl(stack.sandbox.layout, "delete", "pod", "training", "--ignore-not-found")
    api = KubeClient.local(stack.sandbox.layout.admin_kubeconfig)
    for node in deployed.nodes:
        before = {"metadata": {"labels": node["metadata"]["labels"]}, "spec": {"taints": node["spec"].get("taints")}}
        api.merge(f"/api/v1/nodes/{node['metadata']['name']}", before)


@pytest.fixture
def operators_placed(deployed):
    """Until the sandbox counts the operators' pods as placed, a new taint keeps them and the devices off a node."""
    time.sleep(max(deployed.at + PLACED_SECONDS - time.monotonic(), 0))


def get(stack, *what):
    return json.loads(kubectl(stack.sandbox.layout, "get", *what, "--output=json").stdout)


def gpuyard(stack, command, *arguments):
    settings = environment(stack.sandbox.layout) | {"COLUMNS": "300"}
    return subprocess.run(["gpuyard", command, stack.file, *arguments], env=settings, capture_output=True, text=True)


def last_report(stack):
    return collect(stack.sandbox.layout.folder / "reports")


def validated(update):
    return {step.name.removeprefix("lab-validation") for step in update.changes if step.type.endswith(":Validation")}


def is_tainted(stack, node):
    return FAULTY_TAINT in [taint["key"] for taint in get(stack, "node", node)["spec"]["taints"]]


def treat_nodes_as_real(stack):
    kubectl(stack.sandbox.layout, "label", "nodes", "--all", f"{SIMULATED_LABEL}-")


def taint_as_faulty(stack):
    kubectl(stack.sandbox.layout, "taint", "node", "claimed-1", "whole-1", "whole-2", f"{FAULTY_TAINT}:NoSchedule")


def test_a_clean_run_reaches_gpus_by_device_plugin_and_by_dra_and_leaves_nothing(deployed):
    stack, report = deployed.stack, deployed.report
    assert report.verdict == "rehearsed"
    assert [check.nodes for check in report.checks if check.check == "matmul"] == [
        ["claimed-1"],
        ["whole-1"],
        ["whole-2"],
    ]
    assert deployed.left == []
    eventually(lambda: not get(stack, "pods", "--namespace", VALIDATION)["items"])


def test_a_busy_node_is_left_alone_and_tried_again(stack):
    kubectl(stack.sandbox.layout, "create", "--filename=-", input=TRAINING)
    stack.edit(lambda cluster: cluster["validation"].update(floors={"whole": {"tflops": 1}}))
    update = stack.up()
    assert validated(update) == {"-whole"}
    assert "incomplete" in update.output
    assert "it is busy with default/training" in [check.reason for check in last_report(stack).checks]
    assert [gpuyard(stack, "validate", "--pool=whole", *strict).returncode for strict in ([], ["--strict"])] == [0, 1]
    assert get(stack, "pod", "training")["status"]["phase"] == "Running"

    kubectl(stack.sandbox.layout, "delete", "pod", "training")
    assert validated(stack.up()) == {"-whole"}
    assert last_report(stack).verdict == "rehearsed"


def test_a_node_that_passed_and_is_busy_now_keeps_its_pass_when_the_pool_only_changes_size(stack):
    kubectl(stack.sandbox.layout, "create", "--filename=-", input=TRAINING)
    stack.edit(lambda cluster: cluster["validation"].update(wake=True))
    assert "-whole" in validated(stack.up())
    report = last_report(stack)
    assert report.verdict == "rehearsed"
    assert [c.reason for c in report.checks if (c.check, c.nodes) == ("matmul", ["whole-2"])] == [
        "on an earlier update"
    ]


@pytest.mark.usefixtures("operators_placed")
def test_a_sandbox_whose_nodes_are_treated_as_real_fails_the_checks_that_it_only_simulates(stack):
    """The sandbox's probes use the CPU, and it enforces no NetworkPolicy, but its stores do hold files."""
    treat_nodes_as_real(stack)
    out = stack.file.with_name("out.json")
    assert gpuyard(stack, "validate", "--report", out).returncode == 1
    report = json.loads(out.read_text())
    assert (report["simulated"], report["faultyNodes"]) == (False, [])
    reasons = {check["check"]: check["reason"] for check in report["checks"]}
    assert reasons["gpu-probe"].startswith("the probe ran on the CPU, not on CUDA. Check the set-up of pool ")
    assert reasons["store"] == "datasets: written and read"
    assert "does not enforce NetworkPolicy" in reasons["network"]
    assert not any(is_tainted(stack, node) for node in ("claimed-1", "whole-1", "whole-2"))
    assert get(stack, "jobs,configmaps", "--all-namespaces", "--selector=gpuyard.io/validation")["items"] == []


@pytest.mark.usefixtures("operators_placed")
def test_a_failure_fails_each_update_until_it_is_fixed_or_only_reported(stack):
    treat_nodes_as_real(stack)
    stack.edit(lambda cluster: cluster["validation"].update(floors={"whole": {"tflops": 2}}))
    failed = stack.up(check=False)
    assert not failed.ok
    assert "Check the set-up of pool whole" in failed.output
    assert "Faulty" not in failed.output
    assert "Traceback" not in failed.output
    assert validated(stack.preview()) == {"-whole"}

    stack.edit(lambda cluster: cluster["validation"].update(reportOnly=True))
    reported = stack.up()
    assert validated(reported) == {"-whole"}
    assert "Validation failed" in reported.output


@pytest.mark.usefixtures("operators_placed")
def test_doctor_names_each_nodes_first_broken_layer_and_starts_no_job(stack):
    taint_as_faulty(stack)
    kubectl(stack.sandbox.layout, "taint", "node", "whole-2", "nvidia.com/gpu-")
    result = gpuyard(stack, "doctor", "--json")
    layers = {each["subject"]: each["layer"] for each in json.loads(result.stdout)["diagnoses"]}
    assert result.returncode == 1
    assert "3 nodes differ from Pulumi." in gpuyard(stack, "doctor").stdout
    assert layers == {
        "claimed-1": "scheduling",
        "whole-1": "scheduling",
        "whole-2": "taints",
        "vision/whole": None,
        "vision/datasets": None,
    }


@pytest.mark.usefixtures("operators_placed")
def test_a_pass_lifts_the_taint(stack):
    taint_as_faulty(stack)
    assert is_tainted(stack, "whole-1")
    result = gpuyard(stack, "validate")
    assert result.returncode == 0, result.stdout
    assert not is_tainted(stack, "whole-1")
    assert "Nothing differs from Pulumi." in gpuyard(stack, "doctor").stdout
