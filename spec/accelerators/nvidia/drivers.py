"""Which branches of NVIDIA's driver support which GPU models, and which branch a node gets.

A model's oldest branch is the first whose list of devices in awslabs/amazon-eks-ami has that model. That project also
says that 595 no longer supports the V100 of P3 instances, and its changelog gives the driver of each AMI release.
"""

from collections.abc import Mapping

from gpuyard.spec.accelerators.gpu_model import GpuModel
from gpuyard.spec.accelerators.nvidia.names import MIG_STATE_LABEL, UPGRADE_STATE_LABEL

OLDEST_BRANCH = {"B200": 570, "RTX-PRO-6000": 575, "B300": 580, "RTX-PRO-4500": 595}
NEWEST_BRANCH = {"V100-SXM-32GB": 580}

OPERATOR_BRANCH = 595
"""The branch of `driver.version` in the pinned chart of the GPU Operator."""

# The branches in EKS's AMIs, by the date of the first release that has them. An AMI with two picks by instance type.
_AMI_BRANCHES = {
    "00000000": (570,),
    "20250715": (575,),
    "20250807": (570,),
    "20251023": (580,),
    "20260917": (580, 595),
}


def supports(branch: int, gpu: str) -> bool:
    """Whether that branch of the driver supports the GPU model."""
    return OLDEST_BRANCH.get(gpu, branch) <= branch <= NEWEST_BRANCH.get(gpu, branch)


def needed_instead(gpu: str, branch: int) -> str:
    """The branches that support a GPU model which `branch` does not, in words such as `580 or later`."""
    return (
        f"{OLDEST_BRANCH[gpu]} or later" if branch < OLDEST_BRANCH.get(gpu, 0) else f"{NEWEST_BRANCH[gpu]} or earlier"
    )


def why_not_ami(gpu: GpuModel, release: str) -> str | None:
    """A sentence on why no driver in an AMI release, such as `1.36.2-20260714`, supports the GPU. None if one does."""
    branches = _AMI_BRANCHES[max(first for first in _AMI_BRANCHES if first <= release.rpartition("-")[2])]
    if any(supports(branch, gpu.name) for branch in branches):
        return None
    needed = needed_instead(gpu.name, branches[-1])
    return f"The {gpu.title} needs NVIDIA's driver {needed}, and the AMI {release} has {branches[-1]}."


def next_ami(gpu: GpuModel, after: str) -> str | None:
    """The date of the first AMI release after `after` that supports the GPU, if one is known."""
    later = (first for first in _AMI_BRANCHES if first > after.rpartition("-")[2])
    return next((first for first in later if any(supports(each, gpu.name) for each in _AMI_BRANCHES[first])), None)


def node_fault(labels: Mapping[str, str], partitioned: bool) -> str | None:
    """An unfinished driver upgrade or MIG change, which the GPU Operator reports in a node's labels."""
    if labels.get(UPGRADE_STATE_LABEL, "upgrade-done") not in ("upgrade-done", ""):
        return f"its driver's upgrade is at {labels[UPGRADE_STATE_LABEL]}"
    if partitioned and labels.get(MIG_STATE_LABEL, "success") != "success":
        return f"the MIG manager's state is {labels[MIG_STATE_LABEL]}"
    return None
