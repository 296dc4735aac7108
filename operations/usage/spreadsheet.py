"""Writes a report as CSV, in which names stay text."""

import csv
import io
import re

from gpuyard.operations.usage.report import Report

_FIGURES = ("gpu_hours", "use", "measured_gpu_hours", "node_hours", "unpriced_node_hours", "cost_usd")
_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
# The words that can be part of a number, a date or a time: 1e5, mar-1, 3pm.
_NUMERIC_WORDS = {"e", "t", "a", "p", "am", "pm", "sept", *_MONTHS, *(month[:3] for month in _MONTHS)}


def as_text(name: str) -> str:
    """The name, after an apostrophe if a spreadsheet would read it as a formula, number, date, time or truth value."""
    plain = re.fullmatch(r"[a-z0-9][a-z0-9-]*", name) and name not in ("true", "false")
    numeric = re.search(r"\d", name) and _NUMERIC_WORDS.issuperset(re.findall(r"[a-z]+", name))
    # A lone letter before a number, as in a100 or t4, is text to a spreadsheet.
    return name if plain and (not numeric or re.match(r"[a-z](?![a-z])", name)) else f"'{name}"


def to_csv(report: Report) -> str:
    """A line for each team and pool, and none for totals. An unknown figure is an empty cell."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["month", "team", "pool", *_FIGURES, "recorded_hours", "missing_hours"])
    for row in report.rows:
        figures = [*(getattr(row, name) for name in _FIGURES), report.recorded_hours, report.missing_hours]
        cells = ["" if value is None else f"{value:f}".rstrip("0").rstrip(".") for value in figures]
        writer.writerow([report.month, as_text(row.team) if row.team else "(nobody)", as_text(row.pool), *cells])
    return text.getvalue()
