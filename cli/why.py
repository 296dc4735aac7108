"""`gpuyard why`: says why a job waits, does not start, or has failed."""

from typing import TYPE_CHECKING

import typer

from gpuyard.cli.errors import operation_errors
from gpuyard.cli.options import AsJson, Context, JobName, Team
from gpuyard.cli.plain_table import printable

if TYPE_CHECKING:
    from gpuyard.operations.jobs.why.answer import Answer

app = typer.Typer(add_completion=False)


@app.command()
@operation_errors()
def why(name: JobName, team: Team = None, context: Context = None, as_json: AsJson = False) -> None:
    """Say why a job waits, does not start or has failed, and what would help."""
    import json

    from gpuyard.operations.jobs.finding import find
    from gpuyard.operations.jobs.session import team_session
    from gpuyard.operations.jobs.team import read_team
    from gpuyard.operations.jobs.why.explain import explain

    with team_session(context, team) as session:
        view = read_team(session)
        answer = explain(session, view, find(session, view, name))
    typer.echo(json.dumps({"job": name, **answer.to_data()}, indent=2) if as_json else answer_text(answer))


def answer_text(answer: "Answer") -> str:
    """The sentence, the failed rank's last lines, and the advice."""
    lines = [answer.sentence, *(f"  | {line}" for line in answer.lines), *filter(None, [answer.help])]
    return "\n".join(map(printable, lines))
