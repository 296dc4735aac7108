"""A cluster's OIDC identity provider. It is only recorded: the sandbox's API server accepts none of its tokens."""

import uuid

from moto.core.responses import ActionResult

from gpuyard.sandbox.aws.cloud.eks_state import EksService, in_use, invalid, not_found
from gpuyard.sandbox.aws.cloud.service import Record


class IdentityProviders(EksService):
    """The EKS operations on identity provider configurations."""

    def associate_identity_provider_config(self) -> ActionResult:
        oidc = self.params["oidc"]
        name = oidc["identityProviderConfigName"]
        if self.cluster.identity_providers:
            raise in_use("The cluster has an OIDC identity provider already.")
        if not oidc["issuerUrl"].startswith("https://"):
            raise invalid("The issuer URL must begin with https://.")
        arn = self.arn(f"identityproviderconfig/{self.cluster_name}/oidc/{name}/{uuid.uuid4()}")
        record = self.new_record(**oidc, **self.requested("tags"), identityProviderConfigArn=arn, status="ACTIVE")
        self.cluster.identity_providers[name] = record
        return self.updated("AssociateIdentityProviderConfig")

    def describe_identity_provider_config(self) -> ActionResult:
        return ActionResult({"identityProviderConfig": {"oidc": self._identity_provider}})

    def disassociate_identity_provider_config(self) -> ActionResult:
        del self.cluster.identity_providers[self._identity_provider["identityProviderConfigName"]]
        return self.updated("DisassociateIdentityProviderConfig")

    @property
    def _identity_provider(self) -> Record:
        if (name := self.params["identityProviderConfig"]["name"]) not in self.cluster.identity_providers:
            raise not_found(f"No identity provider {name} in cluster {self.cluster_name}.")
        return self.cluster.identity_providers[name]
