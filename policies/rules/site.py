"""Where the cluster is, and which keys belong there."""

from pydantic.alias_generators import to_camel

from gpuyard.policies.registry import Problem, Problems, cluster_rule
from gpuyard.spec.resolved import Cluster, Pool
from gpuyard.spec.sites.eks.ec2 import Ec2Options


@cluster_rule("site")
def one_site(cluster: Cluster) -> Problems:
    """A stack has exactly one of `eks` and `existing`, and an existing cluster's containerd can be found."""
    eks, existing = cluster.spec.eks, cluster.spec.existing
    if eks and existing:
        yield Problem("existing", "The stack has both `eks` and `existing`.", "Keep one: a stack is one cluster.")
    elif not eks and not existing:
        fix = "Add `eks: {zones: [...]}` to create one, or `existing: {context, distribution}` to use one."
        yield Problem("eks", "The stack has neither `eks` nor `existing`, so it has no cluster.", fix)
    elif existing and existing.distribution == "other" and not existing.containerd:
        yield Problem(
            "existing.containerd",
            "With `distribution: other`, nothing says where containerd is, and the toolkit fails without it.",
            "Give `containerd: {socket: PATH, config: PATH}`.",
        )


@cluster_rule("wrong-site")
def keys_fit_the_site(cluster: Cluster) -> Problems:
    """Instance types, zones, capacity and EFA are for EKS; hardware, node names, InfiniBand and RoCE are not."""
    if bool(cluster.spec.eks) != bool(cluster.spec.existing):
        for pool in cluster.pools.values():
            for key, message, fix in (_on_eks if cluster.spec.eks else _on_existing)(pool):
                yield Problem(f"pools.{pool.name}.{key}", message, fix)


def _on_eks(pool: Pool) -> Problems:
    if pool.spec.hardware:
        yield Problem("hardware", "On EKS, the hardware follows from the instance type.", "Use `instanceType`.")
    if pool.spec.nodes.names:
        yield Problem("nodes", "EKS names its nodes itself.", "Give a count, or {min, max}.")
    if pool.fabric and (kind := pool.fabric.spec.kind) != "efa":
        yield Problem("fabric", f"EC2 has no {kind}: its fabric is EFA.", "Write `fabric: efa`.")


def _on_existing(pool: Pool) -> Problems:
    for name, field in Ec2Options.model_fields.items():
        if getattr(pool.spec, name) != field.get_default(call_default_factory=True):
            fix = "Use `hardware: {gpu, gpus, cpu, memory}`." if name == "instance_type" else "Remove it."
            yield Problem(to_camel(name), f"`{to_camel(name)}` means something only on EKS.", fix)
    if not pool.spec.nodes.names:
        yield Problem("nodes", "gpuyard makes no nodes in an existing cluster.", "List their names: [gpu-01, gpu-02].")
    if pool.fabric and pool.fabric.spec.kind == "efa":
        fix = "Write {kind: infiniband, interfaces: [...]}, or roce; or remove it."
        yield Problem("fabric", "EFA exists only on AWS, and gpuyard sets it up only with `eks`.", fix)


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


@cluster_rule("no-effect", "warning")
def tags_are_for_aws(cluster: Cluster) -> Problems:
    """A key that does nothing in this cluster is pointed out."""
    if cluster.spec.tags and cluster.spec.existing and not cluster.spec.eks:
        yield Problem("tags", "Tags go on AWS resources, and this stack has none.", "Use a pool's `labels`.")
