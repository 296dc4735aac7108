"""`gpuyard top`: the pools and the team's jobs, live."""

from typing import Annotated

import typer

from gpuyard.cli.errors import operation_errors
from gpuyard.cli.options import AsJson, Context, Team

app = typer.Typer(add_completion=False)

_LOAD_FACTOR = 4
"""The view waits at least this many times as long as it took to read, so that it does not burden a large cluster."""


@app.command()
@operation_errors()
def top(
    interval: Annotated[float, typer.Option(min=0.5, max=3600, help="Seconds between updates.")] = 2,
    team: Team = None,
    context: Context = None,
    as_json: AsJson = False,
) -> None:
    """Watch the pools and your team's jobs, until you press q. Without a terminal, it prints them once."""
    import json
    import time
    from contextlib import suppress

    from rich.console import Console
    from rich.live import Live

    from gpuyard.cli.terminal import is_interactive, keys
    from gpuyard.cli.top_display import Screen
    from gpuyard.kube.errors import ApiError
    from gpuyard.operations.jobs.listing import job_rows
    from gpuyard.operations.jobs.session import team_session
    from gpuyard.operations.jobs.status import read_status

    with team_session(context, team) as session:

        def read() -> Screen:
            view, report = read_status(session)
            return Screen(session.context, report, job_rows(session, view), time.time(), is_interactive())

        screen = read()
        if as_json:
            typer.echo(json.dumps(screen.status.to_data() | {"jobs": [j.to_data() for j in screen.jobs]}, indent=2))
        elif not screen.live:
            Console().print(screen)
        else:
            with (
                suppress(KeyboardInterrupt),
                keys() as pressed,
                Live(screen, screen=True, refresh_per_second=2) as live,
            ):
                pause = interval
                while pressed(pause) not in ("q", "Q"):
                    began = time.monotonic()
                    try:
                        screen = read()
                        pause = max(interval, _LOAD_FACTOR * (time.monotonic() - began))
                    except ApiError as error:
                        screen.problem = str(error)
                    live.update(screen, refresh=True)
