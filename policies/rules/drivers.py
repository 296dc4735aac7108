"""Whether the NVIDIA driver that a pool's nodes get can drive their cards."""

import re

from gpuyard.policies.registry import Problem, Problems, cluster_rule
from gpuyard.spec.accelerators.nvidia import drivers
from gpuyard.spec.resolved import Cluster
from gpuyard.spec.sites.eks import nodes as eks_nodes
from gpuyard.spec.sites.eks.versions import pins


def _needs(gpu: str, branch: int) -> str:
    if branch < drivers.OLDEST_BRANCH.get(gpu, 0):
        return f"{drivers.OLDEST_BRANCH[gpu]} or later"
    return f"{drivers.NEWEST_BRANCH[gpu]} or earlier"


@cluster_rule("gpu-driver")
def node_image_drives_the_cards(cluster: Cluster) -> Problems:
    """The driver in EKS's node image, or the one that the GPU Operator installs, supports each pool's cards."""
    if not (eks := cluster.spec.eks):
        return
    for pool in cluster.pools.values():
        release = pool.spec.image or eks.image or pins(eks.version).node_release
        if not pool.gpu or eks_nodes.own_ami(pool) or not release:
            continue
        branches, gpu = drivers.node_image_branches(release), pool.gpu.name
        if not any(drivers.drives(branch, gpu) for branch in branches):
            first = drivers.first_node_image(gpu, release)
            stock = f"a release of {first} or later, or to " if first else ""
            yield Problem(
                f"pools.{pool.name}.{'image' if pool.spec.image else 'instanceType'}",
                f"The {pool.gpu.title} needs NVIDIA's driver {_needs(gpu, branches[-1])}, and the node image "
                f"{release} has {branches[-1]}. The nodes would join without GPUs.",
                f"Set the pool's `image` to {stock}the id of an AMI that you built with such a driver.",
            )


@cluster_rule("gpu-driver")
def operator_drives_the_cards(cluster: Cluster) -> Problems:
    existing = cluster.spec.existing
    if not existing or existing.driver != "operator" or cluster.spec.has_own("gpu-operator"):
        return
    values = cluster.spec.overrides("gpu-operator").get("driver")
    version = values.get("version", drivers.OPERATOR_BRANCH) if isinstance(values, dict) else drivers.OPERATOR_BRANCH
    # A digest does not tell its branch.
    if not (match := re.match(r"[0-9]{3}\b", str(version))):
        return
    branch = int(match[0])
    for pool in cluster.pools.values():
        if pool.gpu and not drivers.drives(branch, pool.gpu.name):
            needs = _needs(pool.gpu.name, branch)
            yield Problem(
                f"pools.{pool.name}.hardware.gpu",
                f"The {pool.gpu.title} needs NVIDIA's driver {needs}, and the GPU Operator would install {branch}.",
                f"Set charts.gpu-operator.values.driver.version to a version of branch {needs}, which every pool "
                "then gets. Or install the drivers yourself, and set existing.driver to host.",
            )
