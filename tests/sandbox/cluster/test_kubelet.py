"""Nodes and pods, on the real API server, scheduler and Job controller."""

import json
import time

import psutil
import pytest

from gpuyard.kube.client import KubeClient
from gpuyard.sandbox.cluster import helm
from gpuyard.sandbox.cluster.fields import dig
from gpuyard.sandbox.layout import Machine
from support.sandbox_fixtures import eventually, start_sandbox

pytestmark = pytest.mark.sandbox

FAULTS = ("missing-gpu", "wrong-result", "slow-link", "hang", "crash")
PODS = "/api/v1/namespaces/default/pods"
REPORT = """
import json, os, subprocess, sys, time, torch, torch.distributed as dist
def report(**result):
    with open(os.environ["GPUYARD_RESULT_FILE"], "w") as file:
        json.dump(result, file)
"""
MATMUL = "report(trace=torch.matmul(torch.eye(32), torch.eye(32)).sum().item())"
ALL_REDUCE = """
dist.init_process_group("gloo")
times = []
for _ in range(5):
    data, start = torch.ones(2**16), time.perf_counter()
    dist.all_reduce(data)
    times.append(time.perf_counter() - start)
sockets = [line.split() for name in ("tcp", "tcp6") for line in open(f"/proc/net/{name}")]
listening = [fields[1] for fields in sockets if fields[3] == "0A"]
store = [address for address in listening if address.endswith(":%04X" % int(os.environ["MASTER_PORT"]))]
dist.barrier()
report(sum=data[0].item(), seconds=min(times), store=[address.split(":")[0] for address in store])
"""


@pytest.fixture(scope="module")
def api():
    hardware = {"cpu": 64, "memory_mib": 2**19, "gpu": "H100-SXM-80GB", "gpus": 2}
    machines = [Machine(name=name, **hardware) for name in ("a", "b", *FAULTS)]
    with start_sandbox(machines=machines, faults={kind: kind for kind in FAULTS}) as sandbox:
        yield KubeClient.local(sandbox.layout.admin_kubeconfig)


def put(api, kind, name, api_version="v1", **fields):
    api.apply({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, **fields}, "test")


def spec(command, node, **container):
    container = {"name": "main", "image": "image", "command": command, **container}
    return {"restartPolicy": "Never", "nodeSelector": {"kubernetes.io/hostname": node}, "containers": [container]}


def script_spec(api, name, code, node="a", env=(), volumes=()):
    put(api, "ConfigMap", name, data={"probe.py": REPORT + code})
    volumes = [{"name": "code", "configMap": {"name": name}}, *volumes]
    mounts = [{"name": volume["name"], "mountPath": f"/{volume['name']}"} for volume in volumes]
    env = [{"name": "GPUYARD_RESULT_FILE", "value": "/dev/termination-log"}, *env]
    return spec(["python", "/code/probe.py"], node, env=env, volumeMounts=mounts) | {"volumes": volumes}


def ended(api, name):
    eventually(lambda: dig(api.find(f"{PODS}/{name}"), "status.phase") in ("Succeeded", "Failed"))
    return api.find(f"{PODS}/{name}")["status"]


def terminated(api, name):
    return ended(api, name)["containerStatuses"][0]["state"]["terminated"]


def result(api, name):
    return json.loads(terminated(api, name)["message"])


def all_reduce(api, name, nodes):
    for rank, node in enumerate(nodes):
        variables = {"MASTER_ADDR": f"{name}-0.{name}", "MASTER_PORT": "29500", "RANK": str(rank), "WORLD_SIZE": "2"}
        env = [{"name": key, "value": value} for key, value in variables.items()]
        put(api, "Pod", f"{name}-{rank}", spec=script_spec(api, name, ALL_REDUCE, node, env))
    return [result(api, f"{name}-{rank}") for rank in range(2)]


def test_nodes_advertise_after_the_release_and_withdraw_when_it_goes(api):
    def gpus():
        nodes = api.request("GET", "/api/v1/nodes")["items"]
        return {node["metadata"]["name"]: node["status"]["allocatable"].get("nvidia.com/gpu") for node in nodes}

    eventually(lambda: gpus() == dict.fromkeys(["system-0", "a", "b", *FAULTS]))
    api.merge("/api/v1/nodes/b", {"metadata": {"labels": {"nvidia.com/gpu.deploy.device-plugin": "false", "dra": "1"}}})
    dra = {"gpuResourcesEnabledOverride": True, "kubeletPlugin": {"nodeSelector": {"dra": "1"}}}
    releases = {"gpu-operator": {"driver": {"enabled": False}}, "dra-driver-nvidia-gpu": dra}
    secrets = [helm.to_secret(helm.Release(chart, "default", chart, "1", values)) for chart, values in releases.items()]
    for secret in secrets:
        api.apply(secret, "test")
    eventually(lambda: gpus() == dict.fromkeys(["a", *FAULTS], "2") | {"missing-gpu": "1", "b": None, "system-0": None})
    assert api.find("/api/v1/nodes/a")["metadata"]["labels"]["nvidia.com/gpu.product"] == "NVIDIA-H100-80GB-HBM3"

    request = {"name": "gpus", "exactly": {"deviceClassName": "gpu.nvidia.com", "count": 2}}
    put(api, "ResourceClaim", "both", "resource.k8s.io/v1", spec={"devices": {"requests": [request]}})
    claims = {"nodeSelector": {}, "resourceClaims": [{"name": "gpus", "resourceClaimName": "both"}]}
    put(api, "Pod", "dra", spec=spec(["true"], "") | claims)
    assert ended(api, "dra")["phase"] == "Succeeded"
    assert api.find(f"{PODS}/dra")["spec"]["nodeName"] == "b"

    for secret in secrets:
        api.delete(api.path(secret))
    eventually(lambda: gpus()["a"] == "0" and not api.find("/apis/resource.k8s.io/v1/resourceslices")["items"])


def test_a_job_of_sleeping_pods_completes_after_their_time(api):
    start = time.monotonic()
    job = {"completions": 20, "parallelism": 20, "template": {"spec": spec(["sleep", "1"], "a")}}
    put(api, "Job", "sleepers", "batch/v1", spec=job)
    eventually(lambda: dig(api.find("/apis/batch/v1/namespaces/default/jobs/sleepers"), "status.succeeded") == 20)
    assert time.monotonic() - start >= 1


def test_a_script_gets_its_variables_and_files_and_reports_its_end(api):
    put(api, "Secret", "key", stringData={"key": "sesame"})
    env = [
        {"name": "NODE", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}},
        {"name": "PLAN", "value": '{"node": "$(NODE)", "key": "/secret/key", "other": "/secretary"}'},
    ]
    code = (
        'plan = json.loads(os.environ["PLAN"])\n'
        'report(**plan | {"key": open(plan["key"]).read()}, device=os.environ["GPUYARD_PROBE_DEVICE"])\nsys.exit(3)'
    )
    volumes = [{"name": "secret", "secret": {"secretName": "key"}}]
    put(api, "Pod", "plain", spec=script_spec(api, "plain", code, "b", env, volumes))
    assert result(api, "plain") == {"node": "b", "key": "sesame", "other": "/secretary", "device": "cpu"}
    assert terminated(api, "plain")["exitCode"] == 3


def test_claims_on_one_export_share_its_files(api):
    code = (
        'open(os.environ["STORE"] + "/" + os.environ["HOSTNAME"], "w")\nreport(files=os.listdir(os.environ["STORE"]))'
    )
    seen = []
    for name, export in {"first": "/one", "second": "/one", "third": "/two"}.items():
        size, modes = {"storage": "1Gi"}, {"accessModes": ["ReadWriteMany"]}
        put(api, "PersistentVolume", name, spec=modes | {"capacity": size, "nfs": {"server": "nas", "path": export}})
        put(api, "PersistentVolumeClaim", name, spec=modes | {"resources": {"requests": size}, "volumeName": name})
        volumes, env = [{"name": "store", "persistentVolumeClaim": {"claimName": name}}], {"name": "STORE"}
        put(api, "Pod", name, spec=script_spec(api, name, code, "a", [env | {"value": "/store"}], volumes))
        seen.append(sorted(result(api, name)["files"]))
    assert seen == [["first"], ["first", "second"], ["third"]]


def test_a_pod_waits_for_its_config_map(api):
    pod = script_spec(api, "late", MATMUL)
    api.delete("/api/v1/namespaces/default/configmaps/late")
    put(api, "Pod", "late", spec=pod)
    eventually(lambda: "there is no configmaps/late" in json.dumps(api.find(f"{PODS}/late")["status"]))
    script_spec(api, "late", MATMUL)
    assert result(api, "late") == {"trace": 32}


def test_deleting_a_pod_ends_its_whole_process_group(api, tmp_path):
    file = tmp_path / "pid"
    code = f'open("{file}", "w").write(str(subprocess.Popen(["/bin/sleep", "600"]).pid))\ntime.sleep(600)'
    put(api, "Pod", "parent", spec=script_spec(api, "parent", code))
    child = psutil.Process(int(eventually(lambda: file.exists() and file.read_text())))
    api.delete(f"{PODS}/parent")
    eventually(lambda: api.find(f"{PODS}/parent") is None)
    eventually(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE)


def test_faults_change_what_the_unchanged_script_experiences(api):
    for node in ("wrong-result", "crash", "hang"):
        deadline = {"activeDeadlineSeconds": 2} if node == "hang" else {}
        put(api, "Pod", node, spec=script_spec(api, "matmul", MATMUL, node) | deadline)
    assert result(api, "wrong-result")["trace"] > 64
    assert terminated(api, "crash")["exitCode"] == 139
    assert (ended(api, "hang")["phase"], ended(api, "hang")["reason"]) == ("Failed", "DeadlineExceeded")


def test_ranks_meet_on_loopback_and_a_slow_link_slows_both(api):
    sound, slow = all_reduce(api, "sound", ["a", "b"]), all_reduce(api, "slow", ["a", "slow-link"])
    assert [rank["sum"] for rank in sound + slow] == [2] * 4
    assert sound[0]["store"] == ["0100007F"]
    assert min(rank["seconds"] for rank in slow) > max(0.25, min(rank["seconds"] for rank in sound))
