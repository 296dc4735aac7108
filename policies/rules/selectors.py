"""Rules on pools that find their nodes by label."""

from itertools import permutations

from gpuyard.policies.registry import Problem, Problems, cluster_rule, pool_rule
from gpuyard.spec.resolved import Cluster, Pool
from gpuyard.spec.storage import LocalSpec

# The most `nodeLabels` that a ResourceFlavor of Kueue may have.
_MOST_LABELS = 8


@pool_rule("selector")
def selector_is_usable(pool: Pool) -> Problems:
    """A `selector` comes with a number of nodes, and has 1 to 8 labels, none of which gpuyard sets or changes."""
    selector = pool.spec.selector
    if not selector:
        if "selector" in pool.spec.model_fields_set:
            yield Problem("selector", "An empty selector would match every node.", "Give it a label, or remove it.")
        return
    if pool.spec.nodes.names:
        message = "The pool has both a selector and node names, and only one can say which nodes are its own."
        yield Problem("nodes", message, f"Write `nodes: {len(pool.spec.nodes.names)}`, or remove `selector`.")
    if len(selector) > _MOST_LABELS:
        message = f"The selector has {len(selector)} labels; Kueue allows {_MOST_LABELS}."
        yield Problem("selector", message, "One label is usually enough, such as that of the node group.")
    for key, value in sorted(selector.items()):
        if f".{key}".partition("/")[0].endswith(".gpuyard.io"):
            why = f"gpuyard sets {key} on nodes that are in a pool already."
        elif pool.labels.get(key, value) != value:
            why = f"The pool sets {key}={pool.labels[key]} on its nodes, after which they would no longer match."
        else:
            continue
        yield Problem(f"selector.{key}", why, "Select by a label that the nodes bring, such as their node group's.")


@cluster_rule("selector-overlap")
def selectors_tell_pools_apart(cluster: Cluster) -> Problems:
    """No pool's selector matches all the nodes of another pool. A preview looks for single nodes that match two."""
    if not any(pool.spec.selector for pool in cluster.pools.values()):
        return
    for wide, narrow in permutations(cluster.pools.values(), 2):
        selector = wide.spec.selector
        if not selector or (selector == narrow.spec.selector and wide.name < narrow.name):
            continue
        if selector.items() <= (narrow.labels | narrow.spec.selector).items():
            labels = ",".join(f"{key}={value}" for key, value in sorted(selector.items()))
            yield Problem(
                f"pools.{wide.name}.selector",
                f"Every node of {narrow.name} has {labels} too, so it would be in both pools.",
                f"Add a label that only the nodes of {wide.name} have.",
            )


@cluster_rule("local-storage")
def local_volumes_need_node_names(cluster: Cluster) -> Problems:
    """Local storage is not on a pool with a `selector`."""
    if cluster.site.cloud:  # there it is on the disks of new nodes, which the site's own rules check
        return
    for name, spec in cluster.storage.items():
        for pool in spec.pools if isinstance(spec, LocalSpec) else ():
            if pool in cluster.pools and cluster.pools[pool].spec.selector:
                yield Problem(
                    f"storage.{name}.pools",
                    f"Each local volume is tied to a node's name, and {pool} finds its nodes by `selector`.",
                    f"List the nodes of {pool} by name, or use a StorageClass that provisions local volumes.",
                )
