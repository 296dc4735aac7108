"""Rules on Falco."""

from gpuyard.policies.registry import Problems, cluster_rule
from gpuyard.policies.rules.services import missing_server
from gpuyard.spec.resolved import Cluster


@cluster_rule("service-needs")
def alertmanager_is_known(cluster: Cluster) -> Problems:
    """Falco has an Alertmanager to report to."""
    yield from missing_server(cluster, "falco", "Alertmanager", cluster.settings_of("falco").alertmanager_url)
