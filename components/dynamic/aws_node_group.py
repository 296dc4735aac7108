"""The minimum and maximum size of a managed node group whose desired size Cluster Autoscaler sets."""

import pulumi
from pulumi.dynamic import Resource

from gpuyard.components.dynamic.aws_group_health import BEYOND_REPAIR
from gpuyard.components.dynamic.aws_rollout import set_sizes, wait_until_idle
from gpuyard.components.dynamic.aws_session import NodeGroupInputs, client, node_group
from gpuyard.components.dynamic.provider import Outputs, Provider


class ScalingBoundsInputs(NodeGroupInputs):
    min: float
    max: float


class ScalingBoundsProvider(Provider[ScalingBoundsInputs]):
    """Sets the bounds through EKS's API. A refresh reads them back."""

    id_key = "group"
    watched = ("group", "min", "max")

    def on_update(self, old: ScalingBoundsInputs | None, new: ScalingBoundsInputs) -> Outputs:
        eks, group = client("eks", new["region"]), node_group(new)
        found = wait_until_idle(eks, group)
        live, low, high = found["scalingConfig"], int(new["min"]), int(new["max"])
        wanted = {"minSize": low, "maxSize": high, "desiredSize": min(max(live["desiredSize"], low), high)}
        # A node group that has failed is skipped here. NodeGroupHealth runs next, and reports it.
        if wanted != live and found["status"] not in BEYOND_REPAIR:
            set_sizes(eks, group, wanted)
        return new

    def on_refresh(self, old: ScalingBoundsInputs) -> Outputs:
        eks = client("eks", old["region"])
        try:
            live = eks.describe_nodegroup(**node_group(old))["nodegroup"]["scalingConfig"]
        except eks.exceptions.ResourceNotFoundException:
            return old
        return {**old, "min": live["minSize"], "max": live["maxSize"]}


class ScalingBounds(Resource, module="gpuyard", name="ScalingBounds"):
    """Sets an autoscaled group's minimum and maximum, and keeps its desired size if that lies between them.

    The AWS provider sends the size that it last saw along with any new bound. That would undo the autoscaler's
    work, or be refused for lying below a raised minimum.
    """

    def __init__(
        self,
        name: str,
        region: str,
        cluster: pulumi.Input[str],
        group: pulumi.Input[str],
        bounds: tuple[int, int],
        opts: pulumi.ResourceOptions,
    ) -> None:
        props = {"region": region, "cluster": cluster, "group": group, "min": bounds[0], "max": bounds[1]}
        super().__init__(ScalingBoundsProvider(), name, props, opts)
