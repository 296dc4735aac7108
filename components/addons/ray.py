"""KubeRay's operator."""

from typing import Any

from gpuyard.components.addons.operator import Operator
from gpuyard.spec.addons.chart import Chart


class Ray(Operator):
    """KubeRay's chart, on the system nodes."""

    def values(self, chart: Chart) -> dict[str, Any]:
        return self.placed
