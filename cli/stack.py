"""Loads a stack file for a command, and shows its findings."""

from collections.abc import Iterable
from pathlib import Path

import typer

from gpuyard.policies.review import review_file
from gpuyard.spec.findings import Finding, errors
from gpuyard.spec.findings.grouping import grouped
from gpuyard.spec.resolved import Cluster


def load_cluster(path: Path, *, warn: bool = True) -> Cluster:
    """The cluster that a stack file declares. Shows the findings on standard error, and exits 1 if any is an error."""
    result = review_file(path)
    show(result.findings if warn else errors(result.findings), path, err=True)
    if not result.cluster:
        raise typer.Exit(1)
    return result.cluster


def show(findings: Iterable[Finding], path: Path, *, err: bool = False) -> None:
    """Prints findings in colour, with repeats of one kind grouped. `err` sends them to standard error."""
    for finding, text in grouped(findings, str(path)):
        heading, _, body = text.partition("\n")
        colour = "red" if finding.severity == "error" else "yellow"
        typer.echo(f"{typer.style(heading, fg=colour, bold=True)}\n{body}", err=err)
