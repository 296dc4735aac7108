"""What every kind of cluster hands to the parts that are the same on all of them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import pulumi

from gpuyard.components.addons.platform import Installed, Platform
from gpuyard.spec.resolved import Cluster

ByPool = Mapping[str, Sequence[pulumi.Resource]]


@dataclass(frozen=True, kw_only=True)
class Site(ABC):
    """A cluster with its nodes and stores, in which add-ons can be installed."""

    provider: pulumi.ProviderResource
    """The Kubernetes provider through which every object in the cluster is declared."""
    platform: Platform
    """The pools, stores and cloud, as add-ons see them."""
    addons: Mapping[str, Installed] = field(default_factory=dict)
    """The add-ons of the stage `site`, by key."""
    reachable: Sequence[pulumi.Resource] = ()
    """The resources after which the API server accepts the deployer. Every Kubernetes resource depends on them."""
    running: Sequence[pulumi.Resource] = ()
    """The resources after which pods run and resolve names. Every chart depends on them."""
    labelled: Sequence[pulumi.Resource] = ()
    """The resources after which nodes that exist already carry their pools' labels and taints."""
    identities: Mapping[str, Sequence[pulumi.Resource]] = field(default_factory=dict)
    """The resources after which a team's new pods get their cloud credentials, by the team's name."""
    outputs: Mapping[str, pulumi.Input[object]] = field(default_factory=dict)
    """The site's part of the stack's outputs."""

    @classmethod
    @abstractmethod
    def build(cls, name: str, cluster: Cluster, parent: pulumi.Resource) -> Self:
        """Declares the site's resources below `parent`, with names that begin with `name`."""

    @abstractmethod
    def replace_nodes(self, pools_after: ByPool, parent: pulumi.Resource) -> ByPool:
        """Declares the steps that replace outdated nodes, each pool's after its `pools_after`, and returns them."""

    def options(self, parent: pulumi.Resource, *after: pulumi.Resource) -> pulumi.ResourceOptions:
        """Options for a component that lives in the cluster, and is created after `after`."""
        return pulumi.ResourceOptions(parent=parent, providers=[self.provider], depends_on=[*self.reachable, *after])
