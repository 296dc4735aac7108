"""KServe's CRDs and controller."""

from typing import Any

from gpuyard.components.addons.operator import Operator
from gpuyard.spec.addons.chart import Chart


class KServe(Operator):
    """KServe's charts, set to run each server as a plain Deployment."""

    def values(self, chart: Chart) -> dict[str, Any]:
        if chart.key == "kserve-crd":
            return {}
        # The chart's default is Knative. Callers use the server's own Service, so no Ingress is needed.
        controller = {"deploymentMode": "Standard", "gateway": {"disableIngressCreation": True}, **self.on_system}
        # By default KServe gives each server a limit of one CPU, and a pod that requests more is then refused.
        return {"kserve": {"controller": controller, "inferenceservice": {"resources": {"limits": {"cpu": ""}}}}}
