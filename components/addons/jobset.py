"""JobSet's controller."""

from typing import Any

from gpuyard.components.addons.operator import Operator, released_image
from gpuyard.spec.addons.chart import Chart


class JobSet(Operator):
    """JobSet's chart, with the image of its release."""

    def values(self, chart: Chart) -> dict[str, Any]:
        image = {"repository": "registry.k8s.io/jobset/jobset", **released_image(chart)}
        return {"image": image, "controller": self.on_system}
