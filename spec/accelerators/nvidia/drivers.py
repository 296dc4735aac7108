"""Which branches of NVIDIA's driver can drive which cards, and which branch a node gets.

The oldest branches are the first whose list of devices in awslabs/amazon-eks-ami has the card. That project also says
that 595 no longer drives the V100 of P3 instances. Its changelog gives the driver of each release.
"""

OLDEST_BRANCH = {"B200": 570, "RTX-PRO-6000": 575, "B300": 580, "RTX-PRO-4500": 595}
NEWEST_BRANCH = {"V100-SXM-32GB": 580}

OPERATOR_BRANCH = 595
"""Of `driver.version` in the pinned chart of the GPU Operator."""

# By the date of the first release that has them. An image with two drivers picks one by the instance's type.
_NODE_IMAGES = {
    "00000000": (570,),
    "20250715": (575,),
    "20250807": (570,),
    "20251023": (580,),
    "20260917": (580, 595),
}


def drives(branch: int, gpu: str) -> bool:
    return OLDEST_BRANCH.get(gpu, branch) <= branch <= NEWEST_BRANCH.get(gpu, branch)


def node_image_branches(release: str) -> tuple[int, ...]:
    """For a release such as `1.36.2-20260714`."""
    return _NODE_IMAGES[max(first for first in _NODE_IMAGES if first <= release.rpartition("-")[2])]


def first_node_image(gpu: str, after: str) -> str:
    """The date of the first release after `after` that drives `gpu`. Empty if none is known."""
    later = (first for first in _NODE_IMAGES if first > after.rpartition("-")[2])
    return next((first for first in later if any(drives(each, gpu) for each in _NODE_IMAGES[first])), "")
