"""The Auto Scaling groups that EKS makes for its node groups: their tags, and their suspended processes."""

from moto.core.exceptions import ServiceException
from moto.core.responses import ActionResult, EmptyResult

from gpuyard.sandbox.aws.cloud.eks_state import CLUSTERS
from gpuyard.sandbox.aws.cloud.service import Record, Service

FILTERS = {"auto-scaling-group": "ResourceId", "key": "Key", "value": "Value"}
MAX_TAGS, MAX_KEY_LENGTH, MAX_VALUE_LENGTH = 50, 128, 256


class AutoScaling(Service):
    """The Auto Scaling API, for the groups behind EKS's node groups."""

    NAME = "autoscaling"

    def create_or_update_tags(self) -> ActionResult:
        for tag in self.params["Tags"]:
            tags = self._group(tag["ResourceId"])["tags"]
            if len(tag["Key"]) > MAX_KEY_LENGTH or len(tag.get("Value", "")) > MAX_VALUE_LENGTH:
                raise ServiceException("ValidationError", f"The key or the value of tag {tag['Key']} is too long")
            if len(tags.keys() | {tag["Key"]}) > MAX_TAGS:
                raise ServiceException("ValidationError", f"A group may have at most {MAX_TAGS} tags")
            tags[tag["Key"]] = tag
        return EmptyResult()

    def delete_tags(self) -> ActionResult:
        for tag in self.params["Tags"]:
            self._group(tag["ResourceId"])["tags"].pop(tag["Key"], None)
        return EmptyResult()

    def describe_tags(self) -> ActionResult:
        tags = [tag for group in self._groups.values() for tag in group["tags"].values()]
        for wanted in self.params.get("Filters") or []:
            tags = [tag for tag in tags if tag[FILTERS[wanted["Name"]]] in wanted["Values"]]
        return ActionResult({"Tags": tags})

    def suspend_processes(self) -> ActionResult:
        self._group(self.params["AutoScalingGroupName"])["suspended"].update(self.params["ScalingProcesses"])
        return EmptyResult()

    def resume_processes(self) -> ActionResult:
        self._group(self.params["AutoScalingGroupName"])["suspended"].difference_update(self.params["ScalingProcesses"])
        return EmptyResult()

    def describe_auto_scaling_groups(self) -> ActionResult:
        groups = [
            {
                "AutoScalingGroupName": name,
                "SuspendedProcesses": [{"ProcessName": each} for each in sorted(group["suspended"])],
                "Tags": list(group["tags"].values()),
            }
            for name, group in self._groups.items()
            if name in (self.params.get("AutoScalingGroupNames") or [name])
        ]
        return ActionResult({"AutoScalingGroups": groups})

    @property
    def _groups(self) -> dict[str, Record]:
        return {
            group["name"]: group
            for cluster in CLUSTERS[self.region].values()
            for node_group in cluster.node_groups.values()
            for group in node_group["resources"]["autoScalingGroups"]
        }

    def _group(self, name: str) -> Record:
        if name not in self._groups:
            raise ServiceException("ValidationError", f"AutoScalingGroup name not found: {name}")
        return self._groups[name]
