"""Follows since when each device has been idle. After a restart it reads that again from Prometheus's history."""

import math
from collections import defaultdict
from collections.abc import Mapping

from gpuyard.agent.gpus.activity import Device, Source, peaks

IDLE_BELOW = 0.01
STRIDE_SECONDS = 60
QUERIES_AT_ONCE = 200
# A sample bears the time at which its scrape began, and may be stored that much later.
_LATE_SECONDS = 15

PodOnNode = tuple[str, str, str]
"""A pod's team, name and node."""


class IdleDevices:
    """A device is idle from the first to the last of consecutive readings that all show no work."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._read_until = -math.inf
        self._since: dict[Device, float] = {}
        self._by_pod: dict[PodOnNode, list[float | None]] = {}

    def read(self, earliest: float, now: float) -> bool:
        """Reads on toward `now`, from no sooner than just before `earliest`. Returns whether it got there."""
        if not earliest - STRIDE_SECONDS <= self._read_until <= now:
            self._read_until, self._since = earliest - STRIDE_SECONDS, {}
        for _ in range(QUERIES_AT_ONCE):
            at = min(self._read_until + STRIDE_SECONDS, now)
            found = peaks(self._source, at, math.ceil(at - self._read_until) + _LATE_SECONDS)
            self._since = {device: self._since.get(device, at) for device, peak in found.items() if peak < IDLE_BELOW}
            self._read_until = at
            if at == now:
                self._by_pod = defaultdict(list)
                for device in found:
                    self._by_pod[device.team, device.pod, device.node].append(self._since.get(device))
                return True
        return False

    def idle_since(self, pods: Mapping[PodOnNode, float]) -> float | None:
        """Since when all the devices of these pods have been idle, given how many each holds. None if any is not."""
        times = []
        for pod, count in pods.items():
            found = self._by_pod.get(pod, [])
            if len(found) != count or None in found:
                return None
            times += [time for time in found if time is not None]
        return max(times, default=None)
