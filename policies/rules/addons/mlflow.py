"""Rules on MLflow."""

from gpuyard.policies.registry import Problems, cluster_rule
from gpuyard.policies.rules.services import undeclared_teams
from gpuyard.spec.resolved import Cluster


@cluster_rule("service-reference")
def teams_are_declared(cluster: Cluster) -> Problems:
    yield from undeclared_teams(cluster, "mlflow.teams", cluster.settings_of("mlflow").teams or ())
