"""Rules on the kinds of NVIDIA hardware that need more than a driver: NVL72 racks and virtual GPUs."""

from gpuyard.policies.registry import Problem, Problems, pool_rule
from gpuyard.spec.accelerators.nvidia.gpus import spans_nodes
from gpuyard.spec.accelerators.products import is_virtual
from gpuyard.spec.resolved import Pool

_CLIQUE_LABEL = "nvidia.com/gpu.clique"


@pool_rule("multi-node-nvlink", "warning")
def nvlink_between_nodes_is_unused(pool: Pool) -> Problems:
    """gpuyard does not set up the NVLink between the nodes of a GB200 or GB300 pool."""
    if not pool.gpu or not spans_nodes(pool.gpu) or pool.max_nodes < 2:
        return
    missing = [
        "the ComputeDomain controller of NVIDIA's DRA driver, which runs the IMEX daemons",
        "a ComputeDomain for each job",
        "a claim for its IMEX channel in each pod, with quota for that claim in the queues",
    ]
    if _CLIQUE_LABEL not in pool.spec.topology:
        missing.append(f"placement of a job within one NVLink domain (the label {_CLIQUE_LABEL})")
    network = pool.fabric.spec.kind if pool.fabric else "the ordinary network, since the pool has no `fabric`"
    yield Problem(
        "instanceType" if pool.instance_types else "hardware.gpu",
        f"Jobs will not use the multi-node NVLink of the {pool.gpu.title}: between nodes they use {network}. "
        f"What is missing: {'; '.join(missing)}.",
        "If the nodes run IMEX themselves and give every GPU container a channel, set NCCL_MNNVL_ENABLE to 2 in "
        "the jobs' `env`. Otherwise waive this rule to accept the slower path. See docs/hardware.md.",
    )


@pool_rule("mig-profile")
def ec2_gb200_has_no_mig(pool: Pool) -> Problems:
    """EKS's AMI runs a GB200 with coherent driver-based memory management, which rules out MIG."""
    if pool.spec.sharing.mig and pool.created and pool.gpu and spans_nodes(pool.gpu):
        name = pool.instance_types[0].name
        message = f"On {name}, EKS's AMI lets the driver manage the GPUs' coherent memory, which rules out MIG."
        yield Problem("sharing.mig", message, "Remove `mig`.")


@pool_rule("virtual-gpu")
def karpenter_sees_no_virtual_gpu(pool: Pool) -> Problems:
    """A type with a fraction of a GPU, such as g6f, is not in a Karpenter pool."""
    fractional = [each.name for each in pool.instance_types if each.gpu and is_virtual(each.gpu.name)]
    if pool.karpenter and fractional:
        yield Problem(
            "instanceType",
            f"Karpenter counts no GPU on {', '.join(fractional)}, so no GPU pod would launch such a node.",
            "Remove `provisioner`: a managed node group scales from zero too.",
        )
