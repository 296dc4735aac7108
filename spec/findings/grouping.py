"""Groups similar findings for display, so that a finding that repeats is printed once."""

import re
import textwrap
from collections.abc import Iterable, Iterator

from gpuyard.spec.findings import Finding

_FEWEST = 3


def grouped(findings: Iterable[Finding], file: str = "") -> Iterator[tuple[Finding, str]]:
    """The first finding of each group, with a text that also lists the place and cause of each repeat."""
    listed = list(findings)
    kinds = [(each.rule, each.severity, _without_names(each, each.fix)) for each in listed]
    groups: dict[tuple[str, str, str], list[Finding]] = {}
    for kind, each in zip(kinds, listed, strict=True):
        groups.setdefault(kind, []).append(each)
    for kind, each in zip(kinds, listed, strict=True):
        if len(group := groups[kind]) < _FEWEST:
            yield each, each.text(file)
        elif each is group[0]:
            yield each, "\n".join([each.text(file), *_repeats(each, group[1:], bool(file))])


def _without_names(finding: Finding, text: str) -> str:
    """`text`, with a star in place of the name of the pool, store, team or workload that the finding is about."""
    parts = finding.path.split(".")
    names = parts[1:2] if parts[0] in ("pools", "storage", "teams") else []
    for name in names + (parts[3:4] if parts[2:3] == ["workloads"] else []):
        text = re.sub(rf"(?<![\w-]){re.escape(name)}(?![\w-])", "*", text)
    return text


def _repeats(first: Finding, others: list[Finding], with_lines: bool) -> Iterator[str]:
    def place(finding: Finding) -> str:
        line = f"line\N{NO-BREAK SPACE}{finding.line}" if with_lines and finding.line else ""
        return f"{finding.path}\N{NO-BREAK SPACE}({line})" if finding.path and line else finding.path or line

    cause = _without_names(first, first.message)
    alike = ", ".join(place(each) for each in others if _without_names(each, each.message) == cause)
    lines = textwrap.wrap(alike, 110, break_long_words=False, break_on_hyphens=False)
    lines += [f"{place(each)}: {each.message}" for each in others if _without_names(each, each.message) != cause]
    yield f"  Likewise in {len(others)} more places:"
    yield from (f"    {line}".replace("\N{NO-BREAK SPACE}", " ") for line in lines)
