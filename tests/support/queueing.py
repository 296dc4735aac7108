"""One cluster with every kind of pool, and its users' jobs."""

import re
from functools import cache

from gpuyard.kube.client import KubeClient
from gpuyard.policies import preflight
from gpuyard.sandbox.cluster.fields import dig
from support.sandbox_fixtures import eventually, kubectl

GPU = "nvidia.com/gpu"
KUEUE = "/apis/kueue.x-k8s.io/v1beta2"
RACK = "example.com/rack"
_SUBMITTED = [
    ("apis/batch/v1", "jobs"),
    ("apis/apps/v1", "deployments"),
    ("apis/apps/v1", "statefulsets"),
    ("api/v1", "pods"),
]


def _pool(name, nodes, gpu, gpus, **more):
    hardware = {"gpu": gpu, "gpus": gpus, "cpu": 64, "memory": "512Gi"}
    return {name: {"hardware": hardware, "nodes": [f"{name}-{index}" for index in range(nodes)], **more}}


def _team(name, **more):
    return {name: {"groups": {name: "engineer"}, **more}}


@cache
def every_kind_of_pool():
    fabric = {"kind": "infiniband", "interfaces": ["ib0"], "gbps": 400}
    pools = {
        **_pool("train", 2, "H100-SXM-80GB", 8, taints=["dedicated=ml:NoSchedule"], fabric=fabric),
        **_pool("loose", 2, "H100-SXM-80GB", 8, packed=False),
        **_pool("racks", 4, "L40S", 4, topology=[RACK]),
        **_pool("spare", 1, "H100-SXM-80GB", 8),
        **_pool("uniform", 1, "H100-SXM-80GB", 1, sharing={"mig": {"1g.10gb": 7}}),
        **_pool("mixed", 1, "H100-SXM-80GB", 2, sharing={"mig": {"3g.40gb": 1, "2g.20gb": 2}}),
        **_pool("sliced", 1, "L40S", 1, sharing={"timeSlicing": 4}),
        **_pool("mps", 1, "L40S", 1, sharing={"mps": 2}),
        **_pool("both", 1, "H100-SXM-80GB", 1, sharing={"mig": {"1g.10gb": 7}, "timeSlicing": 4}),
        **_pool("claims", 1, "L40S", 4, dra=True),
        **_pool("cpu", 1, None, 0),
    }
    shared = dict.fromkeys(("racks", "uniform", "mixed", "sliced", "mps", "both", "cpu"), "100%")
    teams = {
        **_team("alpha", quota={"train": 8, "loose": 8, "claims": 2, "spare": 0} | shared),
        **_team("beta", quota={"train": 8, "loose": 8, "spare": 0}, weight=3),
        **_team("modest", quota={"spare": 0, "train": 0}, borrowingLimit={"spare": 3}),
        **_team("strict", quota={"claims": 1, "spare": 2}, borrow=False),
        **_team("wary", quota={"spare": 4}, lendingLimit={"spare": 2}),
    }
    existing = {"context": "lab", "distribution": "kubeadm"}
    spec = {"name": "lab", "existing": existing, "pools": pools, "teams": teams, "monitoring": {"enabled": False}}
    return preflight(spec, None)


def pod_spec(devices, cpu="1", **more):
    """The spec of a pod that runs until it is stopped, and has no selector and no toleration."""
    resources = {"requests": {"cpu": cpu, "memory": "2Gi", "ephemeral-storage": "1Gi"}, "limits": devices}
    container = {"name": "main", "image": "docker.io/library/busybox:1.37", "resources": resources}
    return {"restartPolicy": "Never", "containers": [container], **more}


def queue_label(pool):
    return {"kueue.x-k8s.io/queue-name": pool} if pool else {}


def job(name, pool, devices, pods=1, labels=None, annotations=None, **pod):
    """A Job in a pool's queue. `devices` is each pod's map of limits, or its number of whole GPUs."""
    devices = {GPU: devices} if isinstance(devices, int) else devices
    template = {"metadata": {"labels": {"run": name}, "annotations": annotations}, "spec": pod_spec(devices, **pod)}
    return {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {"name": name, "labels": queue_label(pool) | (labels or {})},
        "spec": {"parallelism": pods, "completions": pods, "template": template},
    }


class Users:
    """Submits jobs as a member of a team, and reads them as the administrator. Pods are found by their label `run`."""

    def __init__(self, layout):
        self.layout, self.api = layout, KubeClient.local(layout.admin_kubeconfig)

    def items(self, path, **query):
        return self.api.request("GET", path, **query)["items"]

    def submit(self, team, *bodies, group=None, check=True):
        arguments = ["--as=someone", f"--as-group={group or team}", f"--namespace={team}", "--validate=false"]
        listed = {"apiVersion": "v1", "kind": "List", "items": bodies}
        return kubectl(self.layout, "create", *arguments, "--filename=-", input=listed, check=check)

    def pods(self, name):
        pods = self.items("/api/v1/pods", labelSelector=f"run={name}")
        return [pod for pod in pods if "deletionTimestamp" not in pod["metadata"]]

    def nodes(self, name):
        """The nodes on which the job's pods run now."""
        return sorted(pod["spec"]["nodeName"] for pod in self.pods(name) if pod["status"]["phase"] == "Running")

    def runs(self, name, pods=1):
        """Waits until that many of the job's pods run, and returns their nodes."""
        return eventually(lambda: nodes if len(nodes := self.nodes(name)) == pods else None)

    def running(self, names):
        return [name for name in names if self.nodes(name)]

    def condition(self, name, kind):
        """A condition of the job's Kueue Workload. Empty if there is none."""
        for workload in self.items(f"{KUEUE}/workloads"):
            if name in [owner["name"] for owner in dig(workload, "metadata.ownerReferences", [workload["metadata"]])]:
                return next((each for each in dig(workload, "status.conditions", []) if each["type"] == kind), {})
        return {}

    def waits(self, name, reason="insufficient|maximum capacity"):
        """Waits until Kueue has refused the job quota for that reason, and the job has no pod."""

        def refused():
            quota = self.condition(name, "QuotaReserved")
            return quota.get("status") == "False" and re.search(reason, quota["message"]) and not self.pods(name)

        eventually(refused)

    def remove(self, team, name):
        self.api.delete(f"/apis/batch/v1/namespaces/{team}/jobs/{name}")

    def clear(self, teams):
        options = {"propagationPolicy": "Background"}
        for team in teams:
            for root, kind in _SUBMITTED:
                self.api.request("DELETE", f"/{root}/namespaces/{team}/{kind}", options)
        eventually(lambda: not self.items("/api/v1/pods", labelSelector="run") and not self.items(f"{KUEUE}/workloads"))
