"""Simulates AWS's EFA device plugin (v0.5.30)."""

from gpuyard.sandbox.cluster.fields import dig
from gpuyard.sandbox.cluster.nodes.state import Installed, Node, NodeStatus, Unavailable
from gpuyard.sandbox.cluster.nodes.vendor import Vendor

CHART = "aws-efa-k8s-device-plugin"


def add_efa(status: NodeStatus, node: Node, installed: Installed) -> None:
    """Advertises the node's EFA interfaces, if the plugin's DaemonSet would run on the node."""
    if not node.hardware.efa_interfaces:
        return
    if CHART not in installed.releases:
        raise Unavailable("the EFA device plugin is not installed")
    values = installed.releases[CHART].values
    node.require_tolerated(dig(values, "tolerations", []), "the EFA device plugin")
    types = dig(values, "supportedInstanceLabels.values")
    keys = dig(values, "supportedInstanceLabels.keys", ["node.kubernetes.io/instance-type"])
    listed = types is None or any(node.labels.get(key) in types for key in keys)
    if not listed or not node.is_selected(dig(values, "nodeSelector", {})):
        raise Unavailable("the EFA device plugin does not select this node")
    status.resources["vpc.amazonaws.com/efa"] = node.hardware.efa_interfaces


class Efa(Vendor):
    """The EFA device plugin, which has no operator and no configuration file."""

    charts = {CHART: ()}  # noqa: RUF012
    rules = (add_efa,)
    resource_prefix = "vpc.amazonaws.com/"
