"""The made-up vendor's components. A test copies this file to components/acme.py."""

from gpuyard.components.accelerators import ClusterParts
from gpuyard.components.addons.platform import Installed
from gpuyard.components.cluster.monitoring.rules.model import Alert
from gpuyard.components.kubernetes import release

PARTS = ClusterParts(
    prometheus_rules=lambda limits: [Alert("AcmeHot", "warning", "ACME_CELSIUS > 90", "<node> is hot.", "Cool it.")],
    pod_variables={},
    pod_checks=(),
    fleet_graphs=(),
    memory_graphs=(),
    compute_graphs=(),
)


class DevicePlugin:
    @classmethod
    def for_addon(cls, addon, platform, opts):
        return Installed([release(f"{platform.name}-acme", addon.charts[0], {}, platform.cluster.spec, opts)])
