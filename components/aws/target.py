"""What components need to know of an EKS cluster, whether or not gpuyard made it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pulumi

from gpuyard.spec.names import CLUSTER_TAG
from gpuyard.spec.resolved import Pool
from gpuyard.spec.sites.eks.account import IamSpec
from gpuyard.spec.sites.eks.existing import ADDED_BY_TAG as ADDED_BY_TAG
from gpuyard.spec.sites.eks.network import region_of
from gpuyard.spec.sites.eks.versions import EKS, pins


@dataclass(frozen=True)
class Account:
    """The region, tags and IAM settings that apply to every AWS resource of a cluster."""

    region: str
    tags: Mapping[str, pulumi.Input[str]]
    iam: IamSpec = field(default_factory=IamSpec)

    def tagged(self, name: str | None = None, more: Mapping[str, str] | None = None) -> dict[str, Any]:
        """A resource's tags: the cluster's, `more`, and `name` as its Name tag unless the user's tags give one."""
        return {**({"Name": name} if name else {}), **self.tags, **(more or {})}


@dataclass(frozen=True)
class Connection:
    """How to reach the cluster's API server, which a node that boots from your own AMI must be told."""

    endpoint: pulumi.Input[str]
    certificate_authority: pulumi.Input[str]
    service_cidr: pulumi.Input[str]


@dataclass(frozen=True, kw_only=True)
class EksTarget:
    """An EKS cluster that pools, stores and controllers can be added to."""

    name: pulumi.Input[str]
    version: pulumi.Input[str]
    vpc_id: pulumi.Input[str]
    subnets: Mapping[str, pulumi.Input[str]]
    """The ID of a private subnet in each zone, by the zone's name."""
    security_group_id: pulumi.Input[str]
    """The cluster security group, which nodes join, and from which stores accept connections."""
    tags: Mapping[str, str] = field(default_factory=dict)
    iam: IamSpec = field(default_factory=IamSpec)
    connection: Connection | None = None
    node_release: pulumi.Input[str] | None = None
    """The release of the EKS-optimized AMI, for pools that name none. By default, the pin for `version`."""
    node_environment: Mapping[str, str] = field(default_factory=dict)
    """Environment variables for every systemd service of a node, such as a proxy's address."""
    ca_bundle: str | None = None
    """Certificates in PEM that nodes trust, beside the usual ones."""
    addon_versions: Mapping[str, str] = field(default_factory=dict)
    """Versions of EKS add-ons, by name, in place of the pinned ones."""
    addon_values: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Configuration values of EKS add-ons, by name, which are merged over gpuyard's."""
    pool_subnets: Mapping[str, Sequence[pulumi.Input[str]]] = field(default_factory=dict)
    """The IDs of the subnets of each pool that does not simply use `subnets`, by the pool's name."""
    system_selector: Mapping[str, str] = field(default_factory=dict)
    """Selects the nodes for controllers."""
    gpu_isolation: bool = True
    """Whether GPU nodes run their vendor's isolation script at first boot: see `security.gpuIsolation`."""
    added_by: str | None = None
    """In somebody else's cluster, the name under which this stack tags what it adds, to tell it from the owner's."""

    @property
    def account(self) -> Account:
        return Account(region_of(min(self.subnets)), {CLUSTER_TAG: self.name, **self.tags}, self.iam)

    def subnets_in(self, zone: str | None) -> list[pulumi.Input[str]]:
        """The ID of the private subnet in `zone` as a list, or those of all zones if `zone` is None."""
        if zone and zone not in self.subnets:
            raise pulumi.RunError(f"The cluster has no subnet in {zone}, only in {', '.join(sorted(self.subnets))}.")
        return [self.subnets[each] for each in sorted(self.subnets) if zone in (None, each)]

    def subnets_for(self, pool: Pool) -> list[pulumi.Input[str]]:
        """The IDs of the subnets in which a pool's nodes launch."""
        return list(self.pool_subnets.get(pool.name) or self.subnets_in(pool.spec.zone))

    def release(self, wanted: str | None) -> pulumi.Output[str]:
        """The AMI release of a pool: `wanted`, or else the cluster's, or else the pinned one."""
        for release in (wanted, self.node_release):
            if release is not None:
                return pulumi.Output.from_input(release)
        return pulumi.Output.from_input(self.version).apply(pinned_release)

    def addon_version(self, addon: str) -> pulumi.Input[str]:
        """The version of an EKS add-on: the user's, or else the pin for the cluster's Kubernetes version."""
        pinned = _pinned_proxy if addon == "kube-proxy" else lambda version: pins(version).addons[addon]
        return self.addon_versions.get(addon) or pulumi.Output.from_input(self.version).apply(pinned)


def pinned_release(version: str) -> str:
    """The release of the EKS-optimized AMI that gpuyard pins for a Kubernetes version."""
    if version not in EKS:
        raise pulumi.RunError(f"gpuyard pins no AMI release for Kubernetes {version}. Name one in `image`.")
    return EKS[version].node_release


def _pinned_proxy(version: str) -> str:
    if version not in EKS:
        raise pulumi.RunError(
            f"gpuyard pins no kube-proxy for Kubernetes {version}. Give one among the EKS add-ons' versions."
        )
    return EKS[version].addons["kube-proxy"]
