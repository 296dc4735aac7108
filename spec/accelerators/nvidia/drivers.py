"""Which branches of NVIDIA's driver support which GPU models, and which branch a node gets.

A generation's oldest branch is the first whose list of devices in awslabs/amazon-eks-ami has one of its models. That
project's changelog gives the driver of each AMI release. 580 is the last branch for Maxwell, Pascal and Volta.
"""

import math
from collections.abc import Mapping

from gpuyard.spec.accelerators.gpu_model import GpuModel
from gpuyard.spec.accelerators.nvidia.cuda_gpu import CudaGpu
from gpuyard.spec.accelerators.nvidia.names import MIG_STATE_LABEL, UPGRADE_STATE_LABEL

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


def _branches(gpu: GpuModel) -> tuple[float, float]:
    """The oldest and the newest branch that support a GPU model, as far as they are known."""
    if not isinstance(gpu, CudaGpu) or gpu.capability is None:
        return 0, math.inf
    oldest = 580 if gpu.capability in (10.3, 12.1) else 570 if gpu.capability >= 10 else 0
    return gpu.oldest_branch or oldest, 470 if gpu.capability < 5 else 580 if gpu.capability < 7.5 else math.inf


def supports(branch: int, gpu: GpuModel) -> bool:
    """Whether that branch of the driver supports the GPU model."""
    oldest, newest = _branches(gpu)
    return oldest <= branch <= newest


def needed_instead(gpu: GpuModel, branch: int) -> str:
    """The branches that support a GPU model which `branch` does not, in words such as `580 or later`."""
    oldest, newest = _branches(gpu)
    if oldest > OPERATOR_BRANCH:
        return f"later than {OPERATOR_BRANCH}"
    return f"{oldest} or later" if branch < oldest else f"{newest} or earlier"


def why_not_ami(gpu: GpuModel, release: str) -> str | None:
    """A sentence on why no driver in an AMI release, such as `1.36.2-20260714`, supports the GPU. None if one does."""
    branches = _AMI_BRANCHES[max(first for first in _AMI_BRANCHES if first <= release.rpartition("-")[2])]
    if any(supports(branch, gpu) for branch in branches):
        return None
    needed = needed_instead(gpu, branches[-1])
    return f"The {gpu.title} needs NVIDIA's driver {needed}, and the AMI {release} has {branches[-1]}."


def next_ami(gpu: GpuModel, after: str) -> str | None:
    """The date of the first AMI release after `after` that supports the GPU, if one is known."""
    later = (first for first in _AMI_BRANCHES if first > after.rpartition("-")[2])
    return next((first for first in later if any(supports(each, gpu) for each in _AMI_BRANCHES[first])), None)


def node_fault(labels: Mapping[str, str], partitioned: bool) -> str | None:
    """An unfinished driver upgrade or MIG change, which the GPU Operator reports in a node's labels."""
    if labels.get(UPGRADE_STATE_LABEL, "upgrade-done") not in ("upgrade-done", ""):
        return f"its driver's upgrade is at {labels[UPGRADE_STATE_LABEL]}"
    if partitioned and labels.get(MIG_STATE_LABEL, "success") != "success":
        return f"the MIG manager's state is {labels[MIG_STATE_LABEL]}"
    return None
