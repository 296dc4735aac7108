"""Rules on Fluid's dataset caches."""

from gpuyard.policies.features import Uses, feature_rule
from gpuyard.policies.registry import Problem, Problems, cluster_rule
from gpuyard.spec.addons.services.fluid import FluidSpec
from gpuyard.spec.findings import suggest
from gpuyard.spec.resolved import Cluster
from gpuyard.spec.sites.features import Feature
from gpuyard.spec.storage import SharedSpec


def _settings(cluster: Cluster) -> FluidSpec:
    settings: FluidSpec = cluster.settings_of("fluid")
    return settings


@cluster_rule("service-reference")
def stores_and_pools_are_declared(cluster: Cluster) -> Problems:
    shared = [name for name, store in cluster.storage.items() if isinstance(store, SharedSpec)]
    for name, dataset in _settings(cluster).datasets.items():
        for key, noun, typed, valid in (
            ("store", "shared store", dataset.store, shared),
            ("pool", "pool", dataset.pool, list(cluster.pools)),
        ):
            if typed not in valid:
                path = f"services.fluid.datasets.{name}.{key}"
                yield Problem(path, f"There is no {noun} {typed!r}.", suggest(typed, valid) or "Declare it.")


@cluster_rule("service-name")
def dataset_names_are_free(cluster: Cluster) -> Problems:
    for name in _settings(cluster).datasets:
        if name in cluster.storage or name.startswith("source-"):
            message = f"A dataset creates a PersistentVolumeClaim of its name, and {name} is reserved for a store's."
            yield Problem(f"services.fluid.datasets.{name}", message, f"Call it cached-{name}.")


@cluster_rule("dataset-cache")
def caches_have_nodes(cluster: Cluster) -> Problems:
    """A dataset's cache is on a pool that always has nodes."""
    for name, dataset in _settings(cluster).datasets.items():
        if (pool := cluster.pools.get(dataset.pool)) and not pool.min_nodes:
            message = f"The pool {pool.name} may have no nodes, and a cache is lost with its node."
            yield Problem(f"services.fluid.datasets.{name}.pool", message, "Choose a pool with a minimum of 1 or more.")


@feature_rule("dataset-cache", one_site=True)
def caches_without_a_path(cluster: Cluster) -> Uses:
    """On an existing cluster, a cache has a `path`."""
    for name, dataset in _settings(cluster).datasets.items():
        if dataset.pool in cluster.pools and not dataset.path:
            yield Feature.CACHE_DISKS, f"services.fluid.datasets.{name}", {}


@cluster_rule("no-effect", "warning")
def caches_are_used(cluster: Cluster) -> Problems:
    datasets, teams = _settings(cluster).datasets, cluster.teams.values()
    if not datasets:
        yield Problem("services.fluid", "Without datasets, nothing is cached.", "Add one under `datasets`.")
    for name, dataset in datasets.items():
        if not any(dataset.store in team.spec.volumes and dataset.pool in team.pools for team in teams):
            message = (
                f"No team has both the volume {dataset.store} and quota in {dataset.pool}, so none can use this cache."
            )
            yield Problem(f"services.fluid.datasets.{name}", message, "Give one team the volume and the quota.")
