"""The agent's files, and its summary of nodes in each state."""

import subprocess
import sys

from gpuyard.agent.duties.status import Settings, summarise
from gpuyard.agent.summary import Devices, Nodes, PoolShape
from gpuyard.components.agent import bundle

GPU, NOW = "nvidia.com/gpu", 1_800_000_000
DUTIES = ["dependencies", "idle", "status", "usage"]


def test_every_duty_loads_on_the_standard_library_alone_and_fits_a_config_map(tmp_path):
    for path, text in bundle.sources(DUTIES).items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)
    program = "; ".join(f"import gpuyard.agent.{each}" for each in ("main", *(f"duties.{each}" for each in DUTIES)))
    ran = subprocess.run(
        [sys.executable, "-E", "-S", "-s", "-c", program], cwd=tmp_path, capture_output=True, text=True
    )
    assert (ran.returncode, ran.stderr) == (0, "")
    assert sum(map(len, bundle.sources(DUTIES).values())) < 2**20 / 2


def node(name, ready="True", gpus="8", created="2020-01-01T00:00:00Z", **spec):
    metadata = {"name": name, "labels": {"gpuyard.io/pool": "p"}, "creationTimestamp": created}
    status = {"conditions": [{"type": "Ready", "status": ready}], "allocatable": {GPU: gpus}}
    return {"metadata": metadata, "spec": spec, "status": status}


def pod(namespace, on, gpus):
    containers = [{"resources": {"limits": {GPU: str(gpus)}}}]
    return {"metadata": {"namespace": namespace}, "spec": {"nodeName": on, "containers": containers}}


def test_only_nodes_in_service_count_as_free_less_what_is_held_or_promised():
    just_now = "2027-01-15T07:59:00Z"
    nodes = [
        node("empty"),
        node("shared"),
        node("quarantined", taints=[{"key": "status-taint.cluster-autoscaler.kubernetes.io/gpuyard"}]),
        node("failed-validation", taints=[{"key": "gpuyard.io/faulty"}]),
        node("gated", taints=[{"key": "startup-taint.cluster-autoscaler.kubernetes.io/gpuyard"}]),
        node("no-driver-yet", gpus="0", created=just_now),
        node("lost-its-driver", gpus="0"),
        node("silent", ready="Unknown", created=just_now),
        node("cordoned", unschedulable=True),
    ]
    pods = [pod("a", "shared", 2), pod("not-a-team", "shared", 1), pod("b", "cordoned", 4), pod("a", "", 8)]
    admitted = {"podSetAssignments": [{"resourceUsage": {GPU: "5"}}]}
    workloads = [{"metadata": {"namespace": "a"}, "spec": {"queueName": "p"}, "status": {"admission": admitted}}]
    shape = PoolShape(gpu="L4", per_node={GPU: 8}, units={GPU: "GPU"}, max_nodes=9, grows=False)
    pool = summarise(Settings(pools={"p": shape}), {"a", "b"}, nodes, pods, workloads, NOW).pools["p"]
    assert pool.nodes == Nodes(serving=2, starting=2, quarantined=2, maintenance=1, down=2)
    held = {"a": 5, "b": 4}
    assert pool.devices == {GPU: Devices(total=16, free=10, unheld=13, ending=0, most_on_one_node=8, held=held)}
