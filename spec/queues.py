"""The stack file's `queues` section, whose settings apply to every team's queues."""

from typing import Annotated

from pydantic import Field

from gpuyard.spec.base import Model, Name, OneOrMore

PRIORITIES = {"production-inference": 10000, "training-high": 1000, "training-standard": 500, "development": 100}
RESERVED_PREFIXES = ("system-", "gpuyard-")
"""The prefixes of Kubernetes' and gpuyard's own PriorityClasses."""


class QueuesSpec(Model):
    """Priorities, fair sharing and time limits, for all queues."""

    priorities: dict[Name, Annotated[int, Field(ge=-(10**9), lt=10**9)]] = Field(
        {}, description="More priorities, or new values for the four built-in ones. The platform's pods have 10^9."
    )
    engineers_only: Annotated[tuple[Name, ...] | None, OneOrMore] = Field(
        None, description="Priorities that scientists may not use. By default `production-inference` and above."
    )
    fair_sharing: bool = Field(
        True, description="Divides idle quota by the teams' weights. If false, the first team to ask keeps it."
    )
    start_timeout_minutes: int = Field(
        30, ge=1, description="How long an admitted job may take to get all its pods ready before it is requeued."
    )
    max_grace_seconds: int = Field(
        600, ge=30, description="The longest termination grace period of a team's pod, which bounds preemption."
    )

    @property
    def all_priorities(self) -> dict[str, int]:
        """The value of every priority, built-in or declared, by name."""
        return dict(sorted((PRIORITIES | self.priorities).items()))

    @property
    def engineers_priorities(self) -> list[str]:
        """The names of the priorities that only engineers may use."""
        if self.engineers_only is not None:
            return sorted(self.engineers_only)
        values = self.all_priorities
        return [name for name, value in values.items() if value >= values["production-inference"]]
