"""The table of `gpuyard usage`, and the sentences on what it lacks. Nothing is cut to fit a terminal."""

from collections import defaultdict
from collections.abc import Callable
from itertools import groupby

from gpuyard.operations.usage.report import Figures, Line, Report

_HEADINGS = ("Team", "Pool", "GPU-hours", "Use", "Measured", "Cost")
_GAPS_SHOWN = 5


def text(report: Report) -> str:
    whose = f"of {report.team}" if report.team else "of all teams"
    title = f"Usage {whose} in {report.month}, up to {_time(report.until)} UTC"
    body = _table(report) if report.rows else f"Nothing was held in the {_span(report.recorded_hours)} recorded."
    return "\n\n".join(filter(None, (title, body, "\n".join(notes(report)))))


def notes(report: Report) -> list[str]:
    """What the figures leave out."""
    lines = []
    if report.missing_hours:
        lines.append(f"Not recorded, and so in no figure: {_span(report.missing_hours)} (UTC).")
        longest = sorted(report.gaps, key=lambda gap: -gap.hours)[:_GAPS_SHOWN]
        lines += [
            f"  {_time(gap.start)} to {_time(gap.end)}  {_span(gap.hours)}" for gap in report.gaps if gap in longest
        ]
        if (rest := report.missing_hours - sum(gap.hours for gap in longest)) > 0.5 / 3600:
            lines.append(f"  and shorter gaps of {_span(rest)} in all")
    if pools := _by_pool(report, lambda row: row.unpriced_node_hours):
        lines.append(f"Node-hours without a price, which no cost includes: {pools}. `prices` sets one from then on.")
    if pools := _by_pool(report, lambda row: row.gpu_hours - row.measured_gpu_hours if row.team else 0):
        lines.append(f"GPU-hours without a utilisation series, which Use leaves out: {pools}.")
    return lines


def _by_pool(report: Report, hours: Callable[[Line], float]) -> str:
    sums: dict[str, float] = defaultdict(float)
    for row in report.rows:
        sums[row.pool] += hours(row)
    return ", ".join(f"{_number(total)} in {pool}" for pool, total in sorted(sums.items()) if total > 0)


def _table(report: Report) -> str:
    lines: list[tuple[str, ...]] = [_HEADINGS]
    for team, group in groupby(report.rows, key=lambda row: row.team):
        rows = list(group)
        lines += [(team or "(nobody)", row.pool, *_cells(row, has_use=bool(team))) for row in rows]
        if team and len(rows) > 1:
            lines.append((team, "(all)", *_cells(report.teams[team])))
    if not report.team:
        lines.append(("(all)", "(all)", *_cells(report.total, has_use=False)))
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(widths[index]) if index < 2 else cell.rjust(widths[index]) for index, cell in enumerate(line)
        )
        for line in lines
    )


def _cells(figures: Figures, has_use: bool = True) -> tuple[str, str, str, str]:
    use = measured = ""
    if has_use and figures.gpu_hours:
        use = "unknown" if figures.use is None else f"{figures.use:.0%}"
        measured = f"{figures.measured_gpu_hours / figures.gpu_hours:.0%}"
    cost = "no price" if figures.cost_usd is None else f"${figures.cost_usd:,.2f}"
    if figures.cost_usd is not None and figures.unpriced_node_hours:
        cost = f"at least {cost}"
    return _number(figures.gpu_hours), use, measured, cost


def _number(hours: float) -> str:
    return "<0.01" if 0 < hours < 0.005 else f"{hours:,.2f}"


def _span(hours: float) -> str:
    seconds = round(hours * 3600)
    return f"{seconds} s" if seconds < 120 else f"{seconds / 60:.0f} min" if seconds < 7200 else f"{hours:,.1f} h"


def _time(timestamp: str) -> str:
    return timestamp[:16].replace("T", " ")
