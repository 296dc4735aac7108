"""Falco on every node, with its alerts in Alertmanager."""

from gpuyard.components.services.service import Service
from gpuyard.spec.addons.services.falco import FalcoSpec

CHART = "falco"
# The rules that Falco 0.44.1 was released with. The default, `falco-rules:5`, is the newest at each pod's start.
_RULES = "falco-rules:5.1.0"


class Falco(Service[FalcoSpec]):
    """Falco's chart, with Falcosidekick to pass its events on to Alertmanager."""

    def build(self) -> None:
        monitoring = self.cluster.spec.monitoring
        ours = f"http://kube-prometheus-stack-alertmanager.{monitoring.namespace}.svc:9093"
        alertmanager = {
            "hostport": self.spec.alertmanager_url or ours,
            # The chart's default is the v1 API, which Alertmanager no longer has.
            "endpoint": "/api/v2/alerts",
            "minimumpriority": self.spec.priority,
            "extralabels": f"alertname:FalcoRuntimeEvent,cluster:{self.cluster.name}",
            # Falco's `notice` would become the severity `information`, which no receiver takes.
            "customseveritymap": "notice:warning",
        }
        # Alertmanager chooses a team's receiver by the label `namespace`.
        config = {"alertmanager": alertmanager, "templatedfields": 'namespace:{{ or (index . "k8s.ns.name") "" }}'}
        values = {
            "tolerations": [{"operator": "Exists"}],
            "podPriorityClassName": self.prioritized["priorityClassName"],
            # This driver is part of Falco, so nothing is compiled or downloaded for each kernel.
            "driver": {"kind": "modern_ebpf"},
            # Falco's rules are pinned: they change with the chart, and falcoctl does not follow new releases.
            "falcoctl": {
                "artifact": {"follow": {"enabled": False}},
                "config": {"artifact": {"install": {"refs": [_RULES]}}},
            },
            "falcosidekick": {"enabled": True, **self.placed, "config": config},
        }
        self.install(CHART, values)
