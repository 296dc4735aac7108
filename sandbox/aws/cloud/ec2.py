"""moto's EC2, with placement groups, capacity reservations, and the user's ids for existing networks."""

import uuid
from collections import defaultdict
from contextlib import AbstractContextManager, nullcontext
from typing import Any
from unittest import mock

from moto.core.responses import ActionResult, EmptyResult
from moto.core.utils import utcnow
from moto.ec2.exceptions import EC2ClientError
from moto.ec2.models.instance_types import INSTANCE_TYPES
from moto.ec2.models.security_groups import SecurityGroupRule
from moto.ec2.responses import EC2Response
from moto.ec2.utils import EC2_PREFIX_TO_RESOURCE, EC2_RESOURCE_TO_PREFIX

from gpuyard.sandbox.aws import ACCOUNT, EXISTING_ID_TAG
from gpuyard.sandbox.aws.cloud.service import Record

# Placement groups and capacity reservations: by region, then by name or id.
PLACEMENT_GROUPS: defaultdict[str, dict[str, Record]] = defaultdict(dict)
RESERVATIONS: defaultdict[str, dict[str, Record]] = defaultdict(dict)

# moto tags only the kinds of id that it knows.
EC2_RESOURCE_TO_PREFIX.update({"placement-group": "pg", "capacity-reservation": "cr"})
EC2_PREFIX_TO_RESOURCE.update({"pg": "placement-group", "cr": "capacity-reservation"})

# moto forgets the description of a rule that names a group, and every refresh would find a change.
mock.patch.object(
    SecurityGroupRule, "description", property(lambda rule: (rule.source_group | rule.ip_range).get("Description"))
).start()


class Ec2(EC2Response):
    """The EC2 API. Each method is named after the operation that it answers."""

    def create_vpc(self) -> ActionResult:
        with self._with_existing_id("vpc"):
            return super().create_vpc()

    def create_subnet(self) -> ActionResult:
        with self._with_existing_id("subnet"):
            return super().create_subnet()

    def create_security_group(self) -> ActionResult:
        with self._with_existing_id("security-group"):
            return super().create_security_group()

    def create_launch_template(self) -> ActionResult:
        """Removes the template's own tags from its data, where moto puts them and they would show as drift."""
        result = super().create_launch_template()
        template = self.ec2_backend.get_launch_template_by_name(self.params["LaunchTemplateName"])
        data = template.default_version().data
        data["TagSpecifications"] = [
            each for each in data.get("TagSpecifications", []) if each["ResourceType"] != "launch-template"
        ]
        return result

    def describe_launch_templates(self) -> ActionResult:
        """Shows the templates' current tags. moto shows those that they were created with."""
        for template in self.ec2_backend.launch_templates.values():
            template.tags = template.get_tags()
        return super().describe_launch_templates()

    def describe_instance_type_offerings(self) -> ActionResult:
        """Offers a type that moto does not know in every zone. Only a real account can say where it is sold."""
        filters, place = self._filters_from_querystring(), self._get_param("LocationType")
        offerings = list(self.ec2_backend.describe_instance_type_offerings(place, filters))
        zones = self.ec2_backend.describe_availability_zones() if place == "availability-zone" else []
        for name in sorted(set(filters.get("instance-type", ())) - set(INSTANCE_TYPES)):
            offerings += [{"InstanceType": name, "LocationType": place, "Location": zone.name} for zone in zones]
        return ActionResult({"InstanceTypeOfferings": offerings})

    def describe_prefix_lists(self) -> ActionResult:
        """Adds the lists' CIDR ranges, which moto leaves out."""
        reply: Any = super().describe_prefix_lists()
        for each in reply.result["PrefixLists"]:
            each.cidrs = [entry["Cidr"] for entry in each.entries.get(1, ())]
        return ActionResult(reply.result)

    def create_placement_group(self) -> ActionResult:
        name = self.params["GroupName"]
        if name in PLACEMENT_GROUPS[self.region]:
            raise EC2ClientError("InvalidPlacementGroup.Duplicate", f"The placement group '{name}' already exists.")
        identifier = self._new_id("placement-group")
        group = {**self.params, "GroupId": identifier, "GroupArn": self._arn(f"placement-group/{name}")}
        PLACEMENT_GROUPS[self.region][name] = group = group | {"State": "available"}
        return ActionResult({"PlacementGroup": self._tagged(group, "GroupId")})

    def describe_placement_groups(self) -> ActionResult:
        groups = _select(PLACEMENT_GROUPS[self.region], self.params.get("GroupNames"), "InvalidPlacementGroup.Unknown")
        return ActionResult({"PlacementGroups": [self._tagged(group, "GroupId") for group in groups]})

    def delete_placement_group(self) -> ActionResult:
        [group] = _select(PLACEMENT_GROUPS[self.region], [self.params["GroupName"]], "InvalidPlacementGroup.Unknown")
        del PLACEMENT_GROUPS[self.region][group["GroupName"]]
        self.ec2_backend.tags.pop(group["GroupId"], None)
        return EmptyResult()

    def create_capacity_reservation(self) -> ActionResult:
        identifier, count = self._new_id("capacity-reservation"), self.params["InstanceCount"]
        RESERVATIONS[self.region][identifier] = reservation = {
            "Tenancy": "default",
            "EndDateType": "unlimited",
            "InstanceMatchCriteria": "open",
            **self.params,
            "CapacityReservationId": identifier,
            "CapacityReservationArn": self._arn(f"capacity-reservation/{identifier}"),
            "OwnerId": ACCOUNT,
            "ReservationType": "default",
            "State": "active",
            "StartDate": utcnow(),
            "TotalInstanceCount": count,
            "AvailableInstanceCount": count,
        }
        return ActionResult({"CapacityReservation": self._tagged(reservation, "CapacityReservationId")})

    def describe_capacity_reservations(self) -> ActionResult:
        found = self._reservations(self.params.get("CapacityReservationIds"))
        return ActionResult({"CapacityReservations": [self._tagged(one, "CapacityReservationId") for one in found]})

    def cancel_capacity_reservation(self) -> ActionResult:
        [reservation] = self._reservations([self.params["CapacityReservationId"]])
        reservation.update(State="cancelled", AvailableInstanceCount=0)
        return ActionResult({"Return": True})

    def _with_existing_id(self, kind: str) -> AbstractContextManager[object]:
        wanted = self._parse_tag_specification().get(kind, {}).get(EXISTING_ID_TAG)
        # moto makes a region's default VPC on first use, and would give that the id too.
        assert self.ec2_backend
        name = kind.replace("-", "_")
        return mock.patch(f"moto.ec2.models.{name}s.random_{name}_id", return_value=wanted) if wanted else nullcontext()

    def _reservations(self, ids: list[str] | None) -> list[Record]:
        return _select(RESERVATIONS[self.region], ids, "InvalidCapacityReservationId.NotFound")

    def _new_id(self, kind: str) -> str:
        identifier = f"{EC2_RESOURCE_TO_PREFIX[kind]}-{uuid.uuid4().hex[:17]}"
        self.ec2_backend.create_tags([identifier], self._parse_tag_specification().get(kind, {}))
        return identifier

    def _arn(self, resource: str) -> str:
        return f"arn:{self.partition}:ec2:{self.region}:{ACCOUNT}:{resource}"

    def _tagged(self, record: Record, id_key: str) -> Record:
        tags = self.ec2_backend.tags[record[id_key]]
        return record | {"Tags": [{"Key": key, "Value": value} for key, value in tags.items()]}


def _select(records: dict[str, Record], keys: list[str] | None, error_code: str) -> list[Any]:
    for missing in sorted(set(keys or []) - records.keys()):
        raise EC2ClientError(error_code, f"'{missing}' does not exist")
    return [records[key] for key in keys or records]
