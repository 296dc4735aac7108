"""Whether a failure is attributed to single nodes, or to their pool's set-up."""

import pytest

from gpuyard.validation.jobs.results import EndedProbe
from gpuyard.validation.pool.attribution import attribute_failures
from gpuyard.validation.pool.gpus import evaluate_gpus
from support.probe_outputs import evaluator_for, failures, gpu_end

TRAIN = evaluator_for()
OLD_DRIVER = {0: {"error": "RuntimeError: The NVIDIA driver on your system is too old"}}


def attributed(*ends, whole_pool=True):
    return attribute_failures(evaluate_gpus(TRAIN, {end.node: [end] for end in ends}), whole_pool=whole_pool)


@pytest.mark.parametrize(
    "end",
    [
        lambda node: gpu_end(node, cpu=True),
        lambda node: gpu_end(node, OLD_DRIVER),
        lambda node: gpu_end(node, memlock=65536),
        lambda node: gpu_end(node, {index: {"name": "NVIDIA H100 PCIe"} for index in range(8)}),
        lambda node: gpu_end(node, {len(node): {"tflops": 300 + len(node)}}),
        lambda node: EndedProbe(
            node, problem=f"the probe did not start within {1800 + len(node)} s: i/o timeout on {node}"
        ),
    ],
)
def test_when_every_node_fails_alike_the_pool_is_named_once_and_no_node_is_faulty(end):
    attribution = attributed(*map(end, ("a", "bb", "ccc")))
    ((_, nodes, reason),) = failures(attribution.checks)
    assert (attribution.faulty_nodes, nodes) == ([], ["a", "bb", "ccc"])
    assert "Check the set-up of pool train" in reason


@pytest.mark.parametrize(
    "ends",
    [
        [gpu_end("a", OLD_DRIVER)],
        [gpu_end("a", OLD_DRIVER), gpu_end("b", OLD_DRIVER), gpu_end("healthy")],
        [gpu_end("a", OLD_DRIVER), gpu_end("b", {0: {"wrong": 1}})],
        [gpu_end("a", {2: {"wrong": 1}}), gpu_end("b", {5: {"wrong": 1}})],
        [gpu_end("a", {0: {"tflops": 100}}), gpu_end("b", {0: {"tflops": 400}})],
    ],
)
def test_nodes_that_fail_alone_or_differently_are_faulty(ends):
    assert attributed(*ends).faulty_nodes == [end.node for end in ends if end.node != "healthy"]


def test_the_only_idle_nodes_of_a_working_pool_are_faulty_even_if_alike():
    assert attributed(gpu_end("a", OLD_DRIVER), gpu_end("b", OLD_DRIVER), whole_pool=False).faulty_nodes == ["a", "b"]


def test_a_probe_on_the_cpu_is_never_the_nodes_fault():
    attribution = attributed(gpu_end("a", cpu=True), gpu_end("b", {0: {"wrong": 1}}), whole_pool=False)
    assert (attribution.faulty_nodes, len(failures(attribution.checks))) == (["b"], 2)
