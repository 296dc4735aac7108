"""`gpuyard usage`: shows a month's GPU-hours, use and cost by team and pool."""

import json
import time
from typing import Annotated

import typer

from gpuyard.cli.errors import operation_errors
from gpuyard.cli.options import AsJson, Context, Team

app = typer.Typer(add_completion=False)


@app.command()
@operation_errors()
def usage(
    month: Annotated[
        str | None, typer.Option(metavar="YYYY-MM", help="One of the last 13 months, in UTC. By default, this month.")
    ] = None,
    team: Team = None,
    context: Context = None,
    as_json: AsJson = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
) -> None:
    """Show a month's GPU-hours, use and cost by pool: your team's, or with an administrator's --context all teams'."""
    from gpuyard.cli import usage_display as display
    from gpuyard.operations.jobs.session import logged_in
    from gpuyard.operations.usage.reading import chosen_month, read_month
    from gpuyard.operations.usage.report import report
    from gpuyard.operations.usage.spreadsheet import to_csv

    if as_json and as_csv:
        raise typer.BadParameter("Give only one of --json and --csv.")
    month = chosen_month(month, now := time.time())
    with logged_in(context, team) as (kube, chosen):
        result = report(*read_month(kube, chosen, team, month), now)
    if as_json:
        typer.echo(json.dumps(result.to_data(), indent=2))
    elif as_csv:
        typer.echo(to_csv(result), nl=False)
        for note in display.notes(result):
            typer.echo(note, err=True)
    else:
        typer.echo(display.text(result))
