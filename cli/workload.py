"""Loads a workload and its team for `gpuyard job` and `gpuyard size`, and shows the findings."""

from pathlib import Path
from typing import Any

import typer

from gpuyard.cli.stack import load_cluster
from gpuyard.operations.workloads.inputs import Workload, parse_workload, team_in_stack
from gpuyard.spec.findings import Finding, errors
from gpuyard.spec.workloads.team_info import TeamInfo


def show_or_exit(findings: list[Finding]) -> None:
    """Shows the findings on standard error, and exits 1 if any is an error."""
    for finding in findings:
        typer.echo(finding.text(), err=True)
    if errors(findings):
        raise typer.Exit(1)


def load_workload(keys: dict[str, Any]) -> Workload:
    """The workload with these keys. Shows the findings, and exits 1 if any is an error."""
    workload, findings = parse_workload(keys)
    show_or_exit(findings)
    assert workload
    return workload


def load_team(file: Path, team: str) -> TeamInfo:
    """A team of a stack file. The file's warnings are for the platform's owners, and are not shown."""
    return team_in_stack(load_cluster(file, warn=False), team, file)
