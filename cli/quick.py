"""The frame of `status`, `jobs` and `why`, which people run all day.

They use argparse, because starting typer takes as long as three calls of kubectl.
"""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from gpuyard.operations.errors import ArgumentError, OperationError

if TYPE_CHECKING:
    from gpuyard.operations.jobs.session import TeamSession

TEAM_HELP = "The team. By default, your kubeconfig's."
CONTEXT_HELP = "The kubeconfig context. By default, the one that `gpuyard kubeconfig` printed."


def parser(command: str, description: str) -> ArgumentParser:
    """A parser with the options that all these commands have."""
    made = ArgumentParser(f"gpuyard {command}", description=description, allow_abbrev=False)
    for name, text in (("team", TEAM_HELP), ("context", CONTEXT_HELP)):
        variable = f"GPUYARD_{name.upper()}"
        default = os.environ.get(variable) or None
        made.add_argument(f"--{name}", metavar="NAME", default=default, help=f"{text} [env var: {variable}]")
    made.add_argument("--json", action="store_true", help="Print JSON.")
    return made


def run(options: ArgumentParser, arguments: Sequence[str], report: Callable[["TeamSession", Namespace], str]) -> int:
    """Logs in, prints the report, and returns the exit status."""
    from gpuyard.operations.jobs.session import team_session

    given = options.parse_args(arguments)
    try:
        with team_session(given.context, given.team) as session:
            print(report(session, given), flush=True)
    except ArgumentError as error:
        options.error(f"--{error.argument}: {error}")
    except OperationError as error:
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as after `| head`. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0
