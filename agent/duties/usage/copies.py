"""Copies each team's part of the ledger to its namespace, where its members can read it."""

import logging

from gpuyard.agent.duties.usage.store import Ledger
from gpuyard.agent.ledger import TEAM_COPY, Month
from gpuyard.kube.client import KubeClient
from gpuyard.kube.errors import ApiError
from gpuyard.spec.names import AGENT

WRITES_AT_ONCE = 20
UNCHANGED_SECONDS = 600
"""How long a copy is left alone while its team holds nothing."""
_ANY_OTHER_TEAM = "*"

log = logging.getLogger(__name__)


class TeamCopies:
    """Each write holds all of a team's months, so it also repairs a copy that was lost."""

    def __init__(self, kube: KubeClient) -> None:
        self._kube = kube
        self._month: str | None = None
        self._earlier: dict[str, dict[str, str]] = {}
        """The encoded months before `_month`, by month and team."""
        self._written: dict[str, tuple[float, float]] = {}
        """When each team's copy was last written, and the node-seconds that the team had then."""

    def publish(self, ledger: Ledger, latest: Month, teams: set[str], now: float) -> None:
        """Writes the copies that have been out of date for longest."""
        if latest.month != self._month:
            self._earlier = {
                month.month: {team: month.of_team(team).encoded() for team in (*month.rows, _ANY_OTHER_TEAM)}
                for month in ledger.before(latest.month)
            }
            self._month, self._written = latest.month, {}
        totals = {team: sum(row.nodes for row in latest.rows.get(team, {}).values()) for team in teams}
        written = {team: self._written.get(team, (0, 0)) for team in sorted(teams)}
        due = [team for team, (at, total) in written.items() if total != totals[team] or now - at >= UNCHANGED_SECONDS]
        for team in sorted(due, key=lambda team: written[team][0])[:WRITES_AT_ONCE]:
            self._written[team] = now, totals[team]
            try:
                self._write(team, latest)
            except ApiError as error:  # a namespace that is being deleted must not hold up the others
                log.warning("usage: could not write the copy of %s: %s", team, error)
                if not error.status:
                    return

    def _write(self, team: str, latest: Month) -> None:
        months = {month: copies.get(team, copies[_ANY_OTHER_TEAM]) for month, copies in self._earlier.items()}
        months[latest.month] = latest.of_team(team).encoded()
        metadata = {"name": TEAM_COPY, "namespace": team}
        body = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "binaryData": months}
        self._kube.apply(body, AGENT, force="true")
