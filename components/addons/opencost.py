"""OpenCost, on the cluster's Prometheus. A team is a namespace, so cost by namespace is cost by team."""

from typing import Any

from gpuyard.components.services.service import Service
from gpuyard.spec.addons.services.opencost import OpencostSpec

CHART = "opencost"


class Opencost(Service[OpencostSpec]):
    """OpenCost's chart, which reads gpuyard's Prometheus or the one at `prometheusUrl`."""

    def build(self) -> None:
        ours = {"serviceName": "kube-prometheus-stack-prometheus", "port": 9090}
        source: dict[str, Any] = {"internal": ours | {"namespaceName": self.cluster.spec.monitoring.namespace}}
        if url := self.spec.prometheus_url:
            source = {"internal": {"enabled": False}, "external": {"enabled": True, "url": url}}
        values = {
            **self.on_system,
            "prometheus": source,
            "exporter": {"defaultClusterId": self.cluster.name},
            # By default OpenCost repeats kube-state-metrics' series, which would then be counted twice.
            "metrics": {"kubeStateMetrics": {"emitKsmV1Metrics": False, "emitKsmV1MetricsOnly": True}},
            "mcp": {"enabled": False},
        }
        # OpenCost exits if it cannot reach Prometheus, so it waits for monitoring.
        self.install(CHART, {"opencost": values, **self.prioritized}, *self.platform.monitoring)
