"""The entry point. A command's module is imported only when it is asked for, which keeps `check` fast."""

import atexit
import gc
import importlib
import io
import os
import sys
from typing import Any

import typer
import typer.core

# Each command is a module of this package that holds a typer application called `app`.
COMMANDS = (
    "init",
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


class LazyCommands(typer.core.TyperGroup):
    """Imports a command's module on first use, and reports a file that cannot be used without a traceback."""

    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in COMMANDS:
            return None
        command = typer.main.get_command(importlib.import_module(f"gpuyard.cli.{cmd_name}").app)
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


def main() -> None:
    """Runs the `gpuyard` command."""
    # A short command spends most of its time creating classes. Collecting garbage less often, and not at exit, saves
    # scanning them.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # Otherwise pydantic searches every installed package for plugins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A file's name may hold bytes that are not UTF-8. They are printed as they came.
        sys.stdout.reconfigure(errors="surrogateescape")
    sys.exit(app(prog_name="gpuyard"))
