"""What lets gpuyard's Prometheus run beside OpenShift's, with neither reading or changing the other's objects."""

from typing import Any

NAMESPACE_LABELS = {"openshift.io/user-monitoring": "false"}
"""Keeps OpenShift's user-workload monitoring from also evaluating gpuyard's rules, on series that it does not have."""

# OpenShift's node exporter has 9100 and 9101 on every node, and its other components much of 9000 to 9999.
_NODE_EXPORTER_PORT = 19100


def chart_values(namespace: str) -> dict[str, Any]:
    """The values of kube-prometheus-stack that differ on OpenShift."""
    others = {"matchExpressions": [{"key": "openshift.io/cluster-monitoring", "operator": "NotIn", "values": ["true"]}]}
    kinds = ("serviceMonitor", "podMonitor", "rule", "probe", "scrapeConfig")
    return {
        # The CRDs are OpenShift's, which would put back any change to them.
        "crds": {"enabled": False, "upgradeJob": {"enabled": False}},
        "prometheusOperator": {
            **{f"{kind}InstanceNamespaces": [namespace] for kind in ("prometheus", "alertmanager", "thanosRuler")},
            "admissionWebhooks": {"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}}},
        },
        "prometheus": {"prometheusSpec": {f"{kind}NamespaceSelector": others for kind in kinds}},
        "prometheus-node-exporter": {"service": {"port": _NODE_EXPORTER_PORT, "targetPort": _NODE_EXPORTER_PORT}},
        "coreDns": {"enabled": False},
    }
