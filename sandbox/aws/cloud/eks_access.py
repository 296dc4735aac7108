"""EKS access entries and Pod Identity associations."""

import uuid
from typing import Any

from moto.core.exceptions import ServiceException
from moto.core.responses import ActionResult, EmptyResult

from gpuyard.sandbox.aws.cloud.eks_state import CLUSTERS, EksService, in_use, invalid, not_found
from gpuyard.sandbox.aws.cloud.service import Record

CLUSTER_ADMIN = "cluster-access-policy/AmazonEKSClusterAdminPolicy"
RESERVED_PREFIXES = ("system:", "eks:", "aws:", "amazon:", "iam:")


def kubernetes_user(cluster_name: str, principal: str) -> dict[str, Any] | None:
    """The Kubernetes user and groups of an IAM principal, or None if it has no access entry.

    Of AWS's access policies, only AmazonEKSClusterAdminPolicy has an effect.
    """
    for clusters in CLUSTERS.values():
        if cluster_name in clusters and (entry := clusters[cluster_name].access_entries.get(principal)):
            is_admin = any(
                arn.endswith(CLUSTER_ADMIN) and policy["accessScope"]["type"] == "cluster"
                for arn, policy in entry["policies"].items()
            )
            return {
                "username": entry["username"].replace("{{SessionName}}", "sandbox"),
                "groups": entry["kubernetesGroups"] + (["system:masters"] if is_admin else []),
            }
    return None


class Access(EksService):
    """The EKS operations on access entries, their policies, and Pod Identity associations."""

    def add_access_entry(self, principal: str, **fields: Any) -> Record:
        account, name = principal.split(":")[4], principal.rpartition("/")[2]
        session = f"arn:{self.partition}:sts::{account}:assumed-role/{name}/{{{{SessionName}}}}"
        entry = self.new_record(
            principalArn=principal,
            accessEntryArn=self.arn(f"access-entry/{self.cluster_name}/role/{account}/{name}/{uuid.uuid4()}"),
            username=session if ":role/" in principal else principal,
            type="STANDARD",
            kubernetesGroups=[],
            policies={},
        )
        if fields.get("type", "STANDARD") != "STANDARD":
            entry.update(username="system:node:{{EC2PrivateDNSName}}", kubernetesGroups=["system:nodes"])
        self.cluster.access_entries[principal] = entry = entry | fields
        return entry

    def create_access_entry(self) -> ActionResult:
        principal = self.params["principalArn"]
        if self.cluster.record["accessConfig"]["authenticationMode"] == "CONFIG_MAP":
            raise ServiceException("InvalidRequestException", "The cluster's authentication mode must include API.")
        if principal in self.cluster.access_entries:
            raise in_use(f"The access entry of {principal} is already in use on this cluster.")
        if ":iam::" not in principal or "/aws-service-role/" in principal:
            raise invalid(f"{principal} is not an IAM user or role that can have an access entry.")
        fields = {**self.requested("type", "tags"), **self._identity(self.params.get("type") or "STANDARD")}
        return ActionResult({"accessEntry": self.add_access_entry(principal, **fields)})

    def describe_access_entry(self) -> ActionResult:
        return ActionResult({"accessEntry": self._entry})

    def list_access_entries(self) -> ActionResult:
        return ActionResult({"accessEntries": list(self.cluster.access_entries)})

    def update_access_entry(self) -> ActionResult:
        if self._entry["type"] == "STANDARD":
            self._entry.update({"kubernetesGroups": [], **self._identity("STANDARD")})
        return self.describe_access_entry()

    def delete_access_entry(self) -> ActionResult:
        del self.cluster.access_entries[self._entry["principalArn"]]
        return EmptyResult()

    def associate_access_policy(self) -> ActionResult:
        if self._entry["type"] != "STANDARD":
            raise invalid("Access policies can be associated only with access entries of type STANDARD.")
        if ":eks::aws:cluster-access-policy/" not in self.params["policyArn"]:
            raise not_found(f"{self.params['policyArn']} is not an EKS access policy.")
        policy = self.new_record(**self.requested("policyArn", "accessScope"))
        self._entry["policies"][policy["policyArn"]] = policy | {"associatedAt": policy["createdAt"]}
        return ActionResult({**self.requested("clusterName", "principalArn"), "associatedAccessPolicy": policy})

    def list_associated_access_policies(self) -> ActionResult:
        policies = list(self._entry["policies"].values())
        return ActionResult({**self.requested("clusterName", "principalArn"), "associatedAccessPolicies": policies})

    def disassociate_access_policy(self) -> ActionResult:
        del self._entry["policies"][self.find(self._entry["policies"], "policyArn")["policyArn"]]
        return EmptyResult()

    def add_pod_identity(self, **fields: Any) -> Record:
        self._require_pod_role(fields["roleArn"])
        account = fields["namespace"], fields["serviceAccount"]
        if any(
            (other["namespace"], other["serviceAccount"]) == account for other in self.cluster.pod_identities.values()
        ):
            raise in_use(f"Association already exists for {'/'.join(account)}")
        identifier = f"a-{uuid.uuid4().hex[:17]}"
        self.cluster.pod_identities[identifier] = self.new_record(
            associationId=identifier,
            associationArn=self.arn(f"podidentityassociation/{self.cluster_name}/{identifier}"),
            **{"disableSessionTags": False, **fields},
        )
        return self.cluster.pod_identities[identifier]

    def create_pod_identity_association(self) -> ActionResult:
        keys = "namespace", "serviceAccount", "roleArn", "tags", "disableSessionTags", "targetRoleArn", "policy"
        return ActionResult({"association": self.add_pod_identity(**self.requested(*keys))})

    def describe_pod_identity_association(self) -> ActionResult:
        return ActionResult({"association": self._pod_identity})

    def list_pod_identity_associations(self) -> ActionResult:
        wanted = self.requested("namespace", "serviceAccount").items()
        found = [identity for identity in self.cluster.pod_identities.values() if wanted <= identity.items()]
        return ActionResult({"associations": found})

    def update_pod_identity_association(self) -> ActionResult:
        changes = self.requested("roleArn", "disableSessionTags", "targetRoleArn", "policy")
        self._require_pod_role((self._pod_identity | changes)["roleArn"])
        self._pod_identity.update({key: None if value == "" else value for key, value in changes.items()})
        return self.describe_pod_identity_association()

    def delete_pod_identity_association(self) -> ActionResult:
        return ActionResult({"association": self.cluster.pod_identities.pop(self._pod_identity["associationId"])})

    @property
    def _entry(self) -> Record:
        return self.find(self.cluster.access_entries, "principalArn")

    @property
    def _pod_identity(self) -> Record:
        return self.find(self.cluster.pod_identities, "associationId")

    def _identity(self, entry_type: str) -> Record:
        identity = {key: value for key, value in self.requested("kubernetesGroups", "username").items() if value}
        if identity and entry_type != "STANDARD":
            raise invalid(f"An access entry of type {entry_type} takes no username or Kubernetes groups.")
        for name in [*identity.get("kubernetesGroups", []), identity.get("username", "")]:
            if name.startswith(RESERVED_PREFIXES):
                raise invalid(f"{name} is invalid: it cannot start with {', '.join(RESERVED_PREFIXES)}")
        return identity

    def _require_pod_role(self, arn: str) -> None:
        if not self.role_trusts(arn, "pods.eks.amazonaws.com"):
            raise invalid(f"The role {arn} does not exist or does not trust pods.eks.amazonaws.com.")
