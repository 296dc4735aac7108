"""The values of kube-prometheus-stack."""

from collections.abc import Mapping
from typing import Any

from gpuyard.components.cluster.daemon_sets import CONTROL_PLANE, all_at_once, on_pools
from gpuyard.components.cluster.monitoring import alertmanager
from gpuyard.components.cluster.monitoring.rules.sizes import has_sizes
from gpuyard.components.cluster.priority import priority_class_name
from gpuyard.spec.names import INSTANCE_TYPE_LABEL, POOL_LABEL, TEAM_LABEL
from gpuyard.spec.quantity import GIB, MIB, bytes_quantity
from gpuyard.spec.resolved import Cluster
from gpuyard.spec.thresholds import duration_text
from gpuyard.spec.versions import BUSYBOX, KUBECTL

CHART = "kube-prometheus-stack"
# Tolerates, with any effect, the taint with which k3s and RKE2 advise keeping workloads off their servers.
_RESERVED = {"key": "CriticalAddonsOnly", "operator": "Exists"}


def chart_values(cluster: Cluster, system_selector: Mapping[str, str], storage_class: str | None) -> dict[str, Any]:
    """The chart's values. Without `storage_class`, Prometheus and Alertmanager keep their data in an emptyDir."""
    spec = cluster.spec.monitoring
    on_system = {"nodeSelector": dict(system_selector)}
    prioritized = {"priorityClassName": priority_class_name(spec.namespace)}
    placed = on_system | prioritized
    node_labels = [POOL_LABEL, *([INSTANCE_TYPE_LABEL] if has_sizes(cluster) else [])]
    values: dict[str, Any] = {
        # Helm itself installs CRDs once and never upgrades them.
        "crds": {
            "upgradeJob": {
                "enabled": True,
                "image": {"busybox": {"tag": BUSYBOX}, "kubectl": {"tag": KUBECTL}},
                **on_system,
            }
        },
        "prometheusOperator": {**placed, **_requests("50m", "128Mi"), "admissionWebhooks": {"patch": placed}},
        "prometheus": {"prometheusSpec": placed | _prometheus(cluster, storage_class)},
        "alertmanager": {
            "config": alertmanager.config(cluster),
            "alertmanagerSpec": {
                **placed,
                **_requests("10m", "64Mi"),
                "secrets": [alertmanager.SECRET] if alertmanager.secrets(spec) else [],
                # Alertmanager keeps its silences on this volume.
                "storage": _volume(storage_class, GIB),
            },
        },
        # Given no password, the chart generates one in a Secret and reuses it, so Pulumi's state never holds it.
        "grafana": {
            **placed,
            **_requests("50m", "256Mi"),
            # By default Grafana loads dashboards from every namespace, and may read every Secret in the cluster.
            "rbac": {"namespaced": True},
            "sidecar": {"dashboards": {"searchNamespace": spec.namespace}},
        },
        "kube-state-metrics": {
            **placed,
            **_requests("20m", "128Mi"),
            # Rules learn pools and teams from these labels, which is why a new team changes no rule.
            "metricLabelsAllowlist": [f"nodes=[{','.join(node_labels)}]", f"namespaces=[{TEAM_LABEL}]"],
            # To count Secrets, kube-state-metrics would be allowed to read them all.
            "collectorsExclude": ["secrets"],
        },
        "prometheus-node-exporter": {
            **prioritized,
            "tolerations": [CONTROL_PLANE, _RESERVED, *on_pools(cluster.pools.values())],
            "updateStrategy": all_at_once(),
        },
        # EKS hides the first three, and other clusters bind all four to loopback: each would always be alerting.
        **{part: {"enabled": False} for part in ("kubeControllerManager", "kubeScheduler", "kubeEtcd", "kubeProxy")},
    }
    return values


def _prometheus(cluster: Cluster, storage_class: str | None) -> dict[str, Any]:
    spec = cluster.spec.monitoring
    kinds = ("serviceMonitor", "podMonitor", "rule", "probe", "scrapeConfig")
    return {
        # Otherwise Prometheus sees only objects that carry this release's label.
        **{f"{kind}SelectorNilUsesHelmValues": False for kind in kinds},
        **_requests("250m", "2Gi"),
        "externalLabels": {"cluster": cluster.name},
        "retention": duration_text(spec.retention),
        # Prometheus deletes old samples before the volume is full, and leaves room for compaction.
        "retentionSize": f"{spec.size * 80 // 100 // MIB}MiB",
        "storageSpec": _volume(storage_class, spec.size),
    }


def _volume(storage_class: str | None, size: int) -> dict[str, Any]:
    """A PersistentVolumeClaim template, or an emptyDir if there is no StorageClass and a claim might never bind."""
    if not storage_class:
        return {"emptyDir": {"sizeLimit": bytes_quantity(size)}}
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": bytes_quantity(size)}}}
    return {"volumeClaimTemplate": {"spec": {"storageClassName": storage_class, **claim}}}


def _requests(cpu: str, memory: str) -> dict[str, Any]:
    return {"resources": {"requests": {"cpu": cpu, "memory": memory}}}
