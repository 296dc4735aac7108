"""What the controller needs to know of the stack file. It is in the ConfigMap beside the controller's code."""

import hashlib
from dataclasses import field
from functools import cached_property

from gpuyard.validation.plan import PoolPlan
from gpuyard.validation.records import Record


class PoolSettings(Record):
    """How one pool is looked after."""

    plan: PoolPlan
    max_quarantined: int | str | None
    repairer: str | None
    """What repairs a quarantined node: `eks`, `karpenter` or nothing."""

    @cached_property
    def plan_digest(self) -> str:
        """Changes with the probes' image and floors, after which a node that failed deserves another test."""
        return hashlib.sha256(self.plan.to_json().encode()).hexdigest()[:8]


class Settings(Record):
    pools: dict[str, PoolSettings]
    max_failures: int
    retest_seconds: float
    prometheus_url: str | None
    exporter_namespaces: dict[str, str] = field(default_factory=dict)
    """Where each vendor's exporter runs, by the vendor's key."""
