"""EKS add-ons, which AWS installs and manages, each at a pinned version. They are not gpuyard's own add-ons."""

from collections.abc import Mapping
from typing import Any

import pulumi
import pulumi_aws as aws

from gpuyard.components.aws import iam
from gpuyard.components.aws.target import EksTarget
from gpuyard.components.base import Component
from gpuyard.spec.addons.chart import merged
from gpuyard.spec.sites.eks.network import PLATFORM_PODS, WARM_ADDRESSES


def eks_addon(
    name: str,
    key: str,
    target: EksTarget,
    opts: pulumi.ResourceOptions,
    configuration: Mapping[str, Any] | None = None,
    identity: tuple[str, iam.Role] | None = None,
) -> aws.eks.Addon:
    """Declares the EKS add-on called `key`. `identity` is one of its service accounts, and that account's IAM role."""
    associations: list[aws.eks.AddonPodIdentityAssociationArgs] | None = None
    if identity:
        service_account, role = identity
        associations = [aws.eks.AddonPodIdentityAssociationArgs(service_account=service_account, role_arn=role.arn)]
        opts = opts.merge(pulumi.ResourceOptions(depends_on=list(role.ready)))
    configuration = merged(configuration or {}, _as_eks_takes(key, target.addon_values.get(key, {})))
    return aws.eks.Addon(
        name,
        cluster_name=target.name,
        addon_name=key,
        addon_version=target.addon_version(key),
        configuration_values=pulumi.Output.json_dumps(configuration, sort_keys=True) if configuration else None,
        pod_identity_associations=associations,
        # In somebody else's cluster, that would take over their own installation, and `destroy` would delete it.
        resolve_conflicts_on_create="NONE" if target.added_by else "OVERWRITE",
        resolve_conflicts_on_update="OVERWRITE",
        tags=target.account.tagged(),
        opts=opts,
    )


def _as_eks_takes(key: str, values: Mapping[str, Any]) -> Mapping[str, Any]:
    """The user's values, with the VPC CNI's switches and variables as text, which is all that its schema accepts."""
    if key != "vpc-cni":
        return values

    def text(value: Any) -> Any:
        return str(value).lower() if isinstance(value, bool | int) else value

    result = {name: text(value) if name == "enableNetworkPolicy" else value for name, value in values.items()}
    if isinstance(variables := result.get("env"), Mapping):
        result["env"] = {name: text(value) for name, value in variables.items()}
    return result


class NodeAddons(Component):
    """The VPC CNI, kube-proxy and the Pod Identity agent. No node becomes Ready without them, so they come first."""

    def __init__(self, name: str, target: EksTarget, opts: pulumi.ResourceOptions | None = None) -> None:
        super().__init__("aws:NodeAddons", name, opts)
        agent = eks_addon(f"{name}-pod-identity", "eks-pod-identity-agent", target, self.child())
        eks_addon(f"{name}-kube-proxy", "kube-proxy", target, self.child())
        role = iam.role(
            f"{name}-cni", iam.PODS, target.account, self.child(), managed=["AmazonEKS_CNI_Policy"], purpose="cni"
        )
        environment = {
            "ADDITIONAL_ENI_TAGS": pulumi.Output.json_dumps(target.account.tagged(), sort_keys=True),
            # By default a node reserves the addresses of a whole spare interface: 50 on a large instance type.
            "MINIMUM_IP_TARGET": str(PLATFORM_PODS),
            "WARM_IP_TARGET": str(WARM_ADDRESSES),
        }
        configuration = {"enableNetworkPolicy": "true", "env": environment}
        eks_addon(f"{name}-cni", "vpc-cni", target, self.child(agent), configuration, ("aws-node", role))
        self.register_outputs({})


class ServiceAddons(Component):
    """CoreDNS and metrics-server, which EKS counts as installed only once their pods run."""

    def __init__(self, name: str, target: EksTarget, opts: pulumi.ResourceOptions | None = None) -> None:
        super().__init__("aws:ServiceAddons", name, opts)
        placement = {"nodeSelector": dict(target.system_selector)}
        self.dns = eks_addon(f"{name}-coredns", "coredns", target, self.child(), placement)
        eks_addon(f"{name}-metrics-server", "metrics-server", target, self.child(), placement)
        self.register_outputs({})
