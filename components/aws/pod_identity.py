"""The Pod Identity agent, for an EKS cluster that somebody else made without it."""

import pulumi

from gpuyard.components.addons.platform import Installed, Platform
from gpuyard.components.aws.cloud import target_of
from gpuyard.components.aws.eks_addons import eks_addon
from gpuyard.components.aws.target import EksTarget
from gpuyard.components.base import Component
from gpuyard.spec.addons.record import Addon
from gpuyard.spec.sites.eks.addons.eks_pod_identity_agent import ADDON


class PodIdentityAgent(Component):
    """The EKS add-on from which pods fetch the credentials of their IAM roles."""

    def __init__(self, name: str, target: EksTarget, opts: pulumi.ResourceOptions | None = None) -> None:
        super().__init__("aws:PodIdentityAgent", name, opts)
        eks_addon(name, ADDON.key, target, self.child())
        self.register_outputs({})

    @classmethod
    def for_addon(cls, addon: Addon, platform: Platform, opts: pulumi.ResourceOptions) -> Installed:
        if addon.key not in platform.cluster.addons:
            return Installed()
        return Installed.whole(cls(f"{platform.name}-pod-identity", target_of(platform), opts))
