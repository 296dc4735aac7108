"""EKS clusters. Each one's endpoint and certificate authority are those of the sandbox's API server."""

import base64
import uuid
from typing import Any, ClassVar

from moto.core.exceptions import ServiceException
from moto.core.responses import ActionResult, EmptyResult

from gpuyard.sandbox.aws import DEPLOYER_ARN, eks_change_file
from gpuyard.sandbox.aws.cloud.eks_access import CLUSTER_ADMIN
from gpuyard.sandbox.aws.cloud.eks_addons import Addons
from gpuyard.sandbox.aws.cloud.eks_nodes import NodeGroups, minor
from gpuyard.sandbox.aws.cloud.eks_oidc import IdentityProviders
from gpuyard.sandbox.aws.cloud.eks_state import CLUSTERS, Cluster, in_use, invalid
from gpuyard.sandbox.aws.cloud.service import Record
from gpuyard.sandbox.layout import Layout

DEFAULT_VERSION = "1.34"
LOG_TYPES = ("api", "audit", "authenticator", "controllerManager", "scheduler")
SETTINGS = "upgradePolicy", "zonalShiftConfig", "deletionProtection", "controlPlaneScalingConfig", "remoteNetworkConfig"
ARN_KEYS = "arn", "nodegroupArn", "addonArn", "accessEntryArn", "associationArn", "identityProviderConfigArn"


class Eks(NodeGroups, Addons, IdentityProviders):
    """The whole EKS API: clusters and tags here, and the other operations in its base classes."""

    layout: ClassVar[Layout]

    def call_action(self) -> Any:
        """Answers a request, and rewrites `eks_change_file` unless the request only reads."""
        reply = super().call_action()
        if self.method != "GET":
            draft = eks_change_file(self.layout).with_suffix(".draft")
            draft.write_text(self.region, encoding="utf-8")
            draft.replace(eks_change_file(self.layout))
        return reply

    def create_cluster(self) -> ActionResult:
        name, network = self.cluster_name, self.params["resourcesVpcConfig"]
        if name in CLUSTERS[self.region]:
            raise in_use(f"Cluster already exists with name: {name}")
        if not self.role_trusts(self.params["roleArn"], "eks.amazonaws.com"):
            raise invalid(f"The role {self.params['roleArn']} does not exist or does not trust eks.amazonaws.com.")
        access = {"authenticationMode": "CONFIG_MAP", **(self.params.get("accessConfig") or {})}
        creator_is_admin = access.pop("bootstrapClusterCreatorAdminPermissions", True)
        vpc_id = self._vpc_of(network["subnetIds"])

        record = self.new_record(
            arn=self.arn(f"cluster/{name}"),
            status="ACTIVE",
            version=DEFAULT_VERSION,
            platformVersion="eks.1",
            endpoint=self.layout.api_server,
            certificateAuthority={"data": base64.b64encode(self.layout.ca_certificate.read_bytes()).decode()},
            identity={"oidc": {"issuer": f"https://oidc.eks.{self.region}.amazonaws.com/id/{uuid.uuid4().hex}"}},
            accessConfig=access,
            upgradePolicy={"supportType": "EXTENDED"},
            deletionProtection=False,
            kubernetesNetworkConfig={"ipFamily": "ipv4", "serviceIpv4Cidr": "172.20.0.0/16"}
            | (self.params.get("kubernetesNetworkConfig") or {}),
            resourcesVpcConfig={
                "endpointPublicAccess": True,
                "endpointPrivateAccess": False,
                "publicAccessCidrs": ["0.0.0.0/0"],
                "vpcId": vpc_id,
            },
        )
        record.update(self.requested("name", "version", "roleArn", "tags", "encryptionConfig"))
        self._configure(record)
        record["resourcesVpcConfig"]["clusterSecurityGroupId"] = self._create_security_group(vpc_id)
        CLUSTERS[self.region][name] = Cluster(record)
        if creator_is_admin:
            policy = {"policyArn": f"arn:aws:eks::aws:{CLUSTER_ADMIN}", "accessScope": {"type": "cluster"}}
            self.add_access_entry(DEPLOYER_ARN, policies={policy["policyArn"]: policy})
        return self.describe_cluster()

    def describe_cluster(self) -> ActionResult:
        return ActionResult({"cluster": self.cluster.record})

    def list_clusters(self) -> ActionResult:
        return ActionResult({"clusters": list(CLUSTERS[self.region])})

    def update_cluster_config(self) -> ActionResult:
        self._configure(self.cluster.record)
        self.cluster.record.update(self.requested("accessConfig"))
        return self.updated("ConfigUpdate")

    def associate_encryption_config(self) -> ActionResult:
        self.cluster.record.update(self.requested("encryptionConfig"))
        return self.updated("AssociateEncryptionConfig")

    def update_cluster_version(self) -> ActionResult:
        old, new = self.cluster.record["version"], self.params["version"]
        if minor(new) != minor(old) + 1:
            raise invalid(f"Unsupported Kubernetes minor version update from {old} to {new}")
        self.cluster.record["version"] = new
        return self.updated("VersionUpdate")

    def describe_update(self) -> ActionResult:
        return ActionResult({"update": self.find(self.cluster.updates, "updateId")})

    def delete_cluster(self) -> ActionResult:
        record = self.cluster.record
        if record["deletionProtection"]:
            raise ServiceException("InvalidRequestException", "The cluster has deletion protection enabled.")
        if self.cluster.node_groups:
            raise in_use("Cluster has nodegroups attached")
        self.ec2.delete_security_group(group_id=record["resourcesVpcConfig"]["clusterSecurityGroupId"])
        del CLUSTERS[self.region][self.cluster_name]
        return ActionResult({"cluster": record})

    def list_tags_for_resource(self) -> ActionResult:
        return ActionResult({"tags": self._tags})

    def tag_resource(self) -> ActionResult:
        self._tags.update(self.params["tags"])
        return EmptyResult()

    def untag_resource(self) -> ActionResult:
        for key in self.params["tagKeys"]:
            self._tags.pop(key, None)
        return EmptyResult()

    @property
    def _tags(self) -> Any:
        for cluster in CLUSTERS[self.region].values():
            parts = (
                cluster.node_groups,
                cluster.addons,
                cluster.access_entries,
                cluster.pod_identities,
                cluster.identity_providers,
            )
            for record in (cluster.record, *(record for part in parts for record in part.values())):
                if self.params["resourceArn"] in map(record.get, ARN_KEYS):
                    return record["tags"]
        raise ServiceException("NotFoundException", f"{self.params['resourceArn']} was not found")

    def _vpc_of(self, subnet_ids: list[str]) -> str:
        subnets = self.subnets(subnet_ids, "InvalidParameterException")
        if len({subnet.availability_zone for subnet in subnets}) < 2:
            raise invalid("Subnets specified must be in at least two different AZs")
        if len({subnet.vpc_id for subnet in subnets}) > 1:
            raise invalid("Subnets specified must belong to the same VPC")
        return str(subnets[0].vpc_id)

    def _configure(self, record: Record) -> None:
        old = record["resourcesVpcConfig"]
        network = old | (self.params.get("resourcesVpcConfig") or {})
        network["publicAccessCidrs"] = network["publicAccessCidrs"] or ["0.0.0.0/0"]
        if not network["endpointPublicAccess"] and not network["endpointPrivateAccess"]:
            raise invalid("Private and public endpoint access cannot both be false")
        if "subnetIds" in old and self._zones(network["subnetIds"]) != self._zones(old["subnetIds"]):
            raise invalid("New subnets must be in the exact set of AZs provided during cluster creation.")
        record.update(self.requested(*SETTINGS), resourcesVpcConfig=network)

        enabled = set(record.get("enabledLogs", []))
        for setting in (self.params.get("logging") or {}).get("clusterLogging", []):
            types = set(setting.get("types", []))
            enabled = enabled | types if setting["enabled"] else enabled - types
        record["enabledLogs"] = enabled
        record["logging"] = {
            "clusterLogging": [
                {"enabled": on, "types": [kind for kind in LOG_TYPES if (kind in enabled) == on]}
                for on in (True, False)
            ]
        }

    def _zones(self, subnet_ids: list[str]) -> set[str]:
        return {subnet.availability_zone for subnet in self.ec2.describe_subnets() if subnet.id in subnet_ids}

    def _create_security_group(self, vpc_id: str) -> str:
        name = f"eks-cluster-sg-{self.cluster_name}-{uuid.uuid4().hex[:9]}"
        owner = {f"kubernetes.io/cluster/{self.cluster_name}": "owned", "aws:eks:cluster-name": self.cluster_name}
        group = self.ec2.create_security_group(name, "EKS created security group", vpc_id, {"Name": name, **owner})
        self.ec2.authorize_security_group_ingress(group.id, "-1", None, None, [], source_groups=[{"GroupId": group.id}])
        return str(group.id)
