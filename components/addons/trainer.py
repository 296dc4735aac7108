"""Kubeflow Trainer's controller. It needs JobSet, which is an add-on of its own."""

from typing import Any

from gpuyard.components.addons.operator import Operator
from gpuyard.spec.addons.chart import Chart


class Trainer(Operator):
    """Kubeflow Trainer's chart, without the JobSet that it could bring."""

    def values(self, chart: Chart) -> dict[str, Any]:
        return {"jobset": {"install": False}, "manager": self.on_system}
