"""EKS add-ons. They are recorded and not checked or run, because only AWS knows their names, versions and schemas."""

import uuid

import yaml
from moto.core.responses import ActionResult

from gpuyard.sandbox.aws.cloud.eks_access import Access
from gpuyard.sandbox.aws.cloud.eks_state import in_use, invalid
from gpuyard.sandbox.aws.cloud.service import Record

UNPINNED_VERSION = "v0.0.0-eksbuild.1"


class Addons(Access):
    """The EKS operations on add-ons."""

    def create_addon(self) -> ActionResult:
        name = self.params["addonName"]
        if name in self.cluster.addons:
            raise in_use(f"Addon {name} already exists.")
        addon = self.new_record(
            addonArn=self.arn(f"addon/{self.cluster_name}/{name}/{uuid.uuid4()}"),
            addonVersion=UNPINNED_VERSION,
            status="ACTIVE",
            health={"issues": []},
            namespaceConfig={"namespace": "kube-system"},
            podIdentityAssociations=[],
        )
        addon.update(self.requested("addonName", "tags", "namespaceConfig"))
        self._apply_request(addon)
        self.cluster.addons[name] = addon
        return self.describe_addon()

    def describe_addon(self) -> ActionResult:
        return ActionResult({"addon": self._addon})

    def list_addons(self) -> ActionResult:
        return ActionResult({"addons": list(self.cluster.addons)})

    def update_addon(self) -> ActionResult:
        self._apply_request(self._addon)
        return self.updated("AddonUpdate")

    def delete_addon(self) -> ActionResult:
        self._replace_pod_identities(self._addon, [])
        return ActionResult({"addon": self.cluster.addons.pop(self.params["addonName"])})

    @property
    def _addon(self) -> Record:
        return self.find(self.cluster.addons, "addonName")

    def _apply_request(self, addon: Record) -> None:
        try:
            yaml.safe_load(self.params.get("configurationValues") or "")
        except yaml.YAMLError as error:
            raise invalid(f"The configuration values are neither JSON nor YAML: {error}") from error
        if (identities := self.params.get("podIdentityAssociations")) is not None:
            self._replace_pod_identities(addon, identities)
        addon.update(self.requested("addonVersion", "serviceAccountRoleArn", "configurationValues"))

    def _replace_pod_identities(self, addon: Record, identities: list[Record]) -> None:
        for arn in addon["podIdentityAssociations"]:
            self.cluster.pod_identities.pop(arn.rpartition("/")[2], None)
        owner = {"namespace": addon["namespaceConfig"]["namespace"], "ownerArn": addon["addonArn"]}
        addon["podIdentityAssociations"] = [
            self.add_pod_identity(**owner, **identity)["associationArn"] for identity in identities
        ]
