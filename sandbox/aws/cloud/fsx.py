"""FSx for Lustre and its links to S3. moto's file systems have no lifecycle, network or mount name."""

import uuid
from collections import defaultdict
from typing import Any

from moto.core.exceptions import ServiceException
from moto.core.responses import ActionResult, EmptyResult
from moto.core.utils import utcnow

from gpuyard.sandbox.aws import ACCOUNT
from gpuyard.sandbox.aws.cloud.iam import existing_id
from gpuyard.sandbox.aws.cloud.service import Record, Service

LNET_PORT = 988
THROUGHPUTS = {"PERSISTENT_1": (12, 40, 50, 100, 200), "PERSISTENT_2": (125, 250, 500, 1000)}

# File systems and their links to S3: by region, then by id.
FILE_SYSTEMS: defaultdict[str, dict[str, Record]] = defaultdict(dict)
LINKS: defaultdict[str, dict[str, Record]] = defaultdict(dict)


class Fsx(Service):
    """The FSx API, for Lustre file systems and their data repository associations."""

    NAME = "fsx"

    def create_file_system(self) -> ActionResult:
        if self.params["FileSystemType"] != "LUSTRE":
            raise ServiceException("BadRequest", "The sandbox has FSx only for Lustre.")
        [subnet] = self.subnets(self.params["SubnetIds"], "InvalidNetworkSettings")
        groups = [self.ec2.get_security_group_from_id(group) for group in self.params.get("SecurityGroupIds") or []]
        if groups and not any(_admits_lnet(rule) for group in groups if group for rule in group.ingress_rules):
            message = f"The provided security groups do not permit Lustre LNET network traffic on port {LNET_PORT}"
            raise ServiceException("InvalidNetworkSettings", message)

        identifier = existing_id(self.params.get("Tags")) or f"fs-{uuid.uuid4().hex[:17]}"
        system = {
            "StorageType": "SSD",
            "FileSystemTypeVersion": "2.15",
            "Tags": [],
            **self.params,
            "FileSystemId": identifier,
            "ResourceARN": self.arn(f"file-system/{identifier}"),
            "DNSName": f"{identifier}.fsx.{self.region}.amazonaws.com",
            "OwnerId": ACCOUNT,
            "VpcId": subnet.vpc_id,
            "Lifecycle": "AVAILABLE",
            "CreationTime": utcnow(),
            "LustreConfiguration": {
                "DeploymentType": "SCRATCH_1",
                "DataCompressionType": "NONE",
                "WeeklyMaintenanceStartTime": "7:03:00",
                "LogConfiguration": {"Level": "DISABLED"},
                "MountName": uuid.uuid4().hex[:8],
                **(self.params.get("LustreConfiguration") or {}),
            },
        }
        _check_size(system)
        FILE_SYSTEMS[self.region][identifier] = system
        return ActionResult({"FileSystem": system})

    def describe_file_systems(self) -> ActionResult:
        ids = self.params.get("FileSystemIds") or FILE_SYSTEMS[self.region]
        return ActionResult({"FileSystems": [self._system(identifier) for identifier in ids]})

    def update_file_system(self) -> ActionResult:
        system = self._system(self.params["FileSystemId"])
        lustre = system["LustreConfiguration"] | (self.params.get("LustreConfiguration") or {})
        changed = system | self.requested("StorageCapacity", "FileSystemTypeVersion") | {"LustreConfiguration": lustre}
        if changed["StorageCapacity"] < system["StorageCapacity"]:
            raise ServiceException("BadRequest", "Storage capacity can only be increased.")
        _check_size(changed)
        system.update(changed)
        return ActionResult({"FileSystem": system})

    def delete_file_system(self) -> ActionResult:
        identifier = self._system(self.params["FileSystemId"])["FileSystemId"]
        del FILE_SYSTEMS[self.region][identifier]
        return ActionResult({"FileSystemId": identifier, "Lifecycle": "DELETING"})

    def create_data_repository_association(self) -> ActionResult:
        system = self._system(self.params["FileSystemId"])
        if system["LustreConfiguration"]["DeploymentType"] == "SCRATCH_1":
            raise ServiceException("UnsupportedOperation", "SCRATCH_1 has no data repository associations.")
        identifier = f"dra-{uuid.uuid4().hex[:17]}"
        LINKS[self.region][identifier] = link = {
            "ImportedFileChunkSize": 1024,
            "Tags": [],
            **self.params,
            "AssociationId": identifier,
            "ResourceARN": self.arn(f"association/{system['FileSystemId']}/{identifier}"),
            "Lifecycle": "AVAILABLE",
        }
        return ActionResult({"Association": link})

    def describe_data_repository_associations(self) -> ActionResult:
        links = LINKS[self.region]
        found = [links[key] for key in self.params.get("AssociationIds") or links if key in links]
        for wanted in self.params.get("Filters") or []:
            found = [
                link for link in found if wanted["Name"] != "file-system-id" or link["FileSystemId"] in wanted["Values"]
            ]
        return ActionResult({"Associations": found})

    def update_data_repository_association(self) -> ActionResult:
        self._link.update(self.requested("ImportedFileChunkSize", "S3"))
        return ActionResult({"Association": self._link})

    def delete_data_repository_association(self) -> ActionResult:
        return ActionResult(LINKS[self.region].pop(self._link["AssociationId"]) | {"Lifecycle": "DELETING"})

    def list_tags_for_resource(self) -> ActionResult:
        return ActionResult({"Tags": self._tagged["Tags"]})

    def tag_resource(self) -> ActionResult:
        self._retag([tag["Key"] for tag in self.params["Tags"]], self.params["Tags"])
        return EmptyResult()

    def untag_resource(self) -> ActionResult:
        self._retag(self.params["TagKeys"], [])
        return EmptyResult()

    def _retag(self, removed: list[str], added: list[Record]) -> None:
        self._tagged["Tags"] = [tag for tag in self._tagged["Tags"] if tag["Key"] not in removed] + added

    @property
    def _tagged(self) -> Record:
        identifier = self.params["ResourceARN"].rpartition("/")[2]
        return LINKS[self.region].get(identifier) or self._system(identifier)

    @property
    def _link(self) -> Record:
        if self.params["AssociationId"] not in LINKS[self.region]:
            raise ServiceException("DataRepositoryAssociationNotFound", "No such data repository association.")
        return LINKS[self.region][self.params["AssociationId"]]

    def _system(self, identifier: str) -> Record:
        if identifier not in FILE_SYSTEMS[self.region]:
            raise ServiceException("FileSystemNotFound", f"File system '{identifier}' does not exist.")
        return FILE_SYSTEMS[self.region][identifier]


def _admits_lnet(rule: Any) -> bool:
    return rule.ip_protocol == "-1" or (
        rule.ip_protocol in ("tcp", "6") and int(rule.from_port) <= LNET_PORT <= int(rule.to_port)
    )


def _check_size(system: Record) -> None:
    lustre, size = system["LustreConfiguration"], system["StorageCapacity"]
    deployment = lustre["DeploymentType"]
    if system["StorageType"] == "SSD" and deployment != "SCRATCH_1" and size != 1200 and size % 2400:
        raise ServiceException("BadRequest", f"{size} GiB is neither 1200 nor a multiple of 2400.")
    if deployment not in THROUGHPUTS and lustre.get("PerUnitStorageThroughput"):
        raise ServiceException("BadRequest", f"{deployment} takes no throughput.")
    if deployment in THROUGHPUTS and lustre.get("PerUnitStorageThroughput") not in THROUGHPUTS[deployment]:
        raise ServiceException("BadRequest", f"{deployment} needs a throughput among {THROUGHPUTS[deployment]}.")
