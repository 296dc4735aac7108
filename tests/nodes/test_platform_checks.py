"""Each check of the platform fails for its own cause, and passes once that is gone."""

from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import get_args

import pytest

from gpuyard.cli.stack import load_cluster
from gpuyard.spec.validation import PlatformCheck
from gpuyard.validation import stage
from gpuyard.validation.planning import platform_plan
from support.nodes import preinstalled
from support.nodes.cluster import CONTEXT
from support.nodes.images import BUSYBOX
from support.nodes.lab import KUEUE, STACK_FILE, TEAM
from support.sandbox_fixtures import eventually, kubectl

pytestmark = pytest.mark.nodes


def run(lab, name, **settings):
    """Runs one platform check alone, and returns its result. A check that is to fail gets a short `wait_seconds`."""
    others = set(get_args(get_args(PlatformCheck)[0])) - {name}
    plan = replace(platform_plan(load_cluster(STACK_FILE)), skip=others, **settings)
    plan = replace(plan, queues=[queue for queue in plan.queues if queue.team == TEAM])
    outcome = stage.run(plan, lab.layout.kubeconfig.read_text(), CONTEXT, print)
    (check,) = (each for each in outcome.checks if each.check not in others)
    assert check.check == name, check
    return check


@contextmanager
def changed(change, undo):
    change()
    try:
        yield
    finally:
        undo()


def test_store_fails_when_one_node_has_another_folder_behind_the_export(lab):
    node, export = lab.cluster.nodes["gpu-02"], "/run/exports/nas.lab.example/shared"
    with changed(lambda: node.run("mount", "-t", "tmpfs", "other", export), lambda: node.run("umount", export)):
        check = run(lab, "store")
    assert check.status == "failed"
    assert "shared: on gpu-02, OSError: the file that was just written is not there" in check.reason
    # The kubelet takes a moment to unmount what the deleted probes had.
    eventually(lambda: "kubernetes.io~nfs" not in node.run("cat", "/proc/1/mounts"))
    check = run(lab, "store")
    assert (check.status, check.nodes) == ("passed", ["gpu-01", "gpu-02"]), check


def test_volume_fails_when_the_class_gives_a_volume_that_takes_no_write(lab):
    node, disk = lab.cluster.nodes["system-01"], lab.layout.folder / "disk"
    preinstalled.offer_disk(lab.layout)
    with changed(lambda: node.run("mount", "-t", "tmpfs", "-o", "ro", "worn", disk), lambda: node.run("umount", disk)):
        check = run(lab, "volume")
    assert check.status == "failed"
    assert "the storage class disks: on system-01, OSError: [Errno 30] Read-only file system" in check.reason
    preinstalled.offer_disk(lab.layout)
    eventually(lambda: "kubernetes.io~local-volume" not in node.run("cat", "/proc/1/mounts"))
    assert run(lab, "volume").status == "passed"


def test_queue_fails_with_kueues_reason_when_the_queue_is_stopped(lab):
    def stop_policy(policy):
        def change():
            lab.api.merge(f"{KUEUE}/clusterqueues/{TEAM}.gpu", {"spec": {"stopPolicy": policy}})
            active = f"--for=condition=Active={policy is None}"
            kubectl(lab.layout, "wait", active, "clusterqueue", f"{TEAM}.gpu", "--timeout=2m")

        return change

    with changed(stop_policy("Hold"), stop_policy(None)):
        check = run(lab, "queue", wait_seconds=20)
        lab.remove_jobs()
    assert check.status == "failed"
    assert check.reason == "physics/gpu: a job was not admitted: ClusterQueue physics.gpu is inactive"
    assert run(lab, "queue").status == "passed"


def test_network_fails_when_no_node_enforces_network_policy(lab):
    with ExitStack() as stack:
        for node in lab.cluster.nodes.values():
            stack.enter_context(node.without_network_policy())
        check = run(lab, "network")
    assert check.status == "failed"
    assert "does not enforce NetworkPolicy" in check.reason
    assert run(lab, "network").status == "passed"


def test_network_goes_through_an_idle_queue_when_every_node_is_tainted(lab):
    def taint(text):
        return lambda: kubectl(lab.layout, "taint", "node", "system-01", text)

    with changed(taint("CriticalAddonsOnly:NoSchedule"), taint("CriticalAddonsOnly-")):
        check = run(lab, "network")
        assert check.status == "passed", check
        assert set(check.nodes) <= {"gpu-01", "gpu-02"}
        lab.remove_jobs()
        lab.submit("busy", "--pool=gpu", f"--image={BUSYBOX}", "--", "sh", "-c", "trap exit TERM; sleep 600 & wait")
        eventually(lambda: lab.pods("busy"))
        eventually(lambda: lab.api.find(f"{KUEUE}/clusterqueues/{TEAM}.gpu")["status"]["admittedWorkloads"])
        check = run(lab, "network")
    assert (check.status, check.reason) == (
        "skipped",
        "every node is tainted, and physics has no quota in an idle pool",
    )


def test_gpu_isolation_fails_when_the_runtime_trusts_nvidia_visible_devices(lab):
    node = lab.cluster.nodes["gpu-01"]
    with changed(lambda: node.run("touch", "/run/leaks-gpus"), lambda: node.run("rm", "/run/leaks-gpus")):
        check = run(lab, "gpu-isolation")
    assert (check.status, check.nodes) == ("failed", ["gpu-01"])
    assert check.reason.startswith("a pod that asked for no GPU sees 1. ")
    assert run(lab, "gpu-isolation").status == "passed"


def test_gpu_metrics_fails_for_the_node_whose_exporter_is_gone(lab):
    def only_on(node):
        patch = {"spec": {"template": {"spec": {"nodeSelector": {"kubernetes.io/hostname": node}}}}}
        return lambda: lab.api.merge("/apis/apps/v1/namespaces/gpu-operator/daemonsets/dcgm-exporter", patch)

    def nodes_with_series():
        path = "/api/v1/namespaces/monitoring/services/prometheus-operated:9090/proxy/api/v1/query"
        return [each["metric"]["node"] for each in lab.api.request("GET", path, query="up == 1")["data"]["result"]]

    with changed(only_on("gpu-01"), only_on(None)):
        preinstalled.rolled_out(lab.layout, "gpu-operator", "daemonset/dcgm-exporter")
        eventually(lambda: nodes_with_series() == ["gpu-01"])
        check = run(lab, "gpu-metrics", wait_seconds=1)
    assert (check.status, check.reason) == ("failed", "Prometheus has no GPU series of gpu-02")
    check = run(lab, "gpu-metrics")
    assert (check.status, check.nodes) == ("passed", ["gpu-01", "gpu-02"])
