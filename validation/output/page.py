"""A report as one HTML page that needs nothing else."""

from collections import Counter
from importlib.resources import files
from typing import Any

import jinja2

from gpuyard.validation.report import Check, Report


def html(report: Report) -> str:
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


def _section(pool: str | None, checks: list[Check], report: Report) -> dict[str, Any]:
    by_node: dict[str, list[Check]] = {}
    for check in checks if pool else ():
        for node in check.nodes:
            by_node.setdefault(node, []).append(check)
    bars = [check for check in checks if check.check.endswith("all-reduce-bandwidth") and check.measured is not None]
    return {
        "title": f"Pool {pool}" if pool else "Platform",
        "nodes": [_tile(node, own, node in report.faulty_nodes) for node, own in sorted(by_node.items())],
        "bars": bars,
        "scale": max((max(bar.measured or 0, bar.floor or 0) for bar in bars), default=0) * 1.05 or 1,
        "checks": checks,
    }


def _tile(node: str, checks: list[Check], faulty: bool) -> dict[str, str]:
    """A healthy node that failed beside a faulty one is not to blame, so only its own checks colour it."""
    failed = [check for check in checks if check.status == "failed"]
    if faulty:
        return {"name": node, "state": "failed", "note": f"faulty: {failed[0].check}" if failed else "faulty"}
    passed = [check for check in checks if check.status == "passed"]
    if failed and not any(len(check.nodes) > 1 and check.check == failed[0].check for check in passed):
        return {"name": node, "state": "suspect", "note": f"in a failed {failed[0].check}"}
    if any(check.leaves_untested for check in checks):
        return {"name": node, "state": "skipped", "note": "not fully tested" if passed else "not tested"}
    return {"name": node, "state": "passed", "note": f"{len(passed)} passed"}
