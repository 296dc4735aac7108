"""What components need to know of an EKS cluster, whoever made it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pulumi

from gpuyard.spec.names import CLUSTER_TAG
from gpuyard.spec.sites.eks.account import IamSpec
from gpuyard.spec.sites.eks.network import region_of
from gpuyard.spec.sites.eks.versions import EKS, pins


@dataclass(frozen=True)
class Account:
    """What holds for every AWS resource of a cluster."""

    region: str
    tags: Mapping[str, pulumi.Input[str]]
    iam: IamSpec = field(default_factory=IamSpec)

    def tagged(self, name: str | None = None, more: Mapping[str, str] | None = None) -> dict[str, Any]:
        """`name` is what the console shows, unless the user's tags give one."""
        return {**({"Name": name} if name else {}), **self.tags, **(more or {})}


@dataclass(frozen=True)
class Connection:
    """What a node that boots from your own AMI must be told."""

    endpoint: pulumi.Input[str]
    certificate_authority: pulumi.Input[str]
    service_cidr: pulumi.Input[str]


@dataclass(frozen=True, kw_only=True)
class EksTarget:
    name: pulumi.Input[str]
    version: pulumi.Input[str]
    vpc_id: pulumi.Input[str]
    subnets: Mapping[str, pulumi.Input[str]]
    """A private subnet's id, by zone."""
    security_group_id: pulumi.Input[str]
    """The group that nodes join, and from which stores admit them: the cluster security group."""
    tags: Mapping[str, str] = field(default_factory=dict)
    iam: IamSpec = field(default_factory=IamSpec)
    connection: Connection | None = None
    node_release: pulumi.Input[str] | None = None
    node_environment: Mapping[str, str] = field(default_factory=dict)
    """For every service of a node."""
    ca_bundle: str | None = None
    addon_versions: Mapping[str, str] = field(default_factory=dict)
    system_selector: Mapping[str, str] = field(default_factory=dict)
    """Selects the nodes for controllers."""
    gpu_isolation: bool = True
    """Whether GPU nodes run their vendor's isolation script at first boot: see `security.gpuIsolation`."""

    @property
    def account(self) -> Account:
        return Account(region_of(min(self.subnets)), {CLUSTER_TAG: self.name, **self.tags}, self.iam)

    def subnets_in(self, zone: str | None) -> list[pulumi.Input[str]]:
        """Without a zone, all of them."""
        if zone and zone not in self.subnets:
            raise pulumi.RunError(f"The cluster has no subnet in {zone}, only in {', '.join(sorted(self.subnets))}.")
        return [self.subnets[each] for each in sorted(self.subnets) if zone in (None, each)]

    def release(self, wanted: str | None) -> pulumi.Output[str]:
        """The release of the node image, for a pool that asks for `wanted`."""
        for release in (wanted, self.node_release):
            if release is not None:
                return pulumi.Output.from_input(release)
        return pulumi.Output.from_input(self.version).apply(pinned_release)

    def addon_version(self, addon: str) -> pulumi.Input[str]:
        pinned = _pinned_proxy if addon == "kube-proxy" else lambda version: pins(version).addons[addon]
        return self.addon_versions.get(addon) or pulumi.Output.from_input(self.version).apply(pinned)


def pinned_release(version: str) -> str:
    if version not in EKS:
        raise pulumi.RunError(f"gpuyard pins no node image for Kubernetes {version}. Give an image.")
    return EKS[version].node_release


def _pinned_proxy(version: str) -> str:
    if version not in EKS:
        raise pulumi.RunError(f"gpuyard pins no kube-proxy for Kubernetes {version}. Give one among the add-ons.")
    return EKS[version].addons["kube-proxy"]
