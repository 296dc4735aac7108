"""The agent as a pod, with the real Prometheus and Kueue: it takes back idle GPUs, and records what teams hold."""

import json
import subprocess
import time

import pytest

from gpuyard.kube.conditions import is_true
from gpuyard.sandbox.cluster.fields import dig
from gpuyard.sandbox.environment import environment
from gpuyard.spec.accelerators.nvidia.images import NVIDIA_TORCH_IMAGE
from support.nodes.cluster import CONTEXT
from support.nodes.images import BUSYBOX
from support.nodes.lab import GPUYARD, KUEUE, OTHER_TEAM, TEAM
from support.sandbox_fixtures import eventually, kubectl

pytestmark = [pytest.mark.nodes, pytest.mark.long]

WARNING, STOPPED = "gpuyard.io/warning", "gpuyard.io/stopped"
STOPPED_BECAUSE = "All of its GPUs were idle for 35s, which is the limit in the pool gpu."


@pytest.fixture
def gpus(lab):
    """A function that has the exporter report the use of the GPU of each of a job's pods, once they run."""

    def report(name, percent, count=1, team=TEAM):
        def running():
            pods = lab.items(f"/api/v1/namespaces/{team}/pods", labelSelector=f"gpuyard.io/workload={name}")
            return [pod["status"]["phase"] for pod in pods] == ["Running"] * count and pods

        for pod in (pods := eventually(running)):
            labels = f'gpu="0",namespace="{team}",exported_pod="{pod["metadata"]["name"]}"'
            lab.cluster.nodes[pod["spec"]["nodeName"]].report(f"DCGM_FI_DEV_GPU_UTIL{{{labels}}} {percent}")
        return pods

    yield report
    for name in ("gpu-01", "gpu-02"):
        lab.cluster.nodes[name].report()
    print(kubectl(lab.layout, "logs", "deployment/gpuyard-agent", "--namespace=gpuyard-agent", check=False).stdout)


def sleeper(lab, name, *options):
    """Submits a job that leaves a file on the shared store when it gets SIGTERM."""
    script = f"trap 'touch /volumes/shared/{name}.term; exit 1' TERM; sleep 900 & wait"
    lab.submit(name, "--pool=gpu", f"--image={BUSYBOX}", *options, "--", "sh", "-c", script)


def annotations(lab, name, path="batch/v1", plural="jobs"):
    job = lab.api.request("GET", f"/apis/{path}/namespaces/{TEAM}/{plural}/{name}")
    return dig(job, "metadata.annotations", {})


def told(lab, name):
    events = lab.items(f"/api/v1/namespaces/{TEAM}/events", fieldSelector=f"involvedObject.name={name}")
    return sorted(each["reason"] for each in events if dig(each, "source.component") == "gpuyard-agent")


def usage(lab, user="scientist"):
    result = lab.gpuyard("usage", "--json", user=user)
    return json.loads(result.stdout) if result.returncode == 0 else {"rows": []}


def test_an_idle_job_gives_its_gpu_to_the_next_and_one_that_wakes_up_is_spared(lab, gpus):
    sleeper(lab, "forgotten")
    sleeper(lab, "wakes")
    sleeper(lab, "next")
    (pod,) = gpus("forgotten", 0)
    gpus("wakes", 0)

    warning = eventually(lambda: annotations(lab, "wakes").get(WARNING))
    gpus("wakes", 80)
    assert warning.startswith("All of its GPUs have been idle for 5s. Unless it uses one before ")
    eventually(lambda: WARNING not in annotations(lab, "wakes"))

    assert eventually(lambda: annotations(lab, "forgotten").get(STOPPED)) == STOPPED_BECAUSE
    assert gpus("next", 80)[0]["spec"]["nodeName"] == pod["spec"]["nodeName"]
    assert (lab.store / "forgotten.term").exists()
    assert WARNING not in annotations(lab, "forgotten")
    assert (told(lab, "forgotten"), told(lab, "wakes")) == (["GpusIdle", "StoppedIdle"], ["GpusIdle"])
    assert not (lab.store / "wakes.term").exists()
    assert STOPPED_BECAUSE in " ".join(lab.gpuyard("why", "forgotten").stdout.split())

    (row,) = eventually(lambda: [row for row in usage(lab)["rows"] if row["measuredGpuHours"]])
    assert (row["team"], row["pool"], row["costUsd"]) == (TEAM, "gpu", pytest.approx(36 * row["gpuHours"], abs=0.001))


def test_a_job_set_is_stopped_for_good_only_when_all_ranks_are_idle_even_if_the_agent_is_killed(lab, gpus, tmp_path):
    def marks():
        return annotations(lab, "ranks", "jobset.x-k8s.io/v1alpha2", "jobsets")

    (script := tmp_path / "waits.py").write_text("import time\ntime.sleep(900)\n")
    ranks = ["--pool=gpu", "--nodes=2", "--launcher=jobset", f"--image={NVIDIA_TORCH_IMAGE}", "--file", script]
    lab.submit("ranks", *ranks, "--", "python", script)
    pods = gpus("ranks", 0, count=2)
    eventually(lambda: WARNING in marks())
    lab.cluster.nodes[pods[1]["spec"]["nodeName"]].report()
    eventually(lambda: WARNING not in marks())

    gpus("ranks", 0, count=2)
    eventually(lambda: WARNING in marks())
    kubectl(lab.layout, "delete", "pods", "--all", "--namespace=gpuyard-agent")
    assert eventually(lambda: marks().get(STOPPED)) == STOPPED_BECAUSE
    eventually(lambda: not lab.pods("ranks"))

    # The whole pool is free, and a later job gets it.
    sleeper(lab, "later", "--nodes=2", "--launcher=none")
    gpus("later", 80, count=2)
    assert sorted(each["spec"]["active"] for each in lab.items(f"{KUEUE}/workloads")) == [False, True]
    assert not lab.pods("ranks")

    assert lab.gpuyard("cancel", "ranks").returncode == 0
    eventually(lambda: len(lab.items(f"{KUEUE}/workloads")) == 1)
    lab.submit("ranks", *ranks, "--", "python", script)


def test_usage_is_what_a_job_held_by_the_clock_and_each_user_sees_only_their_part(lab, gpus):
    def settled():
        """The administrator's report, once it includes the present moment."""
        now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        return eventually(lambda: (report := as_administrator())["until"] > now and report, timeout=300)

    def as_administrator():
        command = [GPUYARD, "usage", "--json", f"--context={CONTEXT}"]
        result = subprocess.run(command, env=environment(lab.layout), capture_output=True)
        return json.loads(result.stdout) if result.returncode == 0 else {"until": ""}

    def gained(key):
        return after["teams"][OTHER_TEAM][key] - before["teams"].get(OTHER_TEAM, {}).get(key, 0)

    before = settled()
    job = ["job", "borrows", "--submit", "--pool=gpu", f"--image={BUSYBOX}", "--", "sleep", "90"]
    assert lab.gpuyard(*job, user="biologist").returncode == 0
    gpus("borrows", 40, team=OTHER_TEAM)
    began = time.time()
    eventually(lambda: is_true(lab.items(f"{KUEUE}/workloads")[0], "Finished"), timeout=300)
    seconds = time.time() - began
    after = settled()

    # The agent looks every 15 seconds, and an hour costs $36.
    assert gained("gpuHours") * 3600 == pytest.approx(seconds, abs=25)
    assert gained("costUsd") == pytest.approx(gained("gpuHours") * 36, abs=0.001)
    assert after["teams"][OTHER_TEAM]["use"] == 0.4
    assert after["total"]["gpuHours"] - before["total"]["gpuHours"] == pytest.approx(
        2 * (after["recordedHours"] - before["recordedHours"]), abs=1e-5
    )
    own = [row for row in after["rows"] if row["team"] == OTHER_TEAM]
    eventually(lambda: usage(lab, "biologist")["rows"] == own)
    assert OTHER_TEAM not in lab.gpuyard("usage").stdout
    refused = lab.gpuyard("usage", f"--team={OTHER_TEAM}")
    assert (refused.returncode, refused.stdout) == (1, "")
