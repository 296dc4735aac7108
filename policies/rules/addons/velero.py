"""Rules on Velero."""

from gpuyard.policies.features import Uses, feature_rule
from gpuyard.policies.registry import Problem, Problems, cluster_rule
from gpuyard.spec.addons.services.velero import VeleroSpec
from gpuyard.spec.resolved import Cluster
from gpuyard.spec.sites.features import Feature


def _settings(cluster: Cluster) -> VeleroSpec:
    settings: VeleroSpec = cluster.settings_of("velero")
    return settings


@cluster_rule("backup")
def backups_last(cluster: Cluster) -> Problems:
    """Backups are kept for a day or more, and only a bucket that gpuyard creates has a replica."""
    velero = _settings(cluster)
    if velero.keep < 86400:
        message = "Each backup would be deleted within a day."
        yield Problem("services.velero.keep", message, "Write 1d or more. `m` is minutes, not months.")
    if velero.replica_region and velero.object_store:
        message = "Only a bucket that gpuyard creates on EKS can be replicated, and `objectStore` is your own."
        yield Problem("services.velero.replicaRegion", message, "Remove `replicaRegion`.")


@feature_rule("backup", one_site=True)
def replica(cluster: Cluster) -> Uses:
    velero = _settings(cluster)
    if velero.replica_region and not velero.object_store:
        yield Feature.BUCKET_REPLICAS, "services.velero.replicaRegion", {}
