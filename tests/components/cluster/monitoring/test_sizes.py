"""Alerts and showback for a pool of several sizes, on a real Prometheus."""

import pytest

from gpuyard.components.cluster.monitoring.rules import prometheus_rule
from support.prometheus import replayed
from support.sizes import G5, keys, with_pool

pytestmark = pytest.mark.sandbox

POOL = {"instanceType": G5, "limits": {"gpus": 16}}
PLAIN = {"instanceType": "g5.12xlarge", "nodes": 1}
# Each node's pool, type and working GPUs.
NODES = {"one": ("p", G5[0], 1), "four": ("p", G5[1], 4), "seven": ("p", G5[2], 7), "three": ("plain", G5[1], 3)}


def series(_now):
    def steady(name, value, **labels):
        return labels | {"__name__": name}, lambda _minute: value

    yield steady("kube_namespace_labels", 1, namespace="lab", label_gpuyard_io_team="lab")
    for node, (pool, kind, gpus) in NODES.items():
        labels = {"label_gpuyard_io_pool": pool, "label_node_kubernetes_io_instance_type": kind}
        yield steady("kube_node_labels", 1, node=node, **labels)
        yield steady("kube_node_status_allocatable", gpus, node=node, resource="nvidia_com_gpu")
        yield from (steady("DCGM_FI_DEV_GPU_TEMP", 40, node=node, gpu=gpu) for gpu in range(gpus))
        pod = {"namespace": "lab", "pod": node}
        yield steady("kube_pod_status_phase", 1, phase="Running", **pod)
        yield steady("kube_pod_container_resource_requests", 1, node=node, resource="nvidia_com_gpu", **pod)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    groups = prometheus_rule(with_pool(POOL, pools=keys(POOL)["pools"] | {"plain": PLAIN}))["spec"]["groups"]
    with replayed(tmp_path_factory.mktemp("sizes"), groups, series) as started:
        yield started


@pytest.mark.parametrize("alert", ["GpuCardMissing", "GpuDevicesMissing"])
def test_only_a_node_with_fewer_gpus_than_its_own_type_has_is_reported(server, alert):
    firing = server.query(f'ALERTS{{alertname="{alert}"}}')
    assert {(labels["node"], labels["pool"]) for labels, _ in firing} == {("seven", "p"), ("three", "plain")}


@pytest.mark.parametrize(
    ("name", "mixed", "plain"),
    [
        ("gpuyard:pool_gpus:count", 13, 4),
        ("gpuyard:pool_cost:usd_per_hour", 2.448 + 5.672 + 16.288, 5.672),
        ("gpuyard:team_gpus:allocated", 3, 1),
        ("gpuyard:team_cost:usd_per_hour", 2.448 + 5.672 / 4 + 16.288 / 8, 5.672 / 4),
    ],
)
def test_each_node_counts_with_its_own_gpus_and_price(server, name, mixed, plain):
    found = {labels["pool"]: value for labels, value in server.query(name)}
    assert found == pytest.approx({"p": mixed, "plain": plain})
