"""Rules on what an existing cluster brings: its nodes, their software, and its StorageClass."""

from gpuyard.policies.registry import Problem, Problems, cluster_rule
from gpuyard.spec.resolved import Cluster
from gpuyard.spec.sites.existing.distributions import GPU_OPERATOR


@cluster_rule("site")
def containerd_can_be_found(cluster: Cluster) -> Problems:
    """With `distribution: other`, the file gives containerd's paths if gpuyard installs the container toolkit."""
    existing = cluster.spec.existing
    if not existing or len(cluster.sites) > 1 or existing.distribution != "other" or existing.containerd:
        return
    if cluster.site.nodes.toolkit == "operator" and GPU_OPERATOR in cluster.addons:
        yield Problem(
            "existing.containerd",
            "With `distribution: other`, nothing says where containerd is, and the container toolkit fails without it.",
            "Give `containerd: {socket: PATH, config: PATH}`.",
        )


@cluster_rule("node-claimed-twice")
def a_node_has_one_pool(cluster: Cluster) -> Problems:
    """A node is named once, in one pool."""
    owners: dict[str, str] = {}
    for pool in cluster.pools.values():
        for node in pool.spec.nodes.names:
            if node in owners:
                where = "twice in this pool" if owners[node] == pool.name else f"in the pool {owners[node]} too"
                yield Problem(f"pools.{pool.name}.nodes", f"{node} is {where}, and would count twice.", "Name it once.")
            owners.setdefault(node, pool.name)


@cluster_rule("monitoring-ineffective", "warning")
def history_has_a_volume(cluster: Cluster) -> Problems:
    """On an existing cluster, `retention` and `size` come with `existing.storageClass`."""
    spec = cluster.spec.monitoring
    if spec.enabled and not spec.existing and cluster.spec.existing and not cluster.site.storage_class:
        for key in sorted({"retention", "size"} & spec.model_fields_set):
            yield Problem(
                f"monitoring.{key}",
                "Without a StorageClass, Prometheus loses its history whenever its pod is replaced.",
                "Name one of the cluster's StorageClasses in `existing.storageClass`.",
            )
