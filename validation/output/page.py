"""Renders a report as one self-contained HTML page."""

from collections import Counter
from importlib.resources import files
from typing import Literal, NamedTuple

import jinja2

from gpuyard.validation.report import Check, Report


class _Tile(NamedTuple):
    """One node in a pool's grid. `state` is a CSS class of the page."""

    name: str
    state: Literal["passed", "failed", "suspect", "skipped"]
    note: str


class _Section(NamedTuple):
    """The part of the page for one pool, or for the platform."""

    title: str
    nodes: list[_Tile]
    bars: list[Check]
    scale: float
    """The bandwidth at which a bar has its full width."""
    checks: list[Check]


def html(report: Report) -> str:
    """The page: the failures, then for each pool a grid of its nodes and its bandwidths against their floors."""
    source = files("gpuyard.validation.output").joinpath("page.html.j2").read_text(encoding="utf-8")
    template = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True).from_string(source)
    by_pool: dict[str | None, list[Check]] = {}
    for check in report.checks:
        by_pool.setdefault(check.pool, []).append(check)
    return template.render(
        report=report,
        heading=report.heading(),
        counts=Counter(check.status for check in report.checks),
        failures=[check for check in report.checks if check.status == "failed"],
        sections=[_section(pool, checks, report) for pool, checks in by_pool.items()],
    )


def _section(pool: str | None, checks: list[Check], report: Report) -> _Section:
    by_node: dict[str, list[Check]] = {}
    for check in checks if pool else ():
        for node in check.nodes:
            by_node.setdefault(node, []).append(check)
    bars = [check for check in checks if check.check.endswith("all-reduce-bandwidth") and check.measured is not None]
    return _Section(
        title=f"Pool {pool}" if pool else "Platform",
        nodes=[_tile(node, own, node in report.faulty_nodes) for node, own in sorted(by_node.items())],
        bars=bars,
        scale=max((max(bar.measured or 0, bar.floor or 0) for bar in bars), default=0) * 1.05 or 1,
        checks=checks,
    )


def _tile(node: str, checks: list[Check], faulty: bool) -> _Tile:
    """A node that was in a failed check is a suspect, unless it also passed that check together with other nodes."""
    failed = [check for check in checks if check.status == "failed"]
    if faulty:
        return _Tile(node, "failed", f"faulty: {failed[0].check}" if failed else "faulty")
    passed = [check for check in checks if check.status == "passed"]
    if failed and not any(len(check.nodes) > 1 and check.check == failed[0].check for check in passed):
        return _Tile(node, "suspect", f"in a failed {failed[0].check}")
    if any(check.leaves_untested for check in checks):
        return _Tile(node, "skipped", "not fully tested" if passed else "not tested")
    return _Tile(node, "passed", f"{len(passed)} passed")
