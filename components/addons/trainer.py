"""Kubeflow Trainer's controller. JobSet, which its chart could bring, is an add-on of its own."""

from typing import Any

from gpuyard.components.addons.operator import Operator
from gpuyard.spec.addons.chart import Chart


class Trainer(Operator):
    def values(self, chart: Chart) -> dict[str, Any]:
        return {"jobset": {"install": False}, "manager": self.on_system}
