"""Prometheus's recording rules and alerts as objects, and helpers for writing their PromQL."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal

from gpuyard.components.cluster.monitoring.dashboards import runbook_link
from gpuyard.spec.monitoring import MonitoringSpec
from gpuyard.spec.thresholds import duration_text

MINUTE = 60
PERCENT = "{{ $value | humanizePercentage }}"
SECONDS = "{{ $value | humanizeDuration }}"
NUMBER = '{{ $value | printf "%.0f" }}'


@dataclass(frozen=True)
class Record:
    """A recording rule."""

    name: str
    expr: str
    labels: dict[str, str] = field(default_factory=dict)

    def manifest(self) -> dict[str, Any]:
        return {"record": self.name, "expr": self.expr} | ({"labels": self.labels} if self.labels else {})


@dataclass(frozen=True)
class Alert:
    """An alerting rule, with the text of its notification."""

    name: str
    severity: Literal["critical", "warning"]
    expr: str
    what: str
    """One sentence that says what is wrong, and where. `<node>` stands for that label's value."""
    action: str
    """One sentence that says what to do about it."""
    hold: float = 0
    """The seconds for which `expr` must be true before the alert fires."""

    def manifest(self, spec: MonitoringSpec) -> dict[str, Any]:
        what = re.sub(r"<(\w+)>", r"{{ $labels.\1 }}", self.what)
        return {
            "alert": self.name,
            "expr": self.expr,
            **({"for": duration_text(self.hold)} if self.hold else {}),
            "labels": {"severity": self.severity},
            "annotations": {
                "summary": what,
                "description": f"{what} {self.action}",
                "runbook_url": runbook_link(spec, self.name),
            },
        }


Rule = Record | Alert


def copied(expr: str, **sources: str) -> str:
    """`expr` with labels added: each keyword names a new label, and its value the label to copy."""
    for target, source in sources.items():
        expr = f'label_replace({expr}, "{target}", "$1", "{source}", "(.+)")'
    return expr


def number(value: float) -> str:
    """A number as PromQL, without the noise of floating point."""
    return f"{value:.10g}"


def ratio(percent: float) -> str:
    """A percentage as a PromQL number from 0 to 1."""
    return number(percent / 100)


def resource_label(resource: str) -> str:
    """A resource's name as kube-state-metrics writes it."""
    return re.sub(r"\W", "_", resource)
