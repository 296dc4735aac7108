"""Rules on a pool's fabric, the network between its GPUs. Those on EFA's instance types are in eks/pools.py."""

from itertools import combinations

from gpuyard.policies.registry import Problem, Problems, cluster_rule, pool_rule
from gpuyard.spec.resolved import Cluster, Pool


@pool_rule("fabric")
def fabric_is_complete(pool: Pool) -> Problems:
    """InfiniBand and RoCE name their interfaces, each once; EFA takes only `devices`, on nodes that exist."""
    if not (spec := pool.spec.fabric):
        return
    if spec.devices and (spec.kind != "efa" or pool.created):
        yield Problem("fabric.devices", "`devices` counts the EFA devices of nodes that exist already.", "Remove it.")
    if spec.kind == "efa":
        for key in ("interfaces", "gbps", "vfs", "addresses", "mtu"):
            if getattr(spec, key):
                yield Problem(f"fabric.{key}", f"On EFA, the instance type decides `{key}`.", "Write `fabric: efa`.")
        return
    if not spec.interfaces and not pool.instance_types:
        message = "Without interfaces, the RDMA device plugin selects nothing, and the nodes offer no device."
        yield Problem("fabric.interfaces", message, "List the interfaces as `ibdev2netdev` shows them on a node.")
    if len(set(spec.interfaces)) < len(spec.interfaces):
        yield Problem("fabric.interfaces", "An interface is listed twice, and would count twice.", "List each once.")
    if spec.mtu and spec.kind == "infiniband" and not spec.vfs:
        yield Problem("fabric.mtu", "On shared InfiniBand, pods get the host's MTU.", "Remove it, or add `vfs`.")


@pool_rule("fabric-addresses")
def pods_have_addresses(pool: Pool) -> Problems:
    """A RoCE or SR-IOV fabric has enough `addresses` for every pod that can hold a device, and no other pool's."""
    fabric = pool.fabric
    if not fabric or fabric.spec.kind == "efa" or not fabric.spec.interfaces:
        return
    # Neither a subnet's first address nor its last is usable.
    wanted = fabric.addresses_per_node * max(pool.max_nodes, 1) + 2
    prefix = 32 - (wanted - 1).bit_length() - (len(fabric.spec.interfaces) - 1).bit_length()
    fix = f"Give `addresses` a /{prefix} or larger, which nothing else on that network uses."
    if not fabric.spec.addresses:
        if fabric.spec.kind == "roce" or fabric.spec.vfs:
            kind = "SR-IOV" if fabric.spec.vfs else "RoCE"
            yield Problem("fabric.addresses", f"On {kind}, each pod needs addresses of its own on the fabric.", fix)
    elif fabric.spec.addresses.prefixlen > prefix:
        need = f"{fabric.addresses_per_node} addresses for each node and interface"
        yield Problem("fabric.addresses", f"{fabric.spec.addresses} is too small: the pool needs {need}.", fix)


@cluster_rule("fabric-addresses")
def ranges_are_apart(cluster: Cluster) -> Problems:
    ranges = {
        name: each for name, pool in cluster.pools.items() if pool.fabric and (each := pool.fabric.spec.addresses)
    }
    for first, second in combinations(ranges, 2):
        if ranges[first].overlaps(ranges[second]):
            message = f"{ranges[second]} overlaps {ranges[first]} of the pool {first}: two pods could get one address."
            yield Problem(f"pools.{second}.fabric.addresses", message, "Give each pool a range of its own.")


@pool_rule("shared-fabric", "warning")
def fabric_serves_whole_gpus(pool: Pool) -> Problems:
    """A pool with a fabric hands out whole GPUs: NCCL does not span MIG slices or shares."""
    if pool.fabric and pool.gpu and not pool.whole_gpus:
        message = "NCCL does not run across slices or shares, so jobs gain little from the fabric."
        yield Problem("fabric", message, "Remove `fabric` or `sharing`.")
