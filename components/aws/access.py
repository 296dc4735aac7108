"""Who may log in to an EKS cluster: IAM principals through access entries, and people through an OIDC provider."""

from collections.abc import Sequence

import pulumi
import pulumi_aws as aws

from gpuyard.components.aws.target import EksTarget
from gpuyard.components.base import Component
from gpuyard.components.dynamic.aws_deployer import DeployerAccess
from gpuyard.spec.sites.eks.access import Principal
from gpuyard.spec.sites.eks.account import OidcSpec
from gpuyard.spec.sites.eks.network import partition_of


class ClusterAccess(Component):
    """An access entry for each of `principals`, and one for whoever runs the first update."""

    def __init__(
        self, name: str, principals: Sequence[Principal], target: EksTarget, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("aws:ClusterAccess", name, opts)
        account = target.account
        policies = f"arn:{partition_of(account.region)}:eks::aws:cluster-access-policy"
        policy = f"{policies}/AmazonEKSClusterAdminPolicy"
        deployer = DeployerAccess(
            f"{name}-deployer",
            region=account.region,
            cluster=target.name,
            endpoint=target.connection.endpoint if target.connection else target.name,
            policy=policy,
            admins=[each.arn for each in principals if each.admin],
            members=[each.arn for each in principals if not each.admin],
            tags=account.tagged(),
            opts=self.child(),
        )
        self.admins: list[pulumi.Resource] = [deployer]
        """The resources after which whoever deploys is an administrator of the cluster."""
        for principal in principals:
            entry = _entry(name, principal, target, self.child(deployer))
            if principal.admin or principal.viewer:
                association = aws.eks.AccessPolicyAssociation(
                    f"{name}-{principal.key}",
                    cluster_name=target.name,
                    principal_arn=entry.principal_arn,
                    policy_arn=policy if principal.admin else f"{policies}/AmazonEKSAdminViewPolicy",
                    access_scope={"type": "cluster"},
                    opts=self.child(),
                )
                self.admins += [association] if principal.admin else []
        self.register_outputs({"deployer": deployer.principal})


class TeamAccess(Component):
    """Access entries for teams' `principals`, in a cluster whose administrators have theirs already."""

    def __init__(
        self, name: str, principals: Sequence[Principal], target: EksTarget, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("aws:TeamAccess", name, opts)
        for principal in principals:
            _entry(name, principal, target, self.child())
        self.register_outputs({})


def _entry(name: str, principal: Principal, target: EksTarget, opts: pulumi.ResourceOptions) -> aws.eks.AccessEntry:
    return aws.eks.AccessEntry(
        f"{name}-{principal.key}",
        cluster_name=target.name,
        principal_arn=principal.arn,
        type="STANDARD",
        kubernetes_groups=list(principal.groups),
        tags=target.account.tagged(),
        opts=opts,
    )


class OidcLogin(Component):
    """Makes the cluster accept an OIDC provider's tokens. EKS needs many minutes for that, and is busy meanwhile."""

    def __init__(
        self, name: str, spec: OidcSpec, target: EksTarget, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("aws:OidcLogin", name, opts)
        provider = aws.eks.IdentityProviderConfigOidcArgs(
            identity_provider_config_name="gpuyard",
            issuer_url=spec.issuer,
            client_id=spec.client_id,
            username_claim=spec.username_claim,
            # With a prefix, nobody can pass for a service account or an IAM role by choosing a user name.
            username_prefix="oidc:",
            groups_claim=spec.groups_claim,
            groups_prefix=spec.groups_prefix or None,
        )
        aws.eks.IdentityProviderConfig(
            name,
            cluster_name=target.name,
            oidc=provider,
            tags=target.account.tagged(),
            opts=self.child(delete_before_replace=True),  # a cluster has only one OIDC provider
        )
        self.register_outputs({"issuer": spec.issuer})
