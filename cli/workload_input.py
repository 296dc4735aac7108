"""What `gpuyard job` and `gpuyard size` read: a team's facts, and a workload's keys."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

import typer

from gpuyard.cli.stack import show
from gpuyard.policies.review import review_file
from gpuyard.spec.findings import Finding, errors, suggest
from gpuyard.spec.loading.parsing import parse
from gpuyard.spec.resolved import Cluster
from gpuyard.spec.workloads import JobSpec, NotebookSpec, ServerSpec
from gpuyard.spec.workloads.team_info import TeamInfo, team_info


def fail(message: str) -> NoReturn:
    typer.echo(message, err=True)
    raise typer.Exit(1)


def report(findings: list[Finding]) -> None:
    """Exits if any is an error."""
    for finding in findings:
        typer.echo(finding.text(), err=True)
    if errors(findings):
        raise typer.Exit(1)


def cluster_in_file(path: Path) -> Cluster:
    """Its warnings are the platform's business, and are not shown."""
    result = review_file(path)
    show(errors(result.findings), path, err=True)
    if not result.cluster:
        raise typer.Exit(1)
    return result.cluster


def team_in_file(path: Path, team: str) -> TeamInfo:
    cluster = cluster_in_file(path)
    if team not in cluster.teams:
        fail(f"{path} has no team {team!r}. {suggest(team, cluster.teams)}")
    return team_info(cluster, cluster.teams[team])


def parsed_workload(keys: dict[str, Any]) -> JobSpec | ServerSpec | NotebookSpec:
    """Read as a stack file's would be, so that a mistake gets the same message."""
    parsed = parse({"name": "c", "teams": {"t": {"workloads": {"w": keys}}}})

    def own(text: str) -> str:
        return re.sub(r"teams\.t\.workloads\.w\.(?=\w)", "", text).replace("teams.t.workloads.w", "the workload")

    findings = [replace(each, message=own(each.message), fix=own(each.fix)) for each in parsed.findings]
    report([replace(each, path=each.path.removeprefix("teams.t.workloads.w").lstrip(".")) for each in findings])
    assert parsed.spec
    return parsed.spec.teams["t"].workloads["w"]


def text_of(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        fail(f"{path} cannot be read: {error.strerror}.")
    except UnicodeDecodeError:
        fail(f"{path} is not UTF-8 text.")
