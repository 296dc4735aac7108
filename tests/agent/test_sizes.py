"""What the agent counts and charges in pools of several sizes."""

import pytest

from gpuyard.agent.duties.status import summarise
from gpuyard.agent.duties.usage.sampling import each_second
from gpuyard.agent.ledger import NOBODY
from gpuyard.components.agent.duties import status, usage
from support.sizes import C7A, G5, with_pool

GPU = "nvidia.com/gpu"


def node(kind, gpus=0):
    labels = {"gpuyard.io/pool": "p", "node.kubernetes.io/instance-type": kind}
    return {
        "metadata": {"name": kind, "labels": labels, "creationTimestamp": "2020-01-01T00:00:00Z"},
        "spec": {},
        "status": {"conditions": [{"type": "Ready", "status": "True"}], "allocatable": {GPU: str(gpus)}},
    }


def pod(kind, requests):
    container = {"name": "main", "resources": {"requests": requests}}
    metadata = {"name": kind, "namespace": "lab", "labels": {}, "annotations": {}}
    return {"metadata": metadata, "spec": {"nodeName": kind, "containers": [container]}, "status": {}}


def settings(duty, pool):
    made = duty.duty(with_pool(pool)).settings
    return type(made).from_json(made.to_json())


def test_each_node_has_its_own_types_vcpus_free():
    known = settings(status, {"instanceType": C7A, "limits": {"cpu": 400}})
    summary = summarise(known, {"lab"}, [node(each) for each in C7A], [pod(C7A[1], {"cpu": "32"})], [], 2e9)
    cpus = summary.pools["p"].devices["cpu"]
    assert (cpus.total, cpus.free, cpus.most_on_one_node) == (7 + 191, 7 + 159, 159)


def test_a_gpu_is_charged_at_its_own_nodes_price():
    known = settings(usage, {"instanceType": G5, "limits": {"gpus": 16}})
    rows = each_second(known.pools, [node(G5[0], 1), node(G5[1], 4)], [pod(G5[1], {GPU: "1"})], [], {})
    held, idle = rows["lab"]["p"], rows[NOBODY]["p"]
    assert (held.gpus, held.usd * 3600) == pytest.approx((1, 5.672 / 4))
    assert (idle.gpus, idle.usd * 3600) == pytest.approx((4, 2.448 + 5.672 * 3 / 4))
