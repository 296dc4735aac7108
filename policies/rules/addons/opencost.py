"""Rules on OpenCost."""

from gpuyard.policies.registry import Problems, cluster_rule
from gpuyard.policies.rules.services import missing_server
from gpuyard.spec.resolved import Cluster


@cluster_rule("service-needs")
def prometheus_is_known(cluster: Cluster) -> Problems:
    """OpenCost has a Prometheus to read."""
    yield from missing_server(cluster, "opencost", "Prometheus", cluster.settings_of("opencost").prometheus_url)
