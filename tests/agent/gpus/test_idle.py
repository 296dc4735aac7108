"""What counts as idle, on a real API server, Kueue and Prometheus. The pools warn after 1h, and stop 30m later."""

import time

import pytest

from gpuyard.agent.gpus.activity import PrometheusError
from gpuyard.kube.errors import ApiError
from support.gpu_duties import ACTIVITY, UTILIZATION, series, timestamp
from support.prometheus import prometheus
from support.queueing import KUEUE, job, pod_spec, queue_label
from support.sandbox_fixtures import eventually
from support.tenancy import refusal

pytestmark = pytest.mark.upstream

START = int(time.time()) - 5 * 3600
WARNING, STOPPED = "gpuyard.io/warning", "gpuyard.io/stopped"


def minute(count):
    return START + 60 * count


def samples(value=0, first=0, last=240, at=None):
    """A sample every 30 seconds between those minutes. `at` gives other values for single minutes."""
    exceptions = {minute(count): other for count, other in (at or {}).items()}
    return dict.fromkeys(range(minute(first), minute(last) + 1, 30), value) | exceptions


@pytest.fixture
def server(tmp_path):
    with prometheus(tmp_path) as server:
        yield server


def started(yard, pods, at=0):
    for pod in pods:
        yard.set_state(pod, running={"startedAt": timestamp(minute(at))})
    return pods


def marks(yard, name):
    found = yard.api.request("GET", f"/apis/batch/v1/namespaces/alpha/jobs/{name}")["metadata"]
    return {key: text for key, text in found.get("annotations", {}).items() if key in (WARNING, STOPPED)}


def steps(yard, step, *minutes):
    """Steps twice at each minute: a write is refused if Kueue has just changed the Workload, and is then repeated."""
    for count in minutes:
        for _ in range(2):
            yard.caught_up()
            step(minute(count))


def test_a_job_is_warned_and_stopped_on_time_though_the_agent_restarts_and_the_next_job_gets_its_gpus(yard, server):
    pods = started(yard, yard.run("idle", "train", 8, pods=2))
    yard.submit("alpha", job("next", "train", 8))
    server.write(series(UTILIZATION, pod, gpu, samples()) for pod in pods for gpu in range(8))

    steps(yard, step := yard.start("idle", server.url), 59)
    assert marks(yard, "idle") == {}
    steps(yard, step, 60)
    assert marks(yard, "idle") == {
        WARNING: "All of its GPUs have been idle for 1h. Unless it uses one before "
        f"{timestamp(minute(90))[:16].replace('T', ' ')} UTC, it is stopped, so that the pool train can give them to "
        "another job."
    }
    steps(yard, yard.start("idle", server.url), 89)
    assert list(marks(yard, "idle")) == [WARNING]
    steps(yard, step := yard.start("idle", server.url), 90)
    assert marks(yard, "idle") == {STOPPED: "All of its GPUs were idle for 90m, which is the limit in the pool train."}
    yard.ready("next")
    assert yard.condition("idle", "Evicted")["reason"] == "Deactivated" and not yard.pods("idle")

    # An administrator can let it run again.
    yard.remove("alpha", "next")
    (workload,) = (each for each in yard.items(f"{KUEUE}/workloads") if not each["spec"]["active"])
    yard.api.merge(f"{KUEUE}/namespaces/alpha/workloads/{workload['metadata']['name']}", {"spec": {"active": True}})
    yard.ready("idle", 2)
    steps(yard, step, 91)
    assert marks(yard, "idle") == {}


def test_a_job_that_has_been_idle_for_hours_still_gets_the_whole_notice(yard, server):
    (pod,) = started(yard, yard.run("slice", "mig", {"nvidia.com/mig-2g.20gb": 2}))
    server.write(series(ACTIVITY, pod, 0, samples(0.001), GPU_I_ID=each) for each in (1, 2))

    steps(yard, step := yard.start("idle", server.url), 180, 209)
    assert list(marks(yard, "slice")) == [WARNING]
    steps(yard, step, 210)
    assert list(marks(yard, "slice")) == [STOPPED]


def test_whatever_is_in_doubt_does_not_count_as_idle(yard, server):
    second_gpu = {
        "idle": [(UTILIZATION, samples(), {})],
        "busy": [(UTILIZATION, samples(1), {})],
        "one-burst": [(UTILIZATION, samples(at={50: 30}) | {minute(50) + 30: 0}, {})],
        "busy-by-one-measure": [(UTILIZATION, samples(), {}), (ACTIVITY, samples(0.4), {})],
        "no-series": [],
        "stale": [(UTILIZATION, samples(last=97), {})],
        "with-a-hole": [(UTILIZATION, samples(last=49) | samples(first=53), {})],
        "forged": [(UTILIZATION, samples(), {"namespace": "mar-1"})],
    }
    yard.submit("alpha", *(job(name, "train", 2) for name in second_gpu))
    for name, own in second_gpu.items():
        (pod,) = started(yard, yard.ready(name))
        server.write([series(UTILIZATION, pod, 0, samples())])
        server.write(series(metric, pod, 1, values, **labels) for metric, values, labels in own)

    steps(yard, yard.start("idle", server.url), 100)
    assert [name for name in second_gpu if marks(yard, name)] == ["idle"]


def test_a_job_is_not_idle_while_one_of_its_pods_starts_nor_is_a_server_or_a_share(yard, server):
    names = ("idle", "restarted", "pulling", "staging")
    yard.submit("alpha", *(job(name, "train", 1, pods=2) for name in names))
    pod = {"metadata": {"labels": {"run": "server"}}, "spec": pod_spec({"nvidia.com/gpu": 1}, restartPolicy="Always")}
    deployment = {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": "s", "labels": queue_label("train")},
    }
    yard.submit("alpha", deployment | {"spec": {"selector": {"matchLabels": {"run": "server"}}, "template": pod}})
    pods = {name: yard.ready(name, 2) for name in names}
    pods["share"] = yard.run("share", "sliced", {"nvidia.com/gpu.shared": 1})
    yard.runs("server")
    for pod in started(yard, [*yard.pods("server"), *(pod for own in pods.values() for pod in own)]):
        server.write([series(UTILIZATION, pod, 0, samples())])
    started(yard, pods["restarted"][:1], at=41)
    yard.set_state(pods["pulling"][0], waiting={"reason": "ImagePullBackOff"})
    yard.set_state(pods["staging"][0], "Pending", waiting={"reason": "PodInitializing"})

    steps(yard, yard.start("idle", server.url), 100)
    noted = (
        each
        for each in yard.items(f"{KUEUE}/workloads")
        if "gpuyard.io/idle" in each["metadata"].get("annotations", {})
    )
    assert [each["metadata"]["ownerReferences"][0]["name"] for each in noted] == ["idle"]


def test_a_warning_goes_when_the_job_works_again_or_the_key_is_removed(yard, server):
    (pod,) = started(yard, yard.run("wakes", "train", 1))
    server.write([series(UTILIZATION, pod, 0, samples(at={70: 90}))])

    steps(yard, step := yard.start("idle", server.url), 60)
    assert list(marks(yard, "wakes")) == [WARNING]
    steps(yard, step, 90, 129)
    assert marks(yard, "wakes") == {}
    steps(yard, step, 133)
    assert list(marks(yard, "wakes")) == [WARNING]
    steps(yard, yard.start("idle", server.url, {"pools.train.idleGpus": None}), 170)
    assert marks(yard, "wakes") == {} and yard.nodes("wakes")


def test_a_warned_job_is_not_stopped_while_prometheus_is_down(yard, tmp_path):
    (pod,) = started(yard, yard.run("idle", "train", 1))
    with prometheus(tmp_path) as server:
        server.write([series(UTILIZATION, pod, 0, samples())])
        steps(yard, step := yard.start("idle", server.url), 60)

    with pytest.raises(PrometheusError):
        steps(yard, step, 120)
    assert list(marks(yard, "idle")) == [WARNING] and yard.nodes("idle")


def test_a_stop_that_was_cut_short_is_completed(yard, server, monkeypatch):
    (pod,) = started(yard, yard.run("idle", "train", 1))
    server.write([series(UTILIZATION, pod, 0, samples())])
    steps(yard, step := yard.start("idle", server.url), 60)

    def lost(*_):
        raise ApiError("The connection was lost.")

    with monkeypatch.context() as patch:
        patch.setattr(yard.agent, "find", lost)
        steps(yard, step, 90)
    eventually(lambda: not yard.pods("idle"))
    assert list(marks(yard, "idle")) == [WARNING]
    steps(yard, yard.start("idle", server.url), 91)
    assert list(marks(yard, "idle")) == [STOPPED]


def test_the_agent_can_only_deactivate_a_workload_and_annotate_a_job(yard):
    yard.submit("alpha", job("waits", "train", 8, pods=3))
    (workload,) = eventually(lambda: yard.items(f"{KUEUE}/workloads"))
    path = f"{KUEUE}/namespaces/alpha/workloads/{workload['metadata']['name']}"
    refused = "The agent may only deactivate a team's Workload"

    assert refused in refusal(lambda: yard.agent.merge(path, {"spec": {"priority": 1000}}))
    assert refused in refusal(lambda: yard.agent.merge(path, {"metadata": {"annotations": {"a": "b"}}}))
    assert not refusal(lambda: yard.agent.merge(path, {"spec": {"active": False}}))
    assert refused in refusal(lambda: yard.agent.merge(path, {"spec": {"active": True}}))
    its_job = "/apis/batch/v1/namespaces/alpha/jobs/waits"
    assert "gpuyard-agent" in refusal(lambda: yard.agent.merge(its_job, {"spec": {"backoffLimit": 0}}))
