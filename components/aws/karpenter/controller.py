"""Karpenter's controller, with its CRDs, roles and interruption queue."""

import json

import pulumi
import pulumi_aws as aws

from gpuyard.components.addons.platform import Installed, Platform
from gpuyard.components.aws import iam
from gpuyard.components.aws.cloud import target_of
from gpuyard.components.aws.karpenter.permissions import controller_statements
from gpuyard.components.aws.target import EksTarget
from gpuyard.components.base import Component
from gpuyard.components.kubernetes import release
from gpuyard.spec.addons.record import Addon
from gpuyard.spec.charts import ChartSettings
from gpuyard.spec.sites.eks.addons.karpenter import ADDON

_CRD_CHART, _CHART = ADDON.charts
_SERVICE_ACCOUNT = "karpenter"
_EVENTS = {
    "health": ("aws.health", "AWS Health Event"),
    "spot": ("aws.ec2", "EC2 Spot Instance Interruption Warning"),
    "rebalance": ("aws.ec2", "EC2 Instance Rebalance Recommendation"),
    "state": ("aws.ec2", "EC2 Instance State-change Notification"),
    "reservation": ("aws.ec2", "EC2 Capacity Reservation Instance Interruption Warning"),
}


class Karpenter(Component):
    """Karpenter's charts, the IAM roles of its controller and nodes, and its interruption queue.

    Pools depend on the whole component, so that their nodes are deleted while the controller can still terminate them.
    `cni_on_nodes` gives the nodes' role the VPC CNI's permissions, for a cluster whose CNI has no role.
    """

    def __init__(
        self,
        name: str,
        target: EksTarget,
        settings: ChartSettings | None = None,
        *,
        cni_on_nodes: bool = True,
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        super().__init__("aws:Karpenter", name, opts)
        settings, account = settings or ChartSettings(), target.account
        nodes = iam.node_role(f"{name}-nodes", account, self.child(), cni=cni_on_nodes, purpose="karpenterNodes")
        self.node_role_name = nodes.name
        # EKS makes the nodes' access entry only for its own node groups.
        aws.eks.AccessEntry(
            f"{name}-nodes",
            cluster_name=target.name,
            principal_arn=nodes.arn,
            type="EC2_LINUX",
            tags=account.tagged(),
            opts=self.child(),
        )
        queue = self._interruption_queue(name, target)
        statements = pulumi.Output.all(target.name, account.region, nodes.arn, queue.arn).apply(
            lambda known: controller_statements(*known)
        )
        role = iam.role(name, iam.PODS, account, self.child(), statements=statements, purpose="karpenter")
        identity = iam.pod_identity(name, role, target, ADDON.namespace, _SERVICE_ACCOUNT, self.child())
        # Helm never upgrades the CRDs in the controller's own chart.
        crds = release(f"{name}-crds", _CRD_CHART, {}, settings, self.child())
        values = {
            "settings": {"clusterName": target.name, "interruptionQueue": queue.name, "eksControlPlane": True},
            "serviceAccount": {"name": _SERVICE_ACCOUNT},
            "nodeSelector": dict(target.system_selector),
            "controller": {
                # A pod cannot reach the node's metadata service, from which the SDK would read the region.
                "env": [{"name": "AWS_REGION", "value": account.region}],
                "resources": {"requests": {"cpu": "500m", "memory": "1Gi"}, "limits": {"memory": "1Gi"}},
            },
        }
        release(name, _CHART, values, settings, self.child(crds, identity))
        self.register_outputs({"nodeRoleName": nodes.name, "queue": queue.name})

    @classmethod
    def for_addon(cls, addon: Addon, platform: Platform, opts: pulumi.ResourceOptions) -> Installed:
        name, settings = f"{platform.name}-karpenter", platform.cluster.spec
        if addon.key not in platform.cluster.addons:
            return Installed()
        target = target_of(platform)
        return Installed.whole(cls(name, target, settings, cni_on_nodes=bool(target.added_by), opts=opts))

    def _interruption_queue(self, name: str, target: EksTarget) -> aws.sqs.Queue:
        tags = target.account.tagged()
        queue = aws.sqs.Queue(
            name,
            name_prefix=iam.name_prefix(name),
            message_retention_seconds=300,
            sqs_managed_sse_enabled=True,
            tags=tags,
            opts=self.child(),
        )
        senders = {"Principal": {"Service": ["events.amazonaws.com", "sqs.amazonaws.com"]}}
        policy = [iam.allow(["sqs:SendMessage"], queue.arn) | senders, iam.deny_plain_text("sqs", queue.arn)]
        aws.sqs.QueuePolicy(name, queue_url=queue.url, policy=iam.document(policy), opts=self.child())
        for key, (source, kind) in _EVENTS.items():
            rule = aws.cloudwatch.EventRule(
                f"{name}-{key}",
                name_prefix=iam.name_prefix(f"{name}-{key}"),
                event_pattern=json.dumps({"source": [source], "detail-type": [kind]}),
                tags=tags,
                opts=self.child(),
            )
            aws.cloudwatch.EventTarget(
                f"{name}-{key}", rule=rule.name, target_id="karpenter", arn=queue.arn, opts=self.child()
            )
        return queue
