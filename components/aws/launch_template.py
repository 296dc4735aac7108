"""The launch template of a managed pool."""

from base64 import b64encode
from typing import Any

import pulumi

from gpuyard.components.aws.efa import EfaNetwork
from gpuyard.components.aws.target import EksTarget
from gpuyard.components.aws.user_data import user_data
from gpuyard.spec.resolved import Pool
from gpuyard.spec.sites.eks import nodes as eks_nodes

ROOT_DEVICE = "/dev/xvda"


def template_arguments(pool: Pool, target: EksTarget, efa: EfaNetwork | None) -> dict[str, Any]:
    """The launch template's arguments, except its tags. A change to any of them replaces the nodes."""
    disk = {
        "volume_size": eks_nodes.disk_gib(pool),
        "volume_type": "gp3",
        "throughput": eks_nodes.root_throughput(pool),
        "encrypted": "true",
        "delete_on_termination": "true",
    }
    text = user_data(_node_config(pool, target), pool, target)
    arguments: dict[str, Any] = {
        "block_device_mappings": [{"device_name": ROOT_DEVICE, "ebs": disk}],
        # With a hop limit of one, only the host's network, and no ordinary pod, reaches the node's credentials.
        "metadata_options": {"http_endpoint": "enabled", "http_tokens": "required", "http_put_response_hop_limit": 1},
        "user_data": text.apply(lambda document: b64encode(document.encode()).decode()),
    }
    if ami := eks_nodes.own_ami(pool):
        arguments["image_id"] = ami
    return arguments | _network(pool, target, efa) | _capacity(pool)


def _network(pool: Pool, target: EksTarget, efa: EfaNetwork | None) -> dict[str, Any]:
    if not efa:
        return {"vpc_security_group_ids": [target.security_group_id]}
    interfaces = [
        {
            "network_card_index": each.card,
            "device_index": each.device,
            "interface_type": each.kind,
            "security_groups": [target.security_group_id, efa.security_group_id],
            "delete_on_termination": "true",
        }
        for each in eks_nodes.efa_interfaces(pool)
    ]
    placement = {"placement": {"group_name": efa.placement_group}} if efa.placement_group is not None else {}
    return {"network_interfaces": interfaces, **placement}


def _capacity(pool: Pool) -> dict[str, Any]:
    capacity, arguments = pool.spec.capacity, dict[str, Any]()
    if capacity.reserved:
        wanted = {"capacity_reservation_target": {"capacity_reservation_id": capacity.reserved}}
        arguments["capacity_reservation_specification"] = wanted
    if capacity.placement_group:
        arguments["placement"] = {"group_name": capacity.placement_group}
    if capacity.block:
        arguments["instance_market_options"] = {"market_type": "capacity-block"}
        arguments["instance_type"] = pool.instance_types[0].name
    return arguments


def _node_config(pool: Pool, target: EksTarget) -> dict[str, Any]:
    """The spec of the NodeConfig that nodeadm reads at a node's first boot."""
    config: dict[str, Any] = {}
    if eks_nodes.uses_local_disks(pool):
        config["instance"] = {"localStorage": {"strategy": "RAID0"}}
    if eks_nodes.own_ami(pool):
        # EKS adds nothing to the user data of a custom AMI, so the node must be told its cluster here.
        if not target.connection:
            raise pulumi.RunError(f"The pool {pool.name} has its own AMI, so its EksTarget needs a connection.")
        config["cluster"] = {
            "name": target.name,
            "apiServerEndpoint": target.connection.endpoint,
            "certificateAuthority": target.connection.certificate_authority,
            "cidr": target.connection.service_cidr,
        }
        flags = [f"--node-labels={','.join(f'{key}={value}' for key, value in eks_nodes.labels(pool).items())}"]
        if pool.taints:
            flags.append(f"--register-with-taints={','.join(map(str, pool.taints))}")
        config["kubelet"] = {"flags": flags}
    if pool.spec.kubelet and (settings := pool.spec.kubelet.config):
        config.setdefault("kubelet", {})["config"] = settings
    return config
