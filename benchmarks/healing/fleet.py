"""Nodes and pods as large as real ones, and a stand-in for their kubelets."""

import hashlib
import itertools
import json
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from gpuyard.health.signals import CONDITIONS
from gpuyard.kube.client import Json, KubeClient
from gpuyard.kube.errors import ApiError
from gpuyard.kube.informer import Informer
from gpuyard.sandbox.cluster.fields import timestamp
from gpuyard.spec.names import HEALTH
from gpuyard.validation.jobs.results import OPERATIONS
from gpuyard.validation.nodes import NODES
from gpuyard.validation.plan import PoolPlan
from healing.jobs import TEAM
from healing.nodes import Nodes, condition

LABELS, IMAGES, DAEMONS = 150, 50, 10
# The kubelet and the node monitoring agent each renew a node's status every five minutes.
HEARTBEAT_SECONDS = 150
_H100 = {"name": "NVIDIA H100 80GB HBM3", "mib": 81090, "tflops": 700, "memory": 3000, "host": 25}


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def large_node(name: str, plan: PoolPlan) -> Json:
    """A Node with as many labels and images as a real one."""
    labels = {"kubernetes.io/hostname": name, **plan.labels}
    labels |= {f"nvidia.com/gpu.property-{index}": "NVIDIA-H100-80GB-HBM3" for index in range(50)}
    labels |= {f"feature.node.kubernetes.io/cpu-cpuid.FLAG{index}": "true" for index in range(LABELS - len(labels))}
    resources = {"cpu": 192, "memory": "2Ti", "pods": 110, "ephemeral-storage": "3500Gi", **plan.advertised}
    repositories = (f"123456789012.dkr.ecr.us-west-2.amazonaws.com/team/image-{index}" for index in range(IMAGES))
    pressures = (
        condition(f"{kind}Pressure", False, f"KubeletHasNo{kind}Pressure") for kind in ("Memory", "Disk", "PID")
    )
    return {
        "metadata": {"name": name, "labels": labels, "annotations": {"nfd/feature-labels": ",".join(labels)}},
        "spec": {"taints": [{key: each[key] for key in each if key != "operator"} for each in plan.tolerations]},
        "status": {
            "capacity": resources,
            "allocatable": resources,
            "conditions": [*pressures, *(condition(kind, True, "IsReady") for kind in ("Ready", *CONDITIONS))],
            "nodeInfo": {"bootID": _digest(name)[:36], "systemUUID": _digest(name)[-36:]},
            "images": [
                {"names": [f"{each}@sha256:{_digest(each)}", f"{each}:v1.0.0"], "sizeBytes": 10**9}
                for each in repositories
            ],
        },
    }


def _pod(name: str, node: str, limits: Json) -> Json:
    folders = [f"host-{index}" for index in range(5)]
    container = {
        "name": "main",
        "image": "123456789012.dkr.ecr.us-west-2.amazonaws.com/team/image-0:v1.0.0",
        "env": [{"name": f"SETTING_{index}", "value": _digest(name)} for index in range(15)],
        "resources": {"requests": {"cpu": "100m", "memory": "128Mi"}, "limits": limits},
        "volumeMounts": [{"name": each, "mountPath": f"/{each}"} for each in folders],
    }
    volumes = [{"name": each, "emptyDir": {}} for each in folders]
    return {"metadata": {"name": name}, "spec": {"nodeName": node, "containers": [container], "volumes": volumes}}


def create(api: KubeClient, plan: PoolPlan, names: Sequence[str], busy: Sequence[str]) -> None:
    """Creates the nodes, their daemons, and as many GPU pods as nodes, which are spread over the `busy` ones."""
    half = {resource: count // 2 for resource, count in plan.probed.items()}
    bodies = [(NODES, large_node(name, plan)) for name in names]
    pods = [("kube-system", _pod(f"daemon-{index}-{name}", name, {})) for name in names for index in range(DAEMONS)]
    pods += [(TEAM, _pod(f"job-{index}", busy[index % len(busy)], half)) for index in range(len(names))]
    bodies += [(f"/api/v1/namespaces/{namespace}/pods", pod) for namespace, pod in pods]
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda each: len(api.text("POST", *each)), bodies))


def send_heartbeats(nodes: Nodes, names: Sequence[str]) -> None:
    """Renews the nodes' status in turn, until the API server stops."""

    def renew() -> None:
        began = time.monotonic()
        with suppress(ApiError):
            for count, name in enumerate(itertools.cycle(names), 1):
                time.sleep(max(began + count * HEARTBEAT_SECONDS / len(names) - time.monotonic(), 0))
                nodes.set_condition(name, {"type": "Ready", "lastHeartbeatTime": timestamp()})

    threading.Thread(target=renew, daemon=True).start()


class Kubelets:
    """Removes the pods that are deleted, and gives each probe the result of healthy H100s, unless `holds_probes`."""

    def __init__(self, api: KubeClient, plan: PoolPlan) -> None:
        self._api, self._plan, self.holds_probes = api, plan, True
        Informer(api, f"/api/v1/namespaces/{TEAM}/pods", self._changed)
        self._probes = Informer(
            api, f"/api/v1/namespaces/{HEALTH}/pods", self._changed, fieldSelector="spec.nodeName!="
        )

    @property
    def probes(self) -> int:
        return len(self._probes.objects())

    def release_probes(self) -> None:
        self.holds_probes = False
        for pod in self._probes.objects():
            self._changed(pod, gone=False)

    def _changed(self, pod: Json, gone: bool) -> None:
        metadata = pod["metadata"]
        path = f"/api/v1/namespaces/{metadata['namespace']}/pods/{metadata['name']}"
        if gone:
            return
        if "deletionTimestamp" in metadata:
            self._api.delete(path, gracePeriodSeconds=0)
        elif metadata["namespace"] == HEALTH and pod["status"]["phase"] == "Pending" and not self.holds_probes:
            ended = {"terminated": {"exitCode": 0, "message": json.dumps(self._result(pod))}}
            status = {"phase": "Succeeded", "containerStatuses": [{"name": "probe", "state": ended}]}
            self._api.merge(f"{path}/status", {"status": status})

    def _result(self, pod: Json) -> Json:
        count, spec = self._plan.gpus_per_node, pod["spec"]
        if spec["containers"][0]["command"][1].endswith("gpu.py"):
            uuids = (_digest(f"{spec['nodeName']}.{index}")[:8] for index in range(count))
            gpus = [_H100 | {"visible": count, "uuid": each, "wrong": 0, "changed": 0} for each in uuids]
            return {"cpu": False, "gpus": gpus, "memlock": None}
        timings = {"bytes": 2**32, "operations": {each: {"wrong": [], "seconds": 0.01} for each in OPERATIONS}}
        return {"cpu": False, "ranks": count, "networks": [], "providers": [], "warning": None, **timings}
