"""What NVIDIA's components are told about the nodes' software, in a whole cluster or in a user's own program."""

from gpuyard.spec.sites.existing.profile import ExistingProfile
from gpuyard.spec.sites.existing.settings import ExistingSpec
from gpuyard.spec.sites.profile import NodeSoftware

Nodes = ExistingSpec | NodeSoftware
"""The stack file's `existing` section, or `Cluster.site.nodes`."""

_EKS_AMI = NodeSoftware("eks", "host", "host", "host", decided_by="", containerd=None, has_cdi=True, resets_gpus=False)


def node_software(nodes: Nodes | None) -> NodeSoftware:
    """What the nodes run. Without `nodes`, that is EKS's NVIDIA AMI, which has the driver and the container toolkit."""
    return ExistingProfile(nodes).nodes if isinstance(nodes, ExistingSpec) else nodes or _EKS_AMI
