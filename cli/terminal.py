"""Reads keys from this terminal, and connects it to a command that runs in a pod."""

import os
import select
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from gpuyard.kube.channels import STDIN, STDOUT, Command


def is_interactive() -> bool:
    """Whether a person is typing, on a system whose terminals can be put into raw mode."""
    return os.name == "posix" and sys.stdin.isatty() and sys.stdout.isatty()


def attach(command: Command, *, terminal: bool) -> int:
    """Passes input and output until the command ends, and returns its exit status."""

    def pass_input() -> None:
        while data := os.read(sys.stdin.fileno(), 32768):
            command.send(STDIN, data)
        command.end_input()

    with _raw_terminal(command) if terminal else nullcontext():
        threading.Thread(target=pass_input, daemon=True).start()
        for channel, data in command.output():
            stream = (sys.stdout if channel == STDOUT else sys.stderr).buffer
            stream.write(data)
            stream.flush()
    return command.exit_status or 0


@contextmanager
def _raw_terminal(command: Command) -> Iterator[None]:
    """Sends every key to the pod, Ctrl-C too, and keeps the pod's terminal as large as this one."""
    import termios
    import tty

    def resize(*_: object) -> None:
        command.resize(*os.get_terminal_size())

    settings = termios.tcgetattr(sys.stdin)
    tty.setraw(sys.stdin)
    resize()
    handler = signal.signal(signal.SIGWINCH, resize)
    try:
        yield
    finally:
        signal.signal(signal.SIGWINCH, handler)
        termios.tcsetattr(sys.stdin, termios.TCSADRAIN, settings)


@contextmanager
def keys() -> Iterator[Callable[[float], str | None]]:
    """Yields a function that waits so many seconds for a key, which needs no Enter and is not echoed."""
    import termios
    import tty

    def pressed(seconds: float) -> str | None:
        if not select.select([sys.stdin], [], [], seconds)[0]:
            return None
        # A terminal that has been closed reads as empty.
        return os.read(sys.stdin.fileno(), 1).decode(errors="replace") or "q"

    settings = termios.tcgetattr(sys.stdin)
    tty.setcbreak(sys.stdin)
    try:
        yield pressed
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSADRAIN, settings)
