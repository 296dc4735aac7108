"""The EKS control plane."""

from collections.abc import Mapping, Sequence

import pulumi
import pulumi_aws as aws

from gpuyard.components.aws import iam
from gpuyard.components.aws.network import ANYWHERE
from gpuyard.components.aws.protection import guarded
from gpuyard.components.aws.security_groups import https_group
from gpuyard.components.aws.target import Account, Connection, EksTarget, pinned_release
from gpuyard.components.base import Component
from gpuyard.components.dynamic.aws_log_sweep import LogGroupSweep, log_group_name
from gpuyard.components.dynamic.aws_rollout import NodeImage
from gpuyard.components.dynamic.upgrade import UpgradeGate
from gpuyard.spec.kubeconfig import aws_login, kubeconfig
from gpuyard.spec.names import CLUSTER_TAG, POOL_LABEL, SYSTEM_POOL
from gpuyard.spec.sites.eks.egress import proxy_environment
from gpuyard.spec.sites.eks.network import region_of
from gpuyard.spec.sites.eks.settings import EksSpec
from gpuyard.spec.sites.eks.version_skew import MOST_SKEW, minor
from gpuyard.spec.sites.eks.versions import support_notice

LOG_DAYS = 90
_FIXED_AT_CREATION = [
    "accessConfig.bootstrapClusterCreatorAdminPermissions",
    "bootstrapSelfManagedAddons",
    # EKS refuses a subnet in a zone that the control plane did not start with. Nodes may use any zone all the same.
    "vpcConfig.subnetIds",
]


class ControlPlane(Component):
    """An EKS cluster with audit logs and a KMS key for its Secrets, but no EKS add-ons or access entries yet."""

    def __init__(
        self,
        name: str,
        cluster_name: str,
        spec: EksSpec,
        vpc_id: pulumi.Input[str],
        subnets: Mapping[str, pulumi.Input[str]],
        *,
        tags: Mapping[str, str] | None = None,
        protect: bool = True,
        after: Sequence[pulumi.Resource] = (),
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        super().__init__("aws:ControlPlane", name, opts)
        all_tags = {**(tags or {}), CLUSTER_TAG: cluster_name}
        account = Account(region_of(min(subnets)), all_tags, spec.iam)
        key_arn = spec.kms_key or self._key(cluster_name, account, protect)
        sweep = LogGroupSweep(name, account.region, cluster_name, self.child())
        # Otherwise EKS makes this log group itself, keeps its logs for ever, and leaves it behind.
        logs = aws.cloudwatch.LogGroup(
            name, name=log_group_name(cluster_name), retention_in_days=LOG_DAYS, tags=all_tags, opts=self.child(sweep)
        )
        role = iam.role(
            name,
            "eks.amazonaws.com",
            account,
            self.child(),
            managed=["AmazonEKSClusterPolicy"],
            statements=[iam.allow(["kms:Encrypt", "kms:Decrypt", "kms:ListGrants", "kms:DescribeKey"], key_arn)],
            purpose="cluster",
        )
        keep = not spec.names_version
        gate = UpgradeGate(name, account.region, cluster_name, spec.version, self.child(), keep_running=keep)
        version = gate.version.apply(lambda running: self._checked_version(running, spec)) if keep else spec.version
        network, rules = self._network(spec, vpc_id, subnets, account)
        cluster = aws.eks.Cluster(
            name,
            name=cluster_name,
            version=version,
            role_arn=role.arn,
            vpc_config=network,
            access_config={"authentication_mode": "API", "bootstrap_cluster_creator_admin_permissions": False},
            bootstrap_self_managed_addons=False,
            encryption_config={"provider": {"key_arn": key_arn}, "resources": ["secrets"]},
            enabled_cluster_log_types=["api", "audit", "authenticator", "controllerManager", "scheduler"],
            tags=all_tags,
            opts=guarded(
                self.child(
                    gate,
                    logs,
                    *role.ready,
                    *rules,
                    *after,
                    protect=protect,
                    ignore_changes=_FIXED_AT_CREATION,
                    # EKS cannot change a cluster's key. The provider would report success, and delete the key in use.
                    replace_on_changes=["encryptionConfig"],
                    delete_before_replace=True,
                )
            ),
        )
        self.connection = Connection(
            cluster.endpoint, cluster.certificate_authority.data, cluster.kubernetes_network_config.service_ipv4_cidr
        )
        default = spec.image or pulumi.Output.from_input(version).apply(pinned_release)
        image = NodeImage(name, spec.image, default, self.child(cluster), keep_running=keep)
        self.target = EksTarget(
            name=cluster.name,
            version=version,
            vpc_id=vpc_id,
            subnets=subnets,
            security_group_id=cluster.vpc_config.cluster_security_group_id,
            tags=all_tags,
            iam=spec.iam,
            connection=self.connection,
            node_release=image.release,
            node_environment=proxy_environment(spec),
            ca_bundle=spec.ca_bundle,
            addon_versions=spec.addon_versions,
            addon_values={key: addon.values for key, addon in spec.addons.items()},
            system_selector={POOL_LABEL: SYSTEM_POOL},
        )
        server = {"server": cluster.endpoint, "certificate-authority-data": cluster.certificate_authority.data}
        login = aws_login(cluster_name, account.region)
        self.kubeconfig = pulumi.Output.json_dumps(kubeconfig(cluster_name, server, login))
        self.register_outputs({"name": cluster.name, "endpoint": cluster.endpoint, "kubeconfig": self.kubeconfig})

    def _checked_version(self, running: str, spec: EksSpec) -> str:
        """Checks and returns the running Kubernetes version. Preflight saw only the one that a new cluster gets."""
        proxy = spec.addon_versions.get("kube-proxy")
        if proxy and not 0 <= minor(running) - minor(proxy) <= MOST_SKEW:
            raise pulumi.RunError(
                f"eks.addons.kube-proxy is {proxy}, which does not work with the cluster's Kubernetes {running}. "
                "Remove it, or set eks.version."
            )
        if running != spec.version and (notice := support_notice(running)):
            pulumi.log.warn(f"The cluster stays at Kubernetes {running}. {' '.join(notice)}", self)
        return running

    def _key(self, cluster_name: str, account: Account, protect: bool) -> pulumi.Output[str]:
        return aws.kms.Key(
            f"{self.component_name}-secrets",
            description=f"Kubernetes Secrets of the EKS cluster {cluster_name}",
            enable_key_rotation=True,
            tags=account.tagged(),
            opts=guarded(self.child(protect=protect)),
        ).arn

    def _network(
        self, spec: EksSpec, vpc_id: pulumi.Input[str], subnets: Mapping[str, pulumi.Input[str]], account: Account
    ) -> tuple[aws.eks.ClusterVpcConfigArgsDict, list[pulumi.Resource]]:
        """The cluster's VPC settings, and the security group rules of a private endpoint."""
        clients = sorted({str(block) for block in spec.api_access})
        network: aws.eks.ClusterVpcConfigArgsDict = {
            "subnet_ids": [subnets[zone] for zone in sorted(subnets)],
            "endpoint_private_access": True,
            "endpoint_public_access": not spec.private_endpoint,
        }
        if not spec.private_endpoint:
            network["public_access_cidrs"] = clients or [ANYWHERE]
            return network, []
        # The API gets a security group of its own, since a rule on the cluster's group would open the nodes too.
        name = f"{self.component_name}-api"
        group, rules = https_group(name, "The Kubernetes API", clients, vpc_id, account, self.child())
        network["security_group_ids"] = [group.id]
        return network, rules
