"""Adds what each team holds to a monthly ledger, and gives each team a copy of its own part."""

import logging
from collections.abc import Callable

from gpuyard.agent.duties.usage.copies import TeamCopies
from gpuyard.agent.duties.usage.sampling import PoolRates, each_second
from gpuyard.agent.duties.usage.store import Ledger
from gpuyard.agent.gpus.activity import Device, PrometheusError, Source, busy
from gpuyard.agent.view import ClusterView
from gpuyard.validation.records import Record

SECONDS = 15
SAVE_SECONDS = 60
LONGEST_STEP_SECONDS = 60
"""What pods held during a longer pause between two steps is not known, so it becomes a gap."""

log = logging.getLogger(__name__)


class Settings(Record):
    pools: dict[str, PoolRates]
    source: Source


class _Recorder:
    def __init__(self, view: ClusterView, settings: Settings) -> None:
        self._view, self._settings = view, settings
        self._ledger, self._copies = Ledger(view.kube), TeamCopies(view.kube)
        self._last: int | None = None
        self._saved = 0.0
        self._complaint: str | None = None

    def step(self, now: float) -> None:
        start, self._last = self._last, int(now)
        if start is None or not 0 < self._last - start <= LONGEST_STEP_SECONDS:
            return
        view = self._view
        nodes, pods, workloads = view.nodes(), view.pods(), view.workloads()
        use = self._use(now) if pods else {}
        self._ledger.add(start, self._last, each_second(self._settings.pools, nodes, pods, workloads, use))
        if abs(now - self._saved) >= SAVE_SECONDS:
            latest = self._ledger.save()
            self._saved = now
            self._copies.publish(self._ledger, latest, view.teams(), now)

    def _use(self, now: float) -> dict[Device, float]:
        """Hours and cost are counted even while Prometheus does not answer."""
        try:
            found = busy(self._settings.source, now)
        except PrometheusError as error:
            if self._complaint != str(error):
                log.warning("usage: %s", error)
            self._complaint = str(error)
            return {}
        self._complaint = None
        return found


def start(view: ClusterView, settings: Settings) -> Callable[[float], None]:
    return _Recorder(view, settings).step
