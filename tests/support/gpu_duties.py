"""Runs the agent's duties `usage` and `idle` in the test's process, with the agent's rights and the test's clock."""

import importlib
from dataclasses import replace
from datetime import UTC, datetime

from gpuyard.agent.view import ClusterView
from gpuyard.policies import preflight
from support.queueing import Users, job
from support.sandbox_fixtures import eventually
from support.stacks import edited
from support.tenancy import User

TEAMS = ("alpha", "mar-1")
UTILIZATION, ACTIVITY = "DCGM_FI_DEV_GPU_UTIL", "DCGM_FI_PROF_GR_ENGINE_ACTIVE"
_IDLE = {"idleGpus": {"warnAfter": "1h", "stopAfter": "30m"}}


def _pool(name, nodes, gpu, gpus, **more):
    hardware = {"gpu": gpu, "gpus": gpus, "cpu": 64, "memory": "512Gi"}
    return {name: {"hardware": hardware, "nodes": [f"{name}-{index}" for index in range(nodes)], **more}}


def cluster(edits=None):
    """A GPU of `train` costs $10 an hour, a seventh of a GPU of `mig` $1, a GPU of `claims` $2, and a vCPU $0.10."""
    pools = {
        **_pool("train", 2, "H100-SXM-80GB", 8, **_IDLE),
        **_pool("mig", 1, "H100-SXM-80GB", 2, sharing={"mig": {"3g.40gb": 1, "2g.20gb": 2}}, **_IDLE),
        **_pool("sliced", 1, "L40S", 1, sharing={"timeSlicing": 4}),
        **_pool("claims", 1, "L40S", 4, dra=True),
        **_pool("cpu", 1, None, 0),
    }
    quotas = {"alpha": dict.fromkeys(pools, "100%"), "mar-1": {"train": 0}}
    spec = {
        "name": "lab",
        "existing": {"context": "lab", "distribution": "kubeadm"},
        "pools": pools,
        "teams": {name: {"groups": {name: "engineer"}, "quota": quotas[name]} for name in TEAMS},
        "prices": {"train": 80, "mig": 14, "claims": 8, "cpu": 6.3},
    }
    return preflight(edited({"config": {"gpuyard:cluster": spec}}, edits)["config"]["gpuyard:cluster"], None)


class Yard(Users):
    def __init__(self, layout):
        super().__init__(layout)
        self.agent = User(self.api, "system:serviceaccount:gpuyard-agent:gpuyard-agent")
        self.view = ClusterView(self.agent)

    def start(self, duty, prometheus_url, edits=None):
        """The step of a duty that has just started, with the settings that the stack file gives it."""
        settings = importlib.import_module(f"gpuyard.components.agent.duties.{duty}").duty(cluster(edits)).settings
        settings = replace(settings, source=replace(settings.source, url=prometheus_url or ""))
        module = importlib.import_module(f"gpuyard.agent.duties.{duty}")
        return module.start(self.view, module.Settings.from_json(settings.to_json()))

    def caught_up(self):
        """Waits until the agent's view has the present version of each pod and Workload."""

        def versions(objects):
            return {each["metadata"]["resourceVersion"] for each in objects if each["metadata"]["namespace"] in TEAMS}

        def current():
            stored = [*self.items("/api/v1/pods"), *self.items("/apis/kueue.x-k8s.io/v1beta2/workloads")]
            return not self.view.problem() and versions(stored) == versions(self.view.pods() + self.view.workloads())

        eventually(current)

    def run(self, name, pool, devices, pods=1, team="alpha", **pod):
        """Starts a Job, and returns its pods once Kueue has seen that they are ready."""
        self.submit(team, job(name, pool, devices, pods, **pod))
        return self.ready(name, pods)

    def ready(self, name, pods=1):
        self.runs(name, pods)
        eventually(lambda: self.condition(name, "PodsReady").get("status") == "True")
        return self.pods(name)

    def set_state(self, pod, phase="Running", **state):
        """Gives a simulated pod's container another state."""
        statuses = [each | {"state": state} for each in pod["status"]["containerStatuses"]]
        path = f"/api/v1/namespaces/{pod['metadata']['namespace']}/pods/{pod['metadata']['name']}/status"
        self.api.merge(path, {"status": {"phase": phase, "containerStatuses": statuses}})


def timestamp(time):
    return datetime.fromtimestamp(time, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def series(name, pod, gpu, values, **labels):
    """One device's series as Prometheus stores it after scraping the DCGM exporter."""
    holder = {"exported_namespace": pod["metadata"]["namespace"], "exported_pod": pod["metadata"]["name"]}
    own = {"__name__": name, "namespace": "gpu-operator", "node": pod["spec"]["nodeName"], "gpu": gpu}
    return own | holder | labels, values
