"""The rule that the driver in a pool's AMI supports its GPUs."""

from gpuyard.policies.registry import Problem, Problems, cluster_rule
from gpuyard.spec.resolved import Cluster
from gpuyard.spec.sites.eks import nodes as eks_nodes
from gpuyard.spec.sites.eks.versions import pins


@cluster_rule("gpu-driver")
def amis_driver_supports_the_gpus(cluster: Cluster) -> Problems:
    """The driver in the AMI that EKS provides supports each pool's GPUs."""
    if not (eks := cluster.spec.eks):
        return
    for pool in cluster.pools.values():
        release = pool.spec.image or eks.image or pins(eks.version).node_release
        ami = pool.accelerator.ami if pool.accelerator else None
        if not pool.gpu or not ami or eks_nodes.own_ami(pool) or not release:
            continue
        if gpu := next((each for each in pool.gpu_models if ami.why_not(each, release)), None):
            reason, first = ami.why_not(gpu, release), ami.next_release(gpu, release)
            stock = f"a release of {first} or later, or to " if first else ""
            yield Problem(
                f"pools.{pool.name}.{'image' if pool.spec.image else 'instanceType'}",
                f"{reason} The nodes would join without GPUs.",
                f"Set the pool's `image` to {stock}the id of an AMI that you built with such a driver.",
            )
