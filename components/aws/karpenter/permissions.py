"""The IAM rights of Karpenter's controller, with the actions and scopes of its release's CloudFormation template."""

from collections.abc import Mapping

from gpuyard.components.aws.iam import Statement, allow
from gpuyard.spec.sites.eks.network import partition_of

_LAUNCH = ("ec2:RunInstances", "ec2:CreateFleet")
_CREATED = ("fleet", "instance", "volume", "network-interface", "launch-template", "spot-instances-request")
_DESCRIBED = (
    "CapacityReservations",
    "Images",
    "Instances",
    "InstanceStatus",
    "InstanceTypeOfferings",
    "InstanceTypes",
    "LaunchTemplates",
    "PlacementGroups",
    "SecurityGroups",
    "SpotPriceHistory",
    "Subnets",
)


def controller_statements(cluster: str, region: str, node_role_arn: str, queue_arn: str) -> list[Statement]:
    """The statements of the controller's policy, for the cluster called `cluster`."""
    arn = f"arn:{partition_of(region)}"
    this_cluster = f"{arn}:eks:{region}:*:cluster/{cluster}"
    return [
        *_instances(cluster, f"{arn}:ec2:{region}"),
        *_instance_profiles(cluster, region, f"{arn}:iam::*:instance-profile/*"),
        allow([f"ec2:Describe{each}" for each in _DESCRIBED], "*", {"StringEquals": {"aws:RequestedRegion": region}}),
        allow(
            ["iam:PassRole"],
            node_role_arn,
            {"StringEquals": {"iam:PassedToService": ["ec2.amazonaws.com", "ec2.amazonaws.com.cn"]}},
        ),
        # EC2 makes this role at an account's first spot launch, if the caller may. No one stack can own it.
        allow(
            ["iam:CreateServiceLinkedRole"],
            f"{arn}:iam::*:role/aws-service-role/spot.amazonaws.com/*",
            {"StringEquals": {"iam:AWSServiceName": "spot.amazonaws.com"}},
        ),
        allow(["sqs:DeleteMessage", "sqs:GetQueueUrl", "sqs:ReceiveMessage"], queue_arn),
        allow(["ssm:GetParameter"], f"{arn}:ssm:{region}::parameter/aws/service/*"),
        allow(["pricing:GetProducts"]),
        allow(["eks:DescribeCluster"], this_cluster),
        allow(
            ["arc-zonal-shift:GetManagedResource"],
            condition={"StringLike": {"arc-zonal-shift:ResourceIdentifier": this_cluster}},
        ),
    ]


def _tagged(whose: str, tags: Mapping[str, str]) -> dict[str, str]:
    return {f"aws:{whose}Tag/{key}": value for key, value in tags.items()}


def _instances(cluster: str, ec2: str) -> list[Statement]:
    def kinds(*names: str) -> list[str]:
        return [f"{ec2}:{'' if name in ('image', 'snapshot') else '*'}:{name}/*" for name in names]

    tags = {f"kubernetes.io/cluster/{cluster}": "owned", "karpenter.sh/nodepool": "*"}
    own = {"StringLike": _tagged("Resource", tags)}
    new = {"StringLike": _tagged("Request", tags | {"eks:eks-cluster-name": cluster})}
    creating = [*_LAUNCH, "ec2:CreateLaunchTemplate"]
    at_creation = {"StringEquals": {"ec2:CreateAction": [action.removeprefix("ec2:") for action in creating]}}
    renaming = {
        "StringEqualsIfExists": _tagged("Request", {"eks:eks-cluster-name": cluster}),
        "ForAllValues:StringEquals": {"aws:TagKeys": ["eks:eks-cluster-name", "karpenter.sh/nodeclaim", "Name"]},
    }
    used = kinds("image", "snapshot", "security-group", "subnet", "capacity-reservation", "placement-group")
    return [
        allow(_LAUNCH, used),
        allow(_LAUNCH, kinds("launch-template"), own),
        allow(creating, kinds(*_CREATED), new),
        allow(["ec2:CreateTags"], kinds(*_CREATED), {**new, **at_creation}),
        allow(["ec2:CreateTags"], kinds("instance"), {**own, **renaming}),
        allow(["ec2:TerminateInstances", "ec2:DeleteLaunchTemplate"], kinds("instance", "launch-template"), own),
    ]


def _instance_profiles(cluster: str, region: str, profiles: str) -> list[Statement]:
    tags = {
        f"kubernetes.io/cluster/{cluster}": "owned",
        "topology.kubernetes.io/region": region,
        "karpenter.k8s.aws/ec2nodeclass": "*",
    }
    own, new = _tagged("Resource", tags), _tagged("Request", tags | {"eks:eks-cluster-name": cluster})
    changes = ["iam:AddRoleToInstanceProfile", "iam:RemoveRoleFromInstanceProfile", "iam:DeleteInstanceProfile"]
    return [
        allow(["iam:CreateInstanceProfile"], profiles, {"StringLike": new}),
        allow(["iam:TagInstanceProfile"], profiles, {"StringLike": own | new}),
        allow(changes, profiles, {"StringLike": own}),
        allow(["iam:GetInstanceProfile"], profiles),
        # The finalizer of an EC2NodeClass starts with this call.
        allow(["iam:ListInstanceProfiles"]),
    ]
