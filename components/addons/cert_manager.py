"""cert-manager, which issues certificates for other add-ons' webhooks."""

from typing import Any

from gpuyard.components.addons.operator import Operator
from gpuyard.spec.addons.chart import Chart


class CertManager(Operator):
    """cert-manager's chart, which also installs its CRDs."""

    def values(self, chart: Chart) -> dict[str, Any]:
        return {"crds": {"enabled": True}, "global": self.placed}
