"""LeaderWorkerSet's controller."""

from typing import Any

from gpuyard.components.addons.operator import Operator, released_image
from gpuyard.spec.addons.chart import Chart


class LeaderWorkerSet(Operator):
    """LeaderWorkerSet's chart, with the image of its release."""

    def values(self, chart: Chart) -> dict[str, Any]:
        return {"image": {"manager": released_image(chart)}, **self.placed}
