"""Managed node groups, with the refusals that the EKS user guide and API reference document."""

import base64
import email
import uuid
from typing import Any

from moto.core.responses import ActionResult

from gpuyard.sandbox.aws.cloud.ec2 import RESERVATIONS
from gpuyard.sandbox.aws.cloud.eks_access import Access
from gpuyard.sandbox.aws.cloud.eks_state import in_use, invalid
from gpuyard.sandbox.aws.cloud.service import Record

SETTINGS = "scalingConfig", "updateConfig", "nodeRepairConfig"
MAX_USER_DATA_BYTES = 16 * 1024


class NodeGroups(Access):
    """The EKS operations on managed node groups."""

    def create_nodegroup(self) -> ActionResult:
        name, identifier = self.params["nodegroupName"], uuid.uuid4()
        if name in self.cluster.node_groups:
            raise in_use(f"NodeGroup already exists with name {name} and cluster name {self.cluster_name}")
        if not self.role_trusts(self.params["nodeRole"], "ec2.amazonaws.com"):
            raise invalid(f"The node role {self.params['nodeRole']} does not exist or does not trust EC2.")
        vpc = self.cluster.record["resourcesVpcConfig"]["vpcId"]
        if any(subnet.vpc_id != vpc for subnet in self.subnets(self.params["subnets"], "InvalidParameterException")):
            raise invalid(f"Subnets specified must belong to the VPC: {vpc}")

        group = self.new_record(
            nodegroupArn=self.arn(f"nodegroup/{self.cluster_name}/{name}/{identifier}"),
            status="ACTIVE",
            health={"issues": []},
            resources={"autoScalingGroups": [{"name": f"eks-{name}-{identifier}", "tags": {}, "suspended": set()}]},
            amiType="AL2023_x86_64_STANDARD",
            capacityType="ON_DEMAND",
            updateConfig={"maxUnavailable": 1},
            labels={},
            taints=[],
        )
        group.update(self.requested("nodegroupName", "nodeRole", "subnets", "instanceTypes", "amiType", "capacityType"))
        group.update(self.requested("diskSize", "remoteAccess", "labels", "taints", "tags", *SETTINGS))
        group.update(self._versions(group))
        if group["version"] != (version := self.cluster.record["version"]):
            raise invalid(f"A new node group must have the cluster's Kubernetes version, {version}")
        _check_sizes(group["scalingConfig"])
        if issue := self._launch_issue(group):
            group.update(status="CREATE_FAILED", health={"issues": [issue]})
        self.cluster.node_groups[name] = group
        if group["nodeRole"] not in self.cluster.access_entries:
            self.add_access_entry(group["nodeRole"], type="EC2_LINUX", madeByEks=True)
        return self.describe_nodegroup()

    def describe_nodegroup(self) -> ActionResult:
        return ActionResult({"nodegroup": self._group})

    def list_nodegroups(self) -> ActionResult:
        return ActionResult({"nodegroups": list(self.cluster.node_groups)})

    def update_nodegroup_config(self) -> ActionResult:
        group, labels, taints = self._group, self.params.get("labels") or {}, self.params.get("taints") or {}
        sizes = group["scalingConfig"] | (self.params.get("scalingConfig") or {})
        _check_sizes(sizes)
        group.update(self.requested(*SETTINGS), scalingConfig=sizes)
        remaining = {key: value for key, value in group["labels"].items() if key not in labels.get("removeLabels", [])}
        group["labels"] = remaining | labels.get("addOrUpdateLabels", {})
        added = taints.get("addOrUpdateTaints", [])
        gone = {(taint["key"], taint["effect"]) for taint in taints.get("removeTaints", []) + added}
        group["taints"] = [taint for taint in group["taints"] if (taint["key"], taint["effect"]) not in gone] + added
        return self.updated("ConfigUpdate")

    def update_nodegroup_version(self) -> ActionResult:
        self._group.update(self._versions(self._group))
        return self.updated("VersionUpdate")

    def delete_nodegroup(self) -> ActionResult:
        role = self._group["nodeRole"]
        group = self.cluster.node_groups.pop(self.params["nodegroupName"])
        still_used = any(other["nodeRole"] == role for other in self.cluster.node_groups.values())
        if not still_used and self.cluster.access_entries.get(role, {}).get("madeByEks"):
            del self.cluster.access_entries[role]
        return ActionResult({"nodegroup": group})

    @property
    def _group(self) -> Record:
        return self.find(self.cluster.node_groups, "nodegroupName")

    def _launch_issue(self, group: Record) -> Record | None:
        """The group's health issue, if it launches into a capacity reservation that exists and is too small."""
        if not (template := group.get("launchTemplate")):
            return None
        data = self.ec2.launch_templates[template["id"]].get_version(template["version"]).data
        target = data.get("CapacityReservationSpecification", {}).get("CapacityReservationTarget", {})
        reservation = RESERVATIONS[self.region].get(target.get("CapacityReservationId"))
        if not reservation or reservation["AvailableInstanceCount"] >= group["scalingConfig"]["desiredSize"]:
            return None
        message = "ReservationCapacityExceeded - The reservation does not have enough capacity for this request."
        return {"code": "AsgInstanceLaunchFailures", "message": message, "resourceIds": []}

    def _versions(self, group: Record) -> Record:
        """The Kubernetes version, AMI release and launch template that the request gives the group."""
        newest = self.cluster.record["version"]
        version = self.params.get("version") or newest
        if minor(version) > minor(newest):
            raise invalid(f"Nodegroup Kubernetes version {version} is newer than the cluster's, {newest}")
        release = self.params.get("releaseVersion") or f"{version}.0-00000000"
        if group["amiType"].startswith("AL") and not release.startswith(f"{version}."):
            raise invalid(f"Requested release version {release} is not valid for kubernetes version {version}.")
        found = {"version": version, "releaseVersion": release}
        if not (wanted := self.params.get("launchTemplate") or group.get("launchTemplate")):
            return {"instanceTypes": ["t3.medium"], "diskSize": 20} | group | found

        by_id = "id" in wanted
        templates = self.ec2.launch_templates.values()
        template = next((t for t in templates if (t.id == wanted["id"] if by_id else t.name == wanted["name"])), None)
        if template is None:
            raise invalid(f"Launch template could not be found: {wanted}")
        if group.get("launchTemplate", {}).get("id", template.id) != template.id:
            raise invalid("A node group can move only to another version of the same launch template.")
        chosen = template.get_version(wanted.get("version", "$Default"))
        if problem := _template_problem(group, chosen.data):
            raise invalid(f"Launch template {template.name}: {problem}")
        if chosen.image_id and self.requested("version", "releaseVersion"):
            raise invalid("You cannot specify a version or releaseVersion when the launch template has an image id.")
        if chosen.image_id:
            found.update(amiType="CUSTOM", releaseVersion=chosen.image_id)
        return found | {"launchTemplate": {"id": template.id, "name": template.name, "version": str(chosen.number)}}


def minor(version: str) -> int:
    """The minor number of a Kubernetes version: 34 for `1.34`."""
    return int(version.split(".")[1])


def _check_sizes(sizes: Record) -> None:
    low, desired, high = sizes["minSize"], sizes["desiredSize"], sizes["maxSize"]
    if low > desired:
        raise invalid(f"Minimum capacity {low} can't be greater than desired size {desired}")
    if desired > high or high < 1:
        raise invalid(f"Desired capacity {desired} can't be greater than max size {high}, which must be at least 1")


def _template_problem(group: Record, data: dict[str, Any]) -> str | None:
    interfaces = data.get("NetworkInterfaces", [])
    user_data = base64.b64decode(str(data.get("UserData") or ""))
    is_amazon_linux = group["amiType"].startswith("AL") and not data.get("ImageId")
    is_block = group["capacityType"] == "CAPACITY_BLOCK"
    market = data.get("InstanceMarketOptions", {}).get("MarketType")
    problems = {
        "the disk size and remote access must be set in it, not on the node group": (
            "diskSize" in group or "remoteAccess" in group
        ),
        "it may not name an instance profile": data.get("IamInstanceProfile"),
        "it may not name a subnet": any(interface.get("SubnetId") for interface in interfaces),
        "it may not set a shutdown behaviour": data.get("InstanceInitiatedShutdownBehavior"),
        "it names an instance type, and so does the node group": data.get("InstanceType") and "instanceTypes" in group,
        "it has security groups both on the instance and on interfaces": interfaces and data.get("SecurityGroupIds"),
        "it names an image, so the AMI type must be CUSTOM": (
            data.get("ImageId") and group["amiType"] not in ("CUSTOM", "AL2023_x86_64_STANDARD")
        ),
        "the AMI type is CUSTOM, but it names no image": group["amiType"] == "CUSTOM" and not data.get("ImageId"),
        "its market type must be capacity-block for a Capacity Block, and unset otherwise": (
            market != ("capacity-block" if is_block else None)
        ),
        "its user data is larger than 16 KB": len(user_data) > MAX_USER_DATA_BYTES,
        "its user data is not in the MIME multipart format": (
            user_data and is_amazon_linux and not email.message_from_bytes(user_data).is_multipart()
        ),
    }
    return next((problem for problem, found in problems.items() if found), None)
