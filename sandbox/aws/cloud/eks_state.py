"""The state of the sandbox's EKS. moto's own EKS has no add-ons, access entries or updates, and invents defaults that
would show as drift.
"""

import uuid
from collections import defaultdict
from dataclasses import dataclass, field

from moto.core.exceptions import ServiceException
from moto.core.responses import ActionResult
from moto.core.utils import utcnow

from gpuyard.sandbox.aws.cloud.service import Record, Service


@dataclass
class Cluster:
    """One EKS cluster's description, and the resources that belong to it."""

    record: Record
    node_groups: dict[str, Record] = field(default_factory=dict)
    addons: dict[str, Record] = field(default_factory=dict)
    access_entries: dict[str, Record] = field(default_factory=dict)
    pod_identities: dict[str, Record] = field(default_factory=dict)
    identity_providers: dict[str, Record] = field(default_factory=dict)
    updates: dict[str, Record] = field(default_factory=dict)


# The simulated EKS clusters: by region, then by name.
CLUSTERS: defaultdict[str, dict[str, Cluster]] = defaultdict(dict)


def invalid(message: str) -> ServiceException:
    """EKS's error for an invalid parameter."""
    return ServiceException("InvalidParameterException", message)


def in_use(message: str) -> ServiceException:
    """EKS's error for a resource that exists already or is in use."""
    return ServiceException("ResourceInUseException", message)


def not_found(message: str) -> ServiceException:
    """EKS's error for a resource that does not exist."""
    return ServiceException("ResourceNotFoundException", message)


class EksService(Service):
    """The base of the classes that answer EKS's operations. Its properties refer to the current request."""

    NAME = "eks"

    @property
    def cluster_name(self) -> str:
        return str(self.params.get("clusterName") or self.params["name"])

    @property
    def cluster(self) -> Cluster:
        if self.cluster_name not in CLUSTERS[self.region]:
            raise not_found(f"No cluster found for name: {self.cluster_name}.")
        return CLUSTERS[self.region][self.cluster_name]

    def find(self, records: dict[str, Record], key: str) -> Record:
        """The record that the request's parameter `key` names."""
        if self.params[key] not in records:
            raise not_found(f"No {key} {self.params[key]} in cluster {self.cluster_name}.")
        return records[self.params[key]]

    def new_record(self, **fields: object) -> Record:
        """A new record of the request's cluster, with timestamps and no tags."""
        now = utcnow()
        return {"clusterName": self.cluster_name, "createdAt": now, "modifiedAt": now, "tags": {}, **fields}

    def updated(self, kind: str) -> ActionResult:
        """Records an update that has already succeeded, and returns the reply that describes it."""
        update = {"id": str(uuid.uuid4()), "status": "Successful", "type": kind, "createdAt": utcnow(), "errors": []}
        self.cluster.updates[str(update["id"])] = update
        return ActionResult({"update": update})
