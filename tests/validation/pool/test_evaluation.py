import pytest

from gpuyard.spec.catalog import GPUS
from gpuyard.validation.jobs.results import EndedProbe
from gpuyard.validation.pool.collectives import CollectivesJob, bus_bandwidth
from gpuyard.validation.pool.gpus import evaluate_gpus, is_model
from support.probe_outputs import collectives_end, evaluator_for, failures, gpu_end

TRAIN = evaluator_for()


def beside_healthy(end, evaluator=TRAIN):
    return evaluate_gpus(evaluator, {"a": [gpu_end("a")], "b": [end], "c": [gpu_end("c")]})


def test_healthy_gpus_pass_every_check():
    checks = [check for check in beside_healthy(gpu_end("b")) if check.nodes == ["b"]]
    assert {check.status for check in checks} == {"passed"}
    figures = {check.check: (check.measured, check.floor) for check in checks if check.measured}
    assert figures == {"tflops": (700, 494.5), "memory-bandwidth": (3000, 2010), "host-copy": (25, 4)}


@pytest.mark.parametrize(
    ("gpu", "check", "said"),
    [
        ({"error": "RuntimeError: No CUDA GPUs are available"}, "gpu-probe", "GPU 5: RuntimeError: No CUDA"),
        ({"visible": 7}, "gpu-probe", "sees 7 GPUs, not 8"),
        ({"name": "NVIDIA H100 PCIe"}, "gpu-model", "GPU 5 (b/5) is NVIDIA H100 PCIe"),
        ({"wrong": 2, "tflops": 1}, "matmul", "GPU 5 (b/5) got 2 elements"),
        ({"changed": 1}, "matmul", "two results"),
        ({"tflops": 400}, "tflops", "GPU 5 (b/5) reaches 400 TFLOP/s, under the floor of 494.5"),
        ({"memory": 1500}, "memory-bandwidth", "under the floor"),
        ({"host": 3}, "host-copy", "under the floor"),
        ({"host": None}, None, None),
        ({"tflops": 510}, "outlier", "GPU 5 (b/5) reaches 510 TFLOP/s in tflops, and its pool 700"),
        ({"tflops": 540}, None, None),
    ],
)
def test_the_first_broken_check_names_the_node_and_the_gpu(gpu, check, said):
    found = failures(beside_healthy(gpu_end("b", {5: gpu})))
    assert [(name, nodes) for name, nodes, _ in found] == ([(check, ["b"])] if check else [])
    assert all(said in reason for _, _, reason in found)


def test_a_probe_that_ran_on_the_cpu_of_a_real_node_fails():
    assert failures(beside_healthy(gpu_end("b", cpu=True))) == [
        ("gpu-probe", ["b"], "the probe ran on the CPU, not on CUDA")
    ]
    assert "not on CUDA" in failures(CollectivesJob(TRAIN, "node", [collectives_end("b", 8, cpu=True)]).checks())[0][2]


def test_a_limit_on_locked_memory_fails_a_fabric_pool():
    assert failures(beside_healthy(gpu_end("b", memlock=65536)))[0][:2] == ("locked-memory", ["b"])


@pytest.mark.parametrize(
    "output",
    [
        "",
        "  ",
        "Segmentation fault",
        "{}",
        "[]",
        "null",
        '{"cpu":false,"gpus":[],"memlock":null}',
        gpu_end("b").output[:900],
    ],
)
def test_missing_or_malformed_output_is_a_failure_with_a_reason(output):
    for checks in (
        beside_healthy(EndedProbe("b", output)),
        CollectivesJob(TRAIN, "node", [EndedProbe("b", output)]).checks(),
    ):
        ((_, nodes, reason),) = failures(checks)
        assert nodes == ["b"]
        assert "malformed" in reason or "without a result" in reason


@pytest.mark.parametrize("value", [float("nan"), float("inf"), 0, -1, "fast"])
def test_a_measurement_that_is_not_a_positive_number_never_passes(value):
    assert "malformed" in failures(beside_healthy(gpu_end("b", {0: {"tflops": value}})))[0][2]
    timing = {"wrong": [], "seconds": value}
    end = collectives_end("b", 8, operations=dict.fromkeys(("all-reduce", "all-gather", "reduce-scatter"), timing))
    assert "malformed" in failures(CollectivesJob(TRAIN, "node", [end]).checks())[0][2]


def test_a_result_that_leaves_something_out_fails():
    assert "reported on 7 GPUs" in failures(beside_healthy(gpu_end("b", count=7)))[0][2]
    assert "missing" in failures(CollectivesJob(TRAIN, "node", [collectives_end("b", 8, operations={})]).checks())[0][2]
    assert "had 4 ranks, not 8" in failures(CollectivesJob(TRAIN, "node", [collectives_end("b", 4)]).checks())[0][2]


@pytest.mark.parametrize(
    ("name", "mib", "model"),
    [
        ("Tesla T4", 14913, "T4"),
        ("NVIDIA T4G", 14913, "T4G"),
        ("NVIDIA L4", 22563, "L4"),
        ("NVIDIA L40S", 45457, "L40S"),
        ("NVIDIA A100-SXM4-40GB", 40326, "A100-SXM-40GB"),
        ("NVIDIA A100-SXM4-80GB", 81153, "A100-SXM-80GB"),
        ("NVIDIA A100 80GB PCIe", 81153, "A100-PCIe-80GB"),
        ("NVIDIA H100 80GB HBM3", 81090, "H100-SXM-80GB"),
        ("NVIDIA H100 PCIe", 81090, "H100-PCIe-80GB"),
        ("NVIDIA H100 NVL", 95330, "H100-NVL"),
        ("NVIDIA H20-3e", 143167, None),
        ("Tesla V100-PCIE-32GB", 32494, "V100-PCIe-32GB"),
        ("NVIDIA GeForce RTX 4090", 24217, "RTX-4090"),
        ("NVIDIA GeForce RTX 4060 Ti", 15949, "RTX-4060-Ti-16GB"),
        ("NVIDIA GH200 480GB", 97280, "GH200"),
        ("NVIDIA L4-3Q", 2861, "L4-3Q"),
        ("NVIDIA H200", 143167, "H200-SXM-141GB"),
        ("NVIDIA B200", 182642, "B200"),
        ("NVIDIA RTX PRO 6000 Blackwell Server Edition", 97251, "RTX-PRO-6000"),
    ],
)
def test_a_gpus_name_and_memory_fit_one_model(name, mib, model):
    assert [each.name for each in GPUS.values() if is_model(each, name, mib)] == ([model] if model else [])


def test_slices_are_checked_for_sums_and_have_no_floors():
    piece = {"name": "NVIDIA A100-SXM4-80GB MIG 1g.10gb", "mib": 9728, "tflops": 30}
    pods = [gpu_end("a", {0: piece}, count=1), gpu_end("a", {0: piece | {"tflops": 120}}, count=1)]
    checks = {check.check: check.status for check in evaluate_gpus(evaluator_for(pool="serve"), {"a": pods})}
    assert (checks["gpu-model"], checks["matmul"], checks["tflops"]) == ("passed", "passed", "skipped")
    assert "failed" not in checks.values()


def test_shares_that_missed_a_gpu_say_so():
    pods = [gpu_end("a", {0: {"name": "NVIDIA L4", "uuid": uuid}}, count=1) for uuid in "wwxy"]
    reasons = [check.reason for check in evaluate_gpus(evaluator_for(pool="notebooks"), {"a": pods})]
    assert "the probes' GPU shares reached only 3 of the node's 4 GPUs" in reasons


def test_on_simulated_nodes_only_sums_and_a_tenfold_outlier_count():
    def statuses(tflops):
        ends = {
            node: [gpu_end(node, {0: {"name": "cpu", "tflops": t}}, 1, cpu=True)]
            for node, t in (("a", 1), ("b", tflops))
        }
        return {
            check.check: check.status
            for check in evaluate_gpus(evaluator_for(simulated=True), ends)
            if check.nodes == ["b"]
        }

    assert {name for name, status in statuses(0.2).items() if status != "skipped"} == {"gpu-probe", "matmul", "outlier"}
    assert (statuses(0.2)["outlier"], statuses(0.09)["outlier"]) == ("passed", "failed")


def test_bus_bandwidth_follows_nccl_tests():
    assert bus_bandwidth("all-reduce", 8 * 10**9, 0.04, 16) == pytest.approx(375)
    assert bus_bandwidth("all-gather", 8 * 10**9, 0.04, 16) == pytest.approx(187.5)
    assert bus_bandwidth("reduce-scatter", 10**9, 1, 2) == pytest.approx(0.5)
    assert bus_bandwidth("all-reduce", 10**9, 1, 1) == 0


@pytest.mark.parametrize(
    ("stack", "pool", "log", "said"),
    [
        ("prod", "train", {}, None),
        ("prod", "train", {"networks": ["Socket"], "providers": []}, "on b, NCCL uses sockets, not efa"),
        ("prod", "train", {"providers": ["tcp"]}, "on b, NCCL uses tcp, not efa"),
        ("prod", "train", {"networks": []}, "does not name its transport"),
        ("onprem", "dgx", {"networks": ["IB"], "providers": []}, None),
        ("onprem", "dgx", {"networks": ["Socket"]}, "sockets, not infiniband"),
    ],
)
def test_right_sums_over_the_wrong_transport_fail(stack, pool, log, said):
    found = failures(
        CollectivesJob(evaluator_for(stack, pool), "pair", [collectives_end("a"), collectives_end("b", **log)]).checks()
    )
    assert [name for name, _, _ in found] == (["pair-transport"] if said else [])
    assert all(said in reason for _, _, reason in found)


@pytest.mark.parametrize(
    ("stack", "pool", "inside", "across", "mib"),
    [
        ("prod", "train", 290, 240, 4096),
        ("onprem", "dgx", 290, 60, 4096),
        ("dev", "train", None, 0.78, 256),
        ("prod", "experiments", None, None, 256),
    ],
)
def test_floors_follow_from_the_hardware(stack, pool, inside, across, mib):
    floors = evaluator_for(stack, pool).plan.floors
    assert (floors.node_bandwidth, floors.fabric_bandwidth, floors.fabric_message_bytes / 2**20) == (
        inside,
        across,
        mib,
    )


@pytest.mark.parametrize("fabric", [None, {"kind": "roce", "interfaces": ["eth1"], "gbps": 10}])
def test_nvlink_nodes_on_a_slow_network_send_large_messages_only_inside_the_node(fabric):
    floors = evaluator_for("onprem", "dgx", {"pools.dgx.fabric": fabric}).plan.floors
    assert (floors.message_bytes, floors.fabric_message_bytes) == (4 * 2**30, 256 * 2**20)


@pytest.mark.parametrize(
    ("nodes", "gb_per_s", "passes"), [(2, 57.17, True), (3, 31.77, True), (4, 29.61, True), (4, 12, False)]
)
def test_the_figures_published_for_healthy_p4d_nodes_pass(nodes, gb_per_s, passes):
    """From NVIDIA/nccl issue 527."""
    evaluator, ranks = evaluator_for(edits={"pools.train.instanceType": "p4d.24xlarge"}), 8 * nodes
    seconds = 2**32 / 1e9 * 2 * (ranks - 1) / ranks / gb_per_s
    job = CollectivesJob(
        evaluator, "pair" if nodes == 2 else "pool", [collectives_end(f"n{i}", ranks, seconds) for i in range(nodes)]
    )
    assert (failures(job.checks()) == []) == passes


@pytest.mark.parametrize(("networks", "named"), [(["Socket"], True), (["Libfabric"], False), ([], False)])
def test_a_hang_over_sockets_names_the_transport(networks, named):
    hung = collectives_end("b", error="hung for 300 s while running all-reduce", gpu=0, networks=networks)
    ((_, _, reason),) = failures(CollectivesJob(TRAIN, "pair", [collectives_end("a"), hung]).checks())
    assert "hung for 300 s" in reason
    assert reason.startswith("on b, NCCL uses sockets, not efa") == named


def test_floors_can_be_raised_or_turned_off():
    floors = evaluator_for(edits={"validation.floors.train": {"tflops": 0, "fabricBandwidth": 400}}).plan.floors
    assert (floors.tflops, floors.fabric_bandwidth, floors.host_copy) == (None, 400, 4)
