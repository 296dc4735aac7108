"""The commands. A command's module is imported only when it is asked for, which keeps `check` fast."""

import importlib
from typing import Any

import typer
import typer.core

from gpuyard.cli.entry import QUICK_COMMANDS

# Each command is a module of this package that holds a typer application called `app`, or one of
# `QUICK_COMMANDS`.
COMMANDS = (
    "init",
    "adopt",
    "check",
    "plan",
    "render",
    "rehearse",
    "sandbox",
    "validate",
    "doctor",
    "nodes",
    "audit",
    "images",
    "kubeconfig",
    "status",
    "top",
    "job",
    "jobs",
    "why",
    "logs",
    "shell",
    "cancel",
    "usage",
    "size",
)


def _passing_to(module: Any) -> typer.Typer:
    """An application that lists a quick command in the help, and hands it all its arguments."""
    passing = typer.Typer(add_completion=False)
    settings = {"allow_extra_args": True, "ignore_unknown_options": True}

    @passing.command(help=module.SUMMARY, context_settings=settings, add_help_option=False)
    def command(context: typer.Context) -> None:
        raise typer.Exit(module.main(context.args))

    return passing


class LazyCommands(typer.core.TyperGroup):
    """Imports a command's module on first use, and reports a file that cannot be used without a traceback."""

    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in COMMANDS:
            return None
        module = importlib.import_module(f"gpuyard.cli.{cmd_name}")
        command = typer.main.get_command(_passing_to(module) if cmd_name in QUICK_COMMANDS else module.app)
        command.name = cmd_name
        return command

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except OSError as error:
            # Even asking whether a path exists can fail, such as for a name that is too long.
            if error.filename is None:
                raise
            typer.echo(f"Cannot use {error.filename}: {error.strerror}.", err=True)
            raise typer.Exit(1) from None


app = typer.Typer(cls=LazyCommands, add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


@app.callback()
def gpuyard() -> None:
    """Check, rehearse and validate the AI cluster that a Pulumi stack file declares."""
