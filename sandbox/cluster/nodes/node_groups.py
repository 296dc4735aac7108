"""The machines that EKS would run for a managed node group."""

import re
from base64 import b64decode
from collections.abc import Sequence

from gpuyard.kube.client import Json
from gpuyard.sandbox.cluster.fields import dig
from gpuyard.sandbox.cluster.nodes.hosts import Host
from gpuyard.sandbox.cluster.nodes.instances import INSTANCE_TYPE, POOL, ZONE, Pool, instance_hardware, nodes_from_zero
from gpuyard.spec.catalog import instance_type

EFFECTS = {"NO_SCHEDULE": "NoSchedule", "NO_EXECUTE": "NoExecute", "PREFER_NO_SCHEDULE": "PreferNoSchedule"}
AUTOSCALER_TAGS = "k8s.io/cluster-autoscaler/"
# nodeadm's `instance.localStorage`, in JSON or YAML.
LOCAL_DISKS = re.compile(r'strategy"?:\s*"?RAID0')


def group_pool(group: Json, template: Json, region: str, zones: Sequence[str]) -> Pool:
    """The pool of a node group, with its hosts spread over `zones`. An empty GPU group gets hosts for the rehearsal."""
    name, sizes = group.get("labels", {}).get(POOL, "system"), group["scalingConfig"]
    in_each_zone = [group_host(name, group, template, region, zone) for zone in zones]
    count = sizes["desiredSize"]
    if not count and not _is_expired_block(group):
        count = min(nodes_from_zero(in_each_zone[0].hardware), sizes["maxSize"])
    hosts = [in_each_zone[index % len(zones)] for index in range(count)]
    return Pool(name, _instance_types(group, template), hosts, from_zero=count > sizes["desiredSize"])


def group_host(name: str, group: Json, template: Json, region: str, zone: str) -> Host:
    """One host of a node group, from the group and its launch template's data."""
    kind = instance_type(_instance_types(group, template)[0])
    user_data = b64decode(template.get("UserData", "")).decode(errors="replace")
    disks = [dig(mapping, "Ebs.VolumeSize", 0) for mapping in template.get("BlockDeviceMappings", [])]
    hardware = instance_hardware(
        kind,
        ami_type="CUSTOM" if template.get("ImageId") else group["amiType"],
        user_data=user_data,
        efa_cards=[
            interface.get("NetworkCardIndex", 0)
            for interface in template.get("NetworkInterfaces", [])
            if interface.get("InterfaceType", "").startswith("efa")
        ],
        root_gib=max(disks, default=0) or group.get("diskSize", 0),
        local_disks=bool(LOCAL_DISKS.search(user_data)),
        max_pods=min(kind.max_pods, 110 if kind.vcpus < 30 else 250),
    )
    labels = {
        INSTANCE_TYPE: kind.name,
        "topology.kubernetes.io/region": region,
        ZONE: zone,
        "eks.amazonaws.com/nodegroup": group["nodegroupName"],
        "eks.amazonaws.com/capacityType": group.get("capacityType", "ON_DEMAND"),
    }
    taints = tuple(taint | {"effect": EFFECTS[taint["effect"]]} for taint in group.get("taints", []))
    return Host(name, hardware, labels | group.get("labels", {}), taints)


def _instance_types(group: Json, template: Json) -> list[str]:
    return [template["InstanceType"]] if template.get("InstanceType") else list(group["instanceTypes"])


def _is_expired_block(group: Json) -> bool:
    """Whether an empty group belongs to a Capacity Block that is over, which shows in its having no autoscaler tags."""
    autoscaled = any(key.startswith(AUTOSCALER_TAGS) for key in group.get("tags", {}))
    return group.get("capacityType") == "CAPACITY_BLOCK" and not autoscaled
