"""The monitors' relabelling, on the real Prometheus, with the labels that discovery in Kubernetes would give."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from pydantic.alias_generators import to_snake

from gpuyard.components.cluster.monitoring.monitors import monitors
from support.prometheus import prometheus
from support.sandbox_fixtures import eventually
from support.stacks import cluster

pytestmark = pytest.mark.sandbox

PAGE = b"""training_gradient_norm 3
DCGM_FI_DEV_GPU_TEMP{gpu="0",hostname="exporter-x",namespace="research",pod="trainer"} 60
DCGM_FI_DEV_GPU_TEMP{gpu="1",hostname="exporter-x"} 30
"""
ADMITTED, QUEUE, SCRAPE = (
    f"label_{key}" for key in ("kueue_x_k8s_io_local_queue_name", "kueue_x_k8s_io_queue_name", "gpuyard_io_scrape")
)
PODS = {
    "train-0": {ADMITTED: "train", "controller_kind": "Job", "controller_name": "train"},
    "chat-7d9f-x": {QUEUE: "serve", "controller_kind": "ReplicaSet", "controller_name": "chat-7d9f"},
    "asks": {SCRAPE: "true"},
    "declines": {QUEUE: "serve", SCRAPE: "false"},
    "other": {},
}


class Page(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(PAGE)

    def log_message(self, *_):
        pass


def job(name, endpoint, address, namespace, pods):
    def discovered(pod, meta):
        labels = {f"__meta_kubernetes_pod_{key}": value for key, value in meta.items()}
        labels |= {"__meta_kubernetes_pod_name": pod, "__meta_kubernetes_pod_node_name": "gpu-7"}
        # The operator adds the last two.
        return labels | {"__meta_kubernetes_namespace": namespace, "namespace": namespace, "pod": pod}

    def steps(key):
        return [{to_snake(field): value for field, value in step.items()} for step in endpoint[key]]

    return {
        "job_name": name,
        "honor_labels": endpoint.get("honorLabels", False),
        "static_configs": [{"targets": [address], "labels": discovered(*pod)} for pod in pods.items()],
        "relabel_configs": steps("relabelings"),
        "metric_relabel_configs": steps("metricRelabelings"),
    }


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    specs = {key: monitor["spec"] for key, monitor in monitors(cluster("dev")).items()}
    with ThreadingHTTPServer(("127.0.0.1", 0), Page) as pages:
        threading.Thread(target=pages.serve_forever, daemon=True).start()
        address = f"127.0.0.1:{pages.server_port}"
        jobs = [
            job("teams", specs["teams"]["podMetricsEndpoints"][0], address, "product", PODS),
            job("dcgm", specs["dcgm"]["endpoints"][0], address, "gpu-operator", {"exporter-x": {}}),
        ]
        with prometheus(tmp_path_factory.mktemp("scraping"), scrape_configs=jobs) as server:
            eventually(lambda: len(server.query("up == 1")) == len(server.api("targets")["activeTargets"]) > 3)
            yield server
        pages.shutdown()


def labelled(server, expr, *keys):
    return {tuple(labels.get(key) for key in keys) for labels, _ in server.query(expr)}


def test_queued_pods_and_those_that_ask_are_scraped_under_their_team_and_workload(server):
    assert labelled(server, 'training_gradient_norm{job="teams"}', "team", "workload", "node") == {
        ("product", workload, "gpu-7") for workload in ("train", "chat", "asks")
    }


def test_a_gpu_is_named_by_its_node_and_holder_and_no_team_can_report_one(server):
    assert labelled(server, "DCGM_FI_DEV_GPU_TEMP", "job", "node", "gpu", "team", "exported_pod") == {
        ("dcgm", "gpu-7", "0", "research", "trainer"),
        ("dcgm", "gpu-7", "1", None, None),
    }
