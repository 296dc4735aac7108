"""Cards that have no floor are compared with the rest of their pool."""

import pytest

from gpuyard.validation.pool.collectives import CollectivesJob, usual_bandwidth
from gpuyard.validation.pool.gpus import evaluate_gpus
from support.probe_outputs import collectives_end, evaluator_for, failures, gpu_end

L2 = {"name": "NVIDIA L2", "mib": 22563, "tflops": 60, "memory": 240}


def pool(gpus=1, gpu=None):
    gpu = gpu or {"name": "NVIDIA-L2", "memory": "24Gi"}
    hardware = {"gpu": gpu, "gpus": gpus, "cpu": 64, "memory": "512Gi"}
    return evaluator_for("onprem", "new", {"pools.new": {"hardware": hardware, "nodes": ["a", "b", "c"]}})


def checks_of(evaluator, **nodes):
    return evaluate_gpus(evaluator, {name: [gpu_end(name, {0: L2 | own}, count=1)] for name, own in nodes.items()})


def named(checks, name):
    return [(check.status, check.reason) for check in checks if check.check == name]


def test_three_alike_pass_and_say_what_they_were_compared_with():
    passed = ("passed", "there is no floor for it; 60 is usual among the 3 GPUs tested")
    assert named(checks_of(pool(), a={}, b={"tflops": 46}, c={}), "tflops") == [passed] * 3


def test_one_that_is_slower_than_its_peers_fails():
    assert failures(checks_of(pool(), a={}, b={"memory": 190}, c={})) == [
        ("memory-bandwidth", ["b"], "GPU 0 (b/0) reaches 190 GB/s, and 240 is usual among the 3 GPUs tested")
    ]


@pytest.mark.parametrize("nodes", ["a", "ab"])
def test_with_too_few_peers_the_speed_is_recorded_and_not_passed(nodes):
    checks = checks_of(pool(), **{name: {} for name in nodes})
    reason = f"there is no floor for it; a comparison takes 3 GPUs, and this run tested {len(nodes)}"
    assert set(named(checks, "tflops")) == {("skipped", reason)}
    assert {check.measured for check in checks if check.check == "tflops"} == {60}


def test_a_described_peak_gives_a_floor_that_a_pool_of_slow_cards_misses():
    evaluator = pool(gpu={"name": "NVIDIA L2", "memory": "24Gi", "memoryBandwidth": 500})
    assert [check for check, _, _ in failures(checks_of(evaluator, a={}, b={}, c={}))] == ["memory-bandwidth"] * 3


@pytest.mark.parametrize(
    ("found", "said"),
    [({"name": "NVIDIA L4"}, "NVIDIA L4 with 22563 MiB (the catalog's L4)"), ({"mib": 45457}, "with 45457 MiB")],
)
def test_another_card_than_the_described_one_fails(found, said):
    ((check, nodes, reason),) = failures(checks_of(pool(), a={}, b=found))
    assert (check, nodes) == ("gpu-model", ["b"])
    assert said in reason


def test_virtual_gpus_are_not_compared_since_their_neighbours_slow_them():
    part = {"name": "NVIDIA L4-3Q", "mib": 2861}
    checks = checks_of(pool(gpu="L4-3Q"), a=part, b=part | {"tflops": 5}, c=part)
    assert failures(checks) == []
    assert {status for status, _ in named(checks, "tflops")} == {"skipped"}


@pytest.mark.parametrize(
    ("seconds", "statuses"),
    [([1, 1.1, 1], ["passed"] * 3), ([1, 2, 1], ["passed", "failed", "passed"]), ([1, 1], ["skipped"] * 2)],
)
def test_all_reduce_without_a_floor_is_compared_between_nodes(seconds, statuses):
    evaluator = pool(gpus=4)
    jobs = [CollectivesJob(evaluator, "node", [collectives_end(f"n{i}", 4, each)]) for i, each in enumerate(seconds)]
    checks = [check for job in jobs for check in job.checks(usual_bandwidth(jobs))]
    assert [status for status, _ in named(checks, "node-all-reduce-bandwidth")] == statuses
