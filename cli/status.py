"""`gpuyard status`: what is free, what the team holds, and its queue."""

import typer

from gpuyard.cli.errors import operation_errors
from gpuyard.cli.options import AsJson, Context, Team

app = typer.Typer(add_completion=False)

_PLACES_SHOWN = 10


@app.command()
@operation_errors()
def status(team: Team = None, context: Context = None, as_json: AsJson = False) -> None:
    """Show what is free in each pool, your team's guarantee, use and borrowing, and its queue."""
    import json

    from gpuyard.cli.job_tables import pools_table, queue_table, quota_table
    from gpuyard.operations.jobs.session import team_session
    from gpuyard.operations.jobs.status import read_status

    with team_session(context, team) as session:
        _, report = read_status(session)
    if as_json:
        typer.echo(json.dumps(report.to_data(), indent=2))
        return
    shown = [each for each in report.queue if each.place <= _PLACES_SHOWN]
    more = f"\nand {len(report.queue) - len(shown)} more" if len(shown) < len(report.queue) else ""
    queue = f"The queue of {report.team}\n{queue_table(shown).text()}{more}"
    parts = [pools_table(report.pools).text(), f"The quota of {report.team}\n{quota_table(report.pools).text()}"]
    typer.echo("\n\n".join([*parts, queue if shown else f"The queue of {report.team} is empty.", *report.notes]))
