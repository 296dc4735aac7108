"""`gpuyard jobs`: lists the team's jobs, notebooks and servers."""

from typing import Annotated

import typer

from gpuyard.cli.errors import operation_errors
from gpuyard.cli.options import AsJson, Context, Team

app = typer.Typer(add_completion=False)

_ENDED_SHOWN = 20


@app.command()
@operation_errors()
def jobs(
    show_all: Annotated[
        bool, typer.Option("--all", "-a", help=f"Show every job that has ended, not only the latest {_ENDED_SHOWN}.")
    ] = False,
    team: Team = None,
    context: Context = None,
    as_json: AsJson = False,
) -> None:
    """List your team's jobs, notebooks and servers."""
    import json

    from gpuyard.cli.job_tables import jobs_table
    from gpuyard.operations.jobs.listing import ENDED, job_rows
    from gpuyard.operations.jobs.session import team_session
    from gpuyard.operations.jobs.team import read_team

    with team_session(context, team) as session:
        rows = job_rows(session, read_team(session))
    if as_json:
        typer.echo(json.dumps([row.to_data() for row in rows], indent=2))
        return
    hidden = 0 if show_all else max(sum(row.state in ENDED for row in rows) - _ENDED_SHOWN, 0)
    typer.echo(jobs_table(rows[: len(rows) - hidden]).text() if rows else f"The team {session.team} has no jobs.")
    if hidden:
        typer.echo(f"{hidden} more have ended. --all shows them.")
