"""What EKS or an existing cluster hands to the parts that are the same on both."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pulumi

from gpuyard.components.base import KubeAccess
from gpuyard.components.cluster.volumes import SharedStore

if TYPE_CHECKING:
    from gpuyard.components.aws.target import EksTarget


@dataclass
class Site:
    provider: pulumi.ProviderResource
    """The one Kubernetes provider."""
    access: KubeAccess
    eks: "EksTarget | None" = None
    """The cluster's name, subnets, security group and account. None on an existing cluster."""
    reachable: list[pulumi.Resource] = field(default_factory=list)
    """After these, the API server accepts the deployer. Every Kubernetes resource depends on them."""
    running: list[pulumi.Resource] = field(default_factory=list)
    """After these, pods run and resolve names. Every chart depends on them."""
    pools: dict[str, list[pulumi.Resource]] = field(default_factory=dict)
    """By pool: what makes its nodes, and its fabric's devices."""
    stores: dict[str, SharedStore] = field(default_factory=dict)
    namespaces: dict[str, pulumi.Resource] = field(default_factory=dict)
    """By team, once the teams are built."""
    identities: dict[str, list[pulumi.Resource]] = field(default_factory=dict)
    """By team: after these, a new pod of the team gets its cloud credentials."""
    s3_ranges: pulumi.Input[Sequence[str]] | None = None
    """The addresses of the region's S3, in a VPC that this stack makes."""
    storage_class: str | None = None
    """For the platform's own volumes."""
    storage_class_ready: list[pulumi.Resource] = field(default_factory=list)
    system_selector: dict[str, str] = field(default_factory=dict)
    """Selects the nodes for the platform's controllers; empty if any untainted node will do."""
    outputs: dict[str, pulumi.Input[object]] = field(default_factory=dict)
    """For the stack's outputs."""
    roll_pools: Callable[[Mapping[str, Sequence[pulumi.Resource]]], Mapping[str, pulumi.Resource]] = lambda _: {}
    """Declares how pools' nodes are replaced, each after what is given for it. Returns each pool's last step."""

    def options(self, parent: pulumi.Resource, *after: pulumi.Resource) -> pulumi.ResourceOptions:
        """For a component that lives in the cluster."""
        return pulumi.ResourceOptions(parent=parent, providers=[self.provider], depends_on=[*self.reachable, *after])
