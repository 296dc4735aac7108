"""A pool whose nodes Karpenter launches as pods need them."""

from dataclasses import replace
from typing import Any

import pulumi

from gpuyard.components.aws.efa import EfaNetwork
from gpuyard.components.aws.launch_template import ROOT_DEVICE
from gpuyard.components.aws.target import EksTarget
from gpuyard.components.aws.user_data import user_data
from gpuyard.components.base import Component
from gpuyard.components.kubernetes import Manifest, declare, manifest
from gpuyard.components.preflight import require
from gpuyard.spec.names import POOL_LABEL
from gpuyard.spec.pool import NodesSpec
from gpuyard.spec.quantity import MIB, bytes_quantity, count_quantity
from gpuyard.spec.resolved import Pool
from gpuyard.spec.resolved.pool import GATE
from gpuyard.spec.resolved.sizes import limits_of
from gpuyard.spec.sites.eks import nodes as eks_nodes
from gpuyard.spec.sites.eks.karpenter import DisruptionBudgetSpec, DisruptionSpec

_GROUP = "karpenter.k8s.aws"


class KarpenterPool(Component):
    """A pool's EC2NodeClasses and NodePools. Make it depend on the `Karpenter` that serves it.

    `node_role_name` is an IAM role that has an access entry for nodes.
    """

    def __init__(
        self,
        name: str,
        pool: Pool,
        target: EksTarget,
        node_role_name: pulumi.Input[str],
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        require(pool)
        super().__init__("aws:KarpenterPool", name, opts)
        efa = EfaNetwork(f"{name}-efa", pool, target, self.child()) if pool.fabric else None
        # Both deletions wait for the nodes: the NodePool's by foreground propagation, the class's by its finalizer.
        timeouts = pulumi.CustomTimeouts(delete="30m")
        for part_name, part in _node_pools(pool).items():
            resource = name + part_name.removeprefix(pool.name)
            nodes = declare(
                resource,
                node_class(part, target, node_role_name, efa, part_name),
                self.child(*([efa] if efa else []), custom_timeouts=timeouts),
            )
            declare(resource, node_pool(part, part_name), self.child(nodes, custom_timeouts=timeouts))
        self.register_outputs({"nodePool": pool.name})


def _node_pools(pool: Pool) -> dict[str, Pool]:
    """The pool's parts. If no size is left in the NodePool of the pool's own name, that stays with a limit of zero.

    Deleting it would drain the nodes that it launched before `sizes` was written.
    """
    closed = pool.spec.model_copy(
        update={"instance_type": pool.spec.types, "sizes": {}, "nodes": NodesSpec(min=0, max=0)}
    )
    return {pool.name: replace(pool, spec=closed)} | pool.parts


def node_class(
    pool: Pool, target: EksTarget, role: pulumi.Input[str], efa: EfaNetwork | None, name: str | None = None
) -> Manifest:
    """The pool's EC2NodeClass: its AMI, disks, network and user data."""
    ami = eks_nodes.own_ami(pool)
    image = {"id": ami} if ami else {"alias": target.release(pool.spec.image).apply(_alias)}
    disk = {
        "volumeSize": f"{eks_nodes.disk_gib(pool)}Gi",
        "volumeType": "gp3",
        "throughput": eks_nodes.root_throughput(pool),
        "encrypted": True,
        "deleteOnTermination": True,
    }
    groups = [target.security_group_id, *([efa.security_group_id] if efa else [])]
    known, other = pool.spec.kubelet.for_karpenter() if pool.spec.kubelet else ({}, {})
    spec: dict[str, Any] = {
        "role": role,
        "amiFamily": "AL2023",
        "amiSelectorTerms": [image],
        "subnetSelectorTerms": [{"id": subnet} for subnet in target.subnets_for(pool)],
        "securityGroupSelectorTerms": [{"id": group} for group in groups],
        "blockDeviceMappings": [{"deviceName": ROOT_DEVICE, "rootVolume": True, "ebs": disk}],
        "metadataOptions": {"httpEndpoint": "enabled", "httpTokens": "required", "httpPutResponseHopLimit": 1},
        "userData": user_data({"kubelet": {"config": other}} if other else {}, pool, target),
        "tags": target.account.tagged(more=pool.spec.tags | {POOL_LABEL: pool.name}),
    }
    if known:
        spec["kubelet"] = known
    if eks_nodes.uses_local_disks(pool):
        spec["instanceStorePolicy"] = "RAID0"
    if pool.spec.capacity.reserved:
        spec["capacityReservationSelectorTerms"] = [{"id": pool.spec.capacity.reserved}]
    if pool.spec.capacity.placement_group:
        spec["placementGroupSelector"] = {"name": pool.spec.capacity.placement_group}
    if efa:
        spec["networkInterfaces"] = [
            {"networkCardIndex": each.card, "deviceIndex": each.device, "interfaceType": each.kind}
            for each in eks_nodes.efa_interfaces(pool)
        ]
        if efa.placement_group is not None:
            spec["placementGroupSelector"] = {"name": efa.placement_group}
    return manifest(f"{_GROUP}/v1", "EC2NodeClass", name or pool.name, spec=spec)


def _alias(release: str) -> str:
    return f"al2023@v{release.rpartition('-')[2]}"


def node_pool(pool: Pool, name: str | None = None) -> Manifest:
    """The pool's NodePool: which instances Karpenter may launch, how many, and when it may remove them."""
    capacity, name = pool.spec.capacity, name or pool.name
    disruption = pool.spec.disruption or DisruptionSpec.model_validate({})
    weight = max((each.weight or 0 for each in pool.spec.sizes.values()), default=0)
    wanted = {
        "node.kubernetes.io/instance-type": sorted(each.name for each in pool.instance_types),
        "karpenter.sh/capacity-type": [
            "reserved" if capacity.reserved else capacity.market,
            *(["on-demand"] if capacity.fallback else []),
        ],
        **({"topology.kubernetes.io/zone": [pool.spec.zone]} if pool.spec.zone else {}),
    }
    node: dict[str, Any] = {
        "nodeClassRef": {"group": _GROUP, "kind": "EC2NodeClass", "name": name},
        "requirements": [{"key": key, "operator": "In", "values": values} for key, values in wanted.items()],
        # Expiry ignores disruption budgets, so Karpenter's default would end a job when its node is 30 days old.
        "expireAfter": disruption.expire_after,
        "terminationGracePeriod": disruption.termination_grace_period,
    }
    if pool.taints:
        node["taints"] = [taint.model_dump(exclude_defaults=True) for taint in pool.taints]
    if pool.health:
        # Karpenter expects a startup taint to go, so it launches nodes for pods that do not tolerate it, and waits.
        node["startupTaints"] = [GATE.model_dump(exclude_defaults=True)]
    return manifest(
        "karpenter.sh/v1",
        "NodePool",
        name,
        annotations={"pulumi.com/deletionPropagationPolicy": "foreground"},
        spec={
            "template": {"metadata": {"labels": eks_nodes.labels(pool)}, "spec": node},
            "limits": _limits(pool),
            "disruption": _disruption(pool, disruption),
            **({"weight": weight} if weight else {}),
        },
    )


def _limits(pool: Pool) -> dict[str, str]:
    own = limits_of(pool.spec)
    limits = {"nodes": count_quantity(pool.max_nodes)}
    if pool.accelerator:
        # Karpenter can launch beyond `nodes` in one batch, so the devices are limited too.
        gpus = pool.gpus_per_node * pool.max_nodes
        limits[pool.accelerator.resource] = count_quantity(min(gpus, own.get("gpus", gpus)))
    if "cpu" in own or not pool.accelerator:
        vcpus = max(each.vcpus for each in pool.instance_types) * pool.max_nodes
        limits["cpu"] = count_quantity(min(vcpus, own.get("cpu", vcpus)))
    return limits | ({"memory": bytes_quantity(own["memory"] * MIB)} if "memory" in own else {})


def _disruption(pool: Pool, spec: DisruptionSpec) -> dict[str, Any]:
    runs_jobs = pool.queued or bool(pool.gpu)
    budgets = [_budget(each) for each in spec.budgets]
    if runs_jobs:
        budgets = budgets or [{"nodes": "100%", "reasons": ["Empty"]}]
        if not any("Drifted" in each.reasons for each in spec.budgets):
            # A busy node is not replaced when the AMI or tags change. Only nodes launched later have the new ones.
            budgets.insert(0, {"nodes": "0", "reasons": ["Drifted"]})
    policy = spec.consolidation_policy or ("WhenEmpty" if runs_jobs else "WhenEmptyOrUnderutilized")
    if runs_jobs and policy != "WhenEmpty" and not spec.budgets:
        budgets.append({"nodes": "10%", "reasons": ["Underutilized"]})
    listed = {"budgets": budgets} if budgets else {}
    return {"consolidationPolicy": policy, "consolidateAfter": spec.consolidate_after, **listed}


def _budget(budget: DisruptionBudgetSpec) -> dict[str, Any]:
    reasons = {"reasons": sorted(set(budget.reasons))} if budget.reasons else {}
    return budget.model_dump(exclude={"reasons"}, exclude_none=True) | reasons
