"""`gpuyard shell`: opens a shell in a running job, runs a command there, or forwards its port."""

from typing import TYPE_CHECKING, Annotated

import typer

from gpuyard.cli.errors import operation_errors
from gpuyard.cli.options import Context, JobName, Team

if TYPE_CHECKING:
    from gpuyard.kube.channels import Command

app = typer.Typer(add_completion=False)


@app.command()
@operation_errors()
def shell(
    name: JobName,
    command: Annotated[list[str] | None, typer.Argument(help="What to run instead of a shell, after `--`.")] = None,
    rank: Annotated[int | None, typer.Option(min=0, help="The rank, trial or replica. By default, the first.")] = None,
    open_page: Annotated[
        bool,
        typer.Option("--open", help="Forward a notebook's or server's port to this machine, and print its address."),
    ] = False,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="Forward this port of the pod, such as TensorBoard's 6006.")
    ] = None,
    team: Team = None,
    context: Context = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a command's result, or the address, as JSON.")] = False,
) -> None:
    """Open a shell in a running job, or run a command there. It exits with that command's status."""
    import json
    import os
    from contextlib import suppress

    from gpuyard.cli.terminal import attach, is_interactive
    from gpuyard.operations.jobs.finding import find
    from gpuyard.operations.jobs.session import team_session
    from gpuyard.operations.jobs.shell import LOGIN_SHELL, Forwarder, Page, page_of, run, running_pod
    from gpuyard.operations.jobs.team import read_team

    if command and (open_page or port):
        raise typer.BadParameter("Give either a command or a port to forward.")
    if as_json and not (command or open_page or port):
        raise typer.BadParameter("It needs a command, --open or --port.", param_hint="--json")
    with team_session(context, team) as session:
        view = read_team(session)
        pod = running_pod(session, view, job := find(session, view, name), rank)
        if open_page or port:
            page = Page(port) if port else page_of(session, job, pod)
            forwarder = Forwarder(session, pod, page.port)
            address = f"http://127.0.0.1:{forwarder.port}{page.path}"
            typer.echo(json.dumps({"url": address}) if as_json else address)
            typer.echo("Leave this running while you use that address. Ctrl-C ends it, but not the job.", err=True)
            with suppress(KeyboardInterrupt):
                forwarder.serve()
                typer.echo(f"The pod of {name} has ended.", err=True)
            return
        if command and len(command) == 1 and " " in command[0]:
            command = ["sh", "-c", command[0]]
        terminal = is_interactive() and not as_json
        running = run(session, pod, command or [*LOGIN_SHELL, os.environ.get("TERM", "xterm")], terminal=terminal)
        raise typer.Exit(_print_result(running) if as_json else attach(running, terminal=terminal))


def _print_result(command: "Command") -> int:
    import json

    from gpuyard.kube.channels import STDERR, STDOUT

    command.end_input()
    output = list(command.output())
    texts = {
        name: b"".join(data for channel, data in output if channel == wanted).decode(errors="replace")
        for name, wanted in (("stdout", STDOUT), ("stderr", STDERR))
    }
    typer.echo(json.dumps({"exitStatus": command.exit_status, **texts}, indent=2))
    return command.exit_status or 0
