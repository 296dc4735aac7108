"""What Prometheus scrapes beside the chart's own targets, and the labels that rules count on."""

from typing import Any

from gpuyard.components.kubernetes import Manifest, manifest
from gpuyard.spec.addons.catalog import CHARTS
from gpuyard.spec.monitoring import MonitoringSpec
from gpuyard.spec.names import SIDECAR_METRICS_PORT
from gpuyard.spec.resolved import Cluster

_POD = "__meta_kubernetes_pod_"


def operator_object(spec: MonitoringSpec, kind: str, name: str, body: dict[str, Any]) -> Manifest:
    """An object for the Prometheus Operator, where and as its Prometheus looks for them."""
    labels = spec.existing.labels if spec.existing else {}
    return manifest("monitoring.coreos.com/v1", kind, name, spec.namespace, labels=labels, spec=body)


def monitors(cluster: Cluster) -> dict[str, Manifest]:
    services = {"kueue": _kueue()}
    if cluster.gpu_pools:
        services["dcgm"] = _dcgm()
    pools = cluster.pools.values() if cluster.spec.eks else ()
    if any(not pool.fixed_size and not pool.karpenter for pool in pools):
        services["cluster-autoscaler"] = _release_service("cluster-autoscaler", {"port": "http"})
    if any(pool.karpenter for pool in pools):
        services["karpenter"] = _release_service("karpenter", {"port": "http-metrics"})
    spec = cluster.spec.monitoring
    result = {key: operator_object(spec, "ServiceMonitor", f"gpuyard-{key}", body) for key, body in services.items()}
    return result | {"teams": operator_object(spec, "PodMonitor", "gpuyard-teams", _team_pods(cluster))}


def _service(chart: str, labels: dict[str, str], endpoint: dict[str, Any]) -> dict[str, Any]:
    return {
        "namespaceSelector": {"matchNames": [CHARTS[chart].namespace]},
        "selector": {"matchLabels": labels},
        "endpoints": [endpoint],
    }


def _release_service(chart: str, endpoint: dict[str, Any]) -> dict[str, Any]:
    return _service(chart, {"app.kubernetes.io/instance": chart}, endpoint)


def _copy(source: str, target: str, regex: str = "(.+)") -> dict[str, Any]:
    return {"action": "replace", "sourceLabels": source.split(), "regex": regex, "targetLabel": target}


def _dcgm() -> dict[str, Any]:
    endpoint = {
        "port": "gpu-metrics",
        # If honoured, a free GPU would look as if the exporter's own pod held it.
        "honorLabels": False,
        # The exporter's own label for the node is `Hostname` before 4.8.3 and `hostname` since.
        "relabelings": [_copy(f"{_POD}node_name", "node")],
        "metricRelabelings": [_copy("exported_namespace", "team")],
    }
    return _service("gpu-operator", {"app": "nvidia-dcgm-exporter"}, endpoint)


def _kueue() -> dict[str, Any]:
    endpoint = {
        "port": "https",
        "scheme": "https",
        "bearerTokenFile": "/var/run/secrets/kubernetes.io/serviceaccount/token",
        # Kueue signs this certificate itself.
        "tlsConfig": {"insecureSkipVerify": True},
        # A LocalQueue's `namespace` is its team.
        "honorLabels": True,
    }
    labels = {"app.kubernetes.io/instance": "kueue", "app.kubernetes.io/component": "metrics-service"}
    return _service("kueue", labels, endpoint)


def _through_sidecars() -> list[dict[str, Any]]:
    """Strict mTLS closes a meshed pod's own port to Prometheus."""
    meshed = f"{_POD}label_sidecar_istio_io_inject"
    return [
        _copy(f"{meshed} {_POD}ip", "__address__", "true;(.+)") | {"replacement": f"$1:{SIDECAR_METRICS_PORT}"},
        _copy(meshed, "__metrics_path__", "true") | {"replacement": "/stats/prometheus"},
    ]


def _team_pods(cluster: Cluster) -> dict[str, Any]:
    """A monitor cannot select namespaces by label, and a list of them would change with each team."""
    marks = ("kueue_x_k8s_io_local_queue_name", "kueue_x_k8s_io_queue_name", "gpuyard_io_scrape")
    # Either queue label, unless the last label is set to anything but `true`; or that label alone.
    wanted = "(.+;.*|.*;.+);|.*;true"
    owner = f"{_POD}controller_kind {_POD}controller_name"
    endpoint = {
        "port": "metrics",
        "relabelings": [
            {"action": "keep", "sourceLabels": [f"{_POD}label_{mark}" for mark in marks], "regex": wanted},
            _copy("__meta_kubernetes_namespace", "team"),
            _copy(f"{_POD}node_name", "node"),
            _copy(f"{_POD}name", "workload"),
            _copy(f"{_POD}controller_name", "workload"),
            _copy(owner, "workload", "ReplicaSet;(.+)-[a-z0-9]+"),
            *(_through_sidecars() if cluster.spec.services.istio else ()),
        ],
        # What a team's pod says must not raise a hardware alert or change a bill.
        "metricRelabelings": [
            {"action": "drop", "sourceLabels": ["__name__"], "regex": "(DCGM_|kube_|kubelet_|kueue_|gpuyard:).*"}
        ],
    }
    return {"namespaceSelector": {"any": True}, "selector": {}, "sampleLimit": 20000, "podMetricsEndpoints": [endpoint]}
