"""KEDA, which scales model servers on their metrics."""

from typing import Any

from gpuyard.components.addons.operator import Operator
from gpuyard.spec.addons.chart import Chart


class Keda(Operator):
    """KEDA's chart, with its operator's Prometheus metrics on."""

    def values(self, chart: Chart) -> dict[str, Any]:
        return {**self.placed, "prometheus": {"operator": {"enabled": True}}}
