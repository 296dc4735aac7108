"""KEDA, with its operator's metrics on."""

from typing import Any

from gpuyard.components.addons.operator import Operator
from gpuyard.spec.addons.chart import Chart


class Keda(Operator):
    def values(self, chart: Chart) -> dict[str, Any]:
        return {**self.placed, "prometheus": {"operator": {"enabled": True}}}
