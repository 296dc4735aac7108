"""Turns a month of the ledger into figures, and says which are missing. An unknown figure is None, never 0."""

from datetime import UTC, datetime

from gpuyard.agent import ledger
from gpuyard.agent.ledger import NOBODY, Month, Row
from gpuyard.validation.records import Record

LAG_SECONDS = 20 * 60
"""How far the present month's record may be behind before the rest counts as a gap."""


class Figures(Record):
    gpu_hours: float
    use: float | None
    """How busy the GPUs were in `measured_gpu_hours`, from 0 to 1."""
    measured_gpu_hours: float
    node_hours: float
    unpriced_node_hours: float
    cost_usd: float | None
    """The cost of the node-hours that had a price."""


class Line(Figures):
    team: str | None
    """None for what no team held."""
    pool: str


class Gap(Record):
    start: str
    end: str
    hours: float


class Report(Record):
    month: str
    team: str | None
    """The team to which the report is limited, if any."""
    until: str
    """The end of the time that the report is about: that of the month, or in the present month a recent time."""
    recorded_hours: float
    missing_hours: float
    """The time before `until` that no figure includes."""
    gaps: list[Gap]
    """The longest parts of `missing_hours`, in order."""
    rows: list[Line]
    teams: dict[str, Figures]
    total: Figures


def report(month: Month, team: str | None, now: float) -> Report:
    start, end = ledger.start_of(month.month), ledger.end_of(month.month)
    if now < end:
        end = int(now) if now - month.until > LAG_SECONDS else month.until
    gaps = [*month.gaps, *([[month.until, end]] if month.until < end else [])]
    names = sorted(month.rows, key=lambda name: (name == NOBODY, name))
    return Report(
        month=month.month,
        team=team,
        until=_timestamp(end),
        recorded_hours=_hours(month.recorded),
        missing_hours=_hours(end - start - month.recorded),
        gaps=[Gap(start=_timestamp(first), end=_timestamp(last), hours=_hours(last - first)) for first, last in gaps],
        rows=[
            Line(team=name or None, pool=pool, **vars(_figures([row])))
            for name in names
            for pool, row in sorted(month.rows[name].items())
        ],
        teams={name: _figures(list(month.rows[name].values())) for name in names if name != NOBODY},
        total=_figures([row for pools in month.rows.values() for row in pools.values()]),
    )


def _figures(rows: list[Row]) -> Figures:
    total = Row()
    for row in rows:
        total.add(row)
    return Figures(
        gpu_hours=_hours(total.gpus),
        use=round(total.busy / total.measured, 4) if total.measured else None,
        measured_gpu_hours=_hours(total.measured),
        node_hours=_hours(total.nodes),
        unpriced_node_hours=_hours(total.nodes - total.priced),
        cost_usd=round(total.usd, 4) if total.priced or not total.nodes else None,
    )


def _hours(seconds: float) -> float:
    return round(seconds / 3600, 6)


def _timestamp(time: int) -> str:
    return datetime.fromtimestamp(time, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
