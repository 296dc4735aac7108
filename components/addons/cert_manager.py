"""cert-manager, with its CRDs."""

from typing import Any

from gpuyard.components.addons.operator import Operator
from gpuyard.spec.addons.chart import Chart


class CertManager(Operator):
    def values(self, chart: Chart) -> dict[str, Any]:
        return {"crds": {"enabled": True}, "global": self.placed}
