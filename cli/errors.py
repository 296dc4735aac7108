"""Turns failures into a message and an exit code."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

import typer

from gpuyard.operations.errors import ArgumentError, OperationError


def fail(message: str) -> NoReturn:
    """Prints `message` on standard error, and exits 1."""
    typer.echo(message, err=True)
    raise typer.Exit(1)


@contextmanager
def operation_errors() -> Iterator[None]:
    """Exits 2 on an `ArgumentError`, and 1 on any other `OperationError`. It can decorate a whole command."""
    try:
        yield
    except ArgumentError as error:
        raise typer.BadParameter(str(error), param_hint=f"--{error.argument}") from None
    except OperationError as error:
        fail(str(error))
