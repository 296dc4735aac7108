"""Findings: the errors and warnings about a stack file."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from gpuyard.spec.findings.spelling import nearest, same_model

__all__ = ["Finding", "Refused", "Severity", "errors", "nearest", "suggest"]

_MOST_CHOICES = 40

Severity = Literal["error", "warning"]


@dataclass(frozen=True)
class Finding:
    """One error or warning: the rule that raised it, where it applies, what is wrong, and how to fix it."""

    rule: str
    severity: Severity
    path: str
    """The dotted path of the key, below `gpuyard:cluster`."""
    message: str
    fix: str
    line: int | None = None

    def text(self, file: str = "") -> str:
        """The finding in a compiler's layout: a heading with its place and rule, then the message and the fix."""
        place = f"{file}:{self.line}" if file and self.line else file
        heading = "  ".join(filter(None, (place, self.severity, self.rule, self.path)))
        return "\n  ".join(filter(None, (heading, self.message, self.fix)))


class Refused(ValueError):
    """The exception for a cluster that has errors. Its text lists every finding."""

    def __init__(self, findings: Iterable[Finding], file: str = "") -> None:
        self.findings = list(findings)
        super().__init__("\n".join(finding.text(file) for finding in self.findings))


def errors(findings: Iterable[Finding]) -> list[Finding]:
    """The findings that are errors, without the warnings."""
    return [finding for finding in findings if finding.severity == "error"]


def suggest(typed: str, valid: Iterable[str]) -> str:
    """The fix for a name that is not in `valid`: the likeliest name, and all if they are few.

    Empty if there are none.
    """
    names = sorted(valid)
    guess = f"Did you mean {near}?" if (near := nearest(typed, names)) else ""
    if len(names) <= _MOST_CHOICES:
        return f"{guess} Use one of: {', '.join(names)}.".strip() if names else ""
    if not guess and (alike := same_model(typed, names)[:_MOST_CHOICES]):
        return f"The names that start alike are: {', '.join(alike)}."
    return guess or f"Check the name: none of the {len(names):,} known ones is a likely match."
