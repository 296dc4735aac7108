"""The rule on local storage that holds on every site."""

from gpuyard.policies.registry import Problem, Problems, cluster_rule
from gpuyard.spec.findings import suggest
from gpuyard.spec.resolved import Cluster
from gpuyard.spec.storage import LocalSpec


@cluster_rule("local-storage")
def local_storage_names_pools(cluster: Cluster) -> Problems:
    """Local storage names pools that exist."""
    for name, spec in cluster.storage.items():
        for pool in spec.pools if isinstance(spec, LocalSpec) else ():
            if pool not in cluster.pools:
                yield Problem(f"storage.{name}.pools", f"There is no pool {pool}.", suggest(pool, cluster.pools))
