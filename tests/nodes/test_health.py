"""`health: true` on real kubelets: the controller is a pod, and DCGM's series reach it through Prometheus."""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest

from gpuyard.health.record import NodeRecord, is_marked
from gpuyard.sandbox.cluster.fields import dig
from gpuyard.sandbox.environment import environment
from gpuyard.validation.report import Report, collect
from support.health import QUARANTINE, Fleet
from support.nodes import preinstalled
from support.nodes.cluster import SPARE
from support.nodes.images import BUSYBOX
from support.nodes.lab import TEAM
from support.sandbox_fixtures import eventually, kubectl
from support.training import assert_resumed

pytestmark = pytest.mark.nodes

NODES = ("gpu-01", "gpu-02", SPARE)
XID_79 = 'DCGM_FI_DEV_XID_ERRORS{gpu="0",UUID="GPU-abcd1234-0000",err_code="79"} 79'
SLEEP = ["--pool=gpu", f"--image={BUSYBOX}", "--", "sh", "-c", "trap exit TERM; sleep 600 & wait"]


@dataclass
class Joining:
    """What was seen while a node that computes wrongly joined the pool, for which a job of three nodes waited."""

    report: Report
    record: NodeRecord
    pods_before_repair: list
    why: dict
    nodes_after_repair: list


def nodes_command(lab, *arguments):
    command = [Path(sys.executable).with_name("gpuyard"), "nodes", lab.stack.file, *arguments]
    return subprocess.run(command, env=environment(lab.layout), capture_output=True, text=True, check=True).stdout


def running_on(lab, name):
    pods = (pod for pod in lab.pods(name) if not dig(pod, "metadata.deletionTimestamp"))
    return sorted(pod["spec"]["nodeName"] for pod in pods if pod["status"]["phase"] == "Running")


def turn_on(cluster):
    cluster |= {"health": {"maxFailures": 20}, "validation": {"reportOnly": True, "skip": ["volume"]}}
    cluster["pools"]["gpu"]["nodes"] = list(NODES)
    cluster["teams"][TEAM]["quota"]["gpu"] = 3


@pytest.fixture(scope="module")
def joining(_lab):
    lab, fleet = _lab, Fleet(_lab.layout)
    lab.deploy()
    before = lab.stack.file.read_bytes()
    with lab.cluster.with_spare() as spare:
        with spare.miscomputing():
            lab.stack.edit(turn_on)
            lab.pulumi("up", "--yes", "--skip-preview")
            lab.submit("everywhere", "--nodes=3", "--launcher=none", *SLEEP)
            eventually(lambda: "topology" in str(lab.items("/apis/kueue.x-k8s.io/v1beta2/workloads")[0].get("status")))
            seen = collect(lab.layout.folder / "reports"), fleet.record(SPARE), lab.pods("everywhere")
            why = lab.member("scientist").why("everywhere", "quarantine")
        nodes_command(lab, f"--retest={SPARE}")
        after = eventually(lambda: len(nodes := running_on(lab, "everywhere")) == 3 and nodes, timeout=300)
        lab.remove_jobs()
        yield Joining(*seen, why, after)
        spare.report(XID_79)
        fleet.reaches(SPARE, "quarantined")
        lab.stack.file.write_bytes(before)
        preinstalled.offer_disk(lab.layout)
        lab.pulumi("up", "--yes", "--skip-preview")
        assert not list(filter(is_marked, lab.items("/api/v1/nodes"))), "turning `health` off frees every node"


@pytest.fixture
def fleet(joining, lab):
    yield (fleet := Fleet(lab.layout))
    print(nodes_command(lab), *(nodes_command(lab, f"--node={name}") for name in NODES))
    lab.remove_jobs()
    for name in NODES:
        lab.cluster.nodes[name].report()
    for name in NODES:
        fleet.reaches(name, "healthy", timeout=300)


def metrics(lab, fleet):
    """The controller's metrics, read from its own node."""
    pod = fleet.controller()
    address = f"http://{pod['status']['podIP']}:8080/metrics"
    code = f"import urllib.request; print(urllib.request.urlopen({address!r}).read().decode())"
    return lab.cluster.nodes[pod["spec"]["nodeName"]].run(sys.executable, "-c", code)


def kill_controller():
    """Kills the controller's process outright. The kubelet starts it again."""
    ours = psutil.Process()
    (process,) = eventually(lambda: list(filter(_is_controller, ours.children(recursive=True))))
    process.kill()


def _is_controller(process):
    try:
        return "/gpuyard-health/main.py" in process.cmdline()
    except psutil.Error:
        return False


def test_a_bad_new_node_gets_no_job_until_it_is_repaired_and_passes(joining):
    assert (joining.record.state, joining.record.served, joining.record.fault.cause) == ("quarantined", False, "matmul")
    assert (joining.pods_before_repair, joining.nodes_after_repair) == ([], list(NODES))
    assert "of the 3 nodes of gpu, 1 is quarantined for a fault" in joining.why["sentence"]


def test_validation_and_the_controller_share_the_nodes_and_agree(joining):
    failed = [(check.check, check.nodes) for check in joining.report.checks if check.status == "failed"]
    assert failed == [("matmul", [SPARE])]
    assert "health" in {check.check for check in joining.report.checks if check.status == "passed"}


@pytest.mark.parametrize(
    ("launcher", "kind", "killed"),
    [("torchrun", "job", True), pytest.param("jobset", "jobset", False, marks=pytest.mark.long)],
)
def test_after_xid_79_a_job_ends_on_other_nodes_at_the_same_loss_and_the_node_returns(
    fleet, lab, undisturbed, launcher, kind, killed
):
    name = f"xid-{launcher}"
    lab.train(name, "--nodes=2", f"--launcher={launcher}", pause=0.15)
    eventually(lab.checkpoint(name).exists, timeout=300)
    node = lab.cluster.nodes[running_on(lab, name)[0]]
    node.report(XID_79)
    eventually(lambda: QUARANTINE in fleet.taints(node.name))
    if killed:
        kill_controller()
    eventually(lambda: running_on(lab, name) == sorted({*NODES} - {node.name}), timeout=300)
    assert f"The node {node.name} has a fault" in str(lab.member("scientist").json("why", name))
    assert_resumed(lab.result(name, kind), undisturbed)
    status = json.loads(kubectl(lab.layout, "get", kind, name, f"--namespace={TEAM}", "--output=json").stdout)["status"]
    assert not (status.get("failed") or status.get("restartsCountTowardsMax")), "no retry was spent"
    (message,) = fleet.told(TEAM, name)
    assert f"The node {node.name} has a fault. GPU 0 (abcd1234) reported Xid 79." in message
    assert fleet.reaches(node.name, "quarantined").waiting == "its fault is still reported"
    with node.without_power():
        pass
    if killed:
        eventually(fleet.probes)
        kill_controller()
    record = fleet.reaches(node.name, "healthy", timeout=300)
    assert fleet.states(node.name)[-3:] == ["draining", "quarantined", "healthy"]
    assert record.boot == fleet.node(node.name)["status"]["nodeInfo"]["bootID"]
    print(history := nodes_command(lab, f"--node={node.name}"))
    assert "It was rebooted." in history


@pytest.mark.long
def test_a_dead_node_is_reported_and_the_runbooks_taint_lets_its_job_end_elsewhere(fleet, lab, undisturbed):
    lab.train("stranded", "--nodes=2", pause=0.15, timeout=60)
    eventually(lab.checkpoint("stranded").exists, timeout=300)
    node = lab.cluster.nodes[running_on(lab, "stranded")[0]]
    taint = "node.kubernetes.io/out-of-service=nodeshutdown:NoExecute"
    with node.without_power():
        eventually(lambda: f'stranded_since_seconds{{node="{node.name}",pool="gpu"}}' in metrics(lab, fleet), 180)
        assert f'node="{node.name}",pool="gpu",state="down"' in metrics(lab, fleet)
        states = {each["name"]: each["state"] for each in json.loads(nodes_command(lab, "--json"))["nodes"]}
        assert states == dict.fromkeys(NODES, "healthy") | {node.name: "down"}
        kubectl(lab.layout, "taint", "node", node.name, taint)
        assert_resumed(lab.result("stranded"), undisturbed)
        assert "stranded_since_seconds" not in metrics(lab, fleet)
        kubectl(lab.layout, "taint", "node", node.name, f"{taint}-")
    eventually(lambda: fleet.states(node.name)[-2:] == ["testing", "healthy"], timeout=300)


def test_a_false_signal_on_every_node_takes_out_no_more_than_the_first(fleet, lab):
    """Prometheus scrapes the nodes one after another, so one may be quarantined before the second reports."""
    names = [f"steady-{index}" for index in range(3)]
    for name in names:
        lab.submit(name, *SLEEP)
    eventually(lambda: all(running_on(lab, name) for name in names))
    before = {pod["metadata"]["uid"] for name in names for pod in lab.pods(name)}
    for name in NODES:
        lab.cluster.nodes[name].report(XID_79)
    eventually(lambda: all(fleet.record(name).fault for name in NODES))
    assert [fleet.record(name).held_back for name in NODES].count("setup") >= 2
    live = (pod for name in names for pod in lab.pods(name) if not dig(pod, "metadata.deletionTimestamp"))
    assert len(before & {pod["metadata"]["uid"] for pod in live}) >= 2
    assert "the set-up is the likely cause" in " ".join(nodes_command(lab).split())
