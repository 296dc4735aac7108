"""Validation's timeouts, from the stack file's `waitMinutes` and `deadlineSeconds`."""

from typing import NamedTuple, Self

from gpuyard.validation.plan import ProbeSettings


class Timeouts(NamedTuple):
    """How long validation waits for each thing, in seconds."""

    devices: float
    """The wait for nodes to join and to advertise their devices."""
    start: float
    """The wait for a container to start, which includes pulling its image."""
    grace: float
    """The wait for anything that should be quick, such as scheduling a pod or admitting a job."""
    deadline: float
    """The time that a probe may run."""
    poll: float
    """The interval between two looks at the cluster."""

    @classmethod
    def of(cls, settings: ProbeSettings, in_sandbox: bool) -> Self:
        """The stack file's timeouts, or shorter ones in a sandbox."""
        wait, deadline = settings.wait_seconds, settings.deadline_seconds
        if in_sandbox:
            return cls(min(wait, 25), 120, 30, min(deadline, 30), 0.3)
        return cls(wait, max(wait, 120), min(max(wait, 20), 120), deadline, 2)
