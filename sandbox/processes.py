"""Starts programs so that none outlives the process that started them, and waits for them to be ready."""

import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from gpuyard.sandbox import reaper
from gpuyard.sandbox.errors import SandboxError

Command = Sequence[str | Path]

# Far beyond the few seconds that a start takes, because a loaded machine is no reason to fail.
START_TIMEOUT = 300
# With this, Go programs collect garbage a third as often, at a cost of some tens of megabytes each.
LAZY_GO = {"GOGC": "300"}


def python_module(module: str, *arguments: str | Path) -> Command:
    """The command that runs a module with this interpreter."""
    # -P: a user's `random.py` in the working directory must not replace the standard library's.
    return [sys.executable, "-P", "-m", module, *arguments]


def free_port() -> int:
    """A loopback port that nothing uses.

    It is left in TIME_WAIT: for a minute a server can bind it, but the kernel gives it to nobody else.
    """
    with socket.create_server(("127.0.0.1", 0)) as server, socket.create_connection(server.getsockname()):
        server.accept()[0].close()
        return int(server.getsockname()[1])


def listening(port: int) -> bool:
    """Whether a loopback port accepts connections."""
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def tail(log: Path, lines: int = 15) -> str:
    """The last lines of a log, indented for an error message."""
    return "\n".join(f"  {line}" for line in log.read_text("utf-8", "replace").splitlines()[-lines:])


class Processes:
    """A group of programs that a reaper process kills together, and whose `scratch` folders it then removes."""

    def __init__(self, *scratch: Path) -> None:
        self.services: dict[Path, subprocess.Popen[bytes]] = {}
        self._detached = False
        self.reaper = subprocess.Popen(
            python_module(reaper.__name__, *scratch),
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if not self._detached:
            self.reaper.communicate()
            for service in self.services.values():
                service.wait()

    def detach(self) -> None:
        """Lets the services outlive this process, until the reaper gets SIGTERM."""
        self._tell("detach")
        self._detached = True

    def start(self, command: Command, log: Path, environment: Mapping[str, str]) -> None:
        """Starts a service: a program that should never exit. Messages call it by the name of its log."""
        with log.open("ab") as output:
            self.services[log] = self._spawn(command, env=environment, cwd=log.parent, stdout=output, stderr=output)

    @contextmanager
    def running(self, command: Command, **options: Any) -> Iterator["subprocess.Popen[bytes]"]:
        """Runs a program, and kills it with all its children when the block ends. The options are Popen's."""
        with self._spawn(command, **options) as process:
            try:
                yield process
            finally:
                reaper.kill_sessions([process.pid])
                self._tell(f"-{process.pid}")

    def check(self) -> None:
        """Raises `SandboxError`, with the end of the log, if a service has exited."""
        for log, service in self.services.items():
            if (code := service.poll()) is not None:
                how = f"was killed by signal {-code}" if code < 0 else f"exited with status {code}"
                raise SandboxError(f"The sandbox's {log.stem} {how}. Its last output:\n{tail(log)}")

    def wait_until(self, ready: Callable[[], bool], log: Path) -> None:
        """Polls `ready` until it holds. Raises if any service exits, or on a timeout, which quotes `log`."""
        deadline = time.monotonic() + START_TIMEOUT
        while not ready():
            self.check()
            if time.monotonic() > deadline:
                raise SandboxError(f"The sandbox's {log.stem} was not ready after {START_TIMEOUT} s:\n{tail(log)}")
            time.sleep(0.1)

    def _spawn(self, command: Command, **options: Any) -> "subprocess.Popen[bytes]":
        # A new session keeps Ctrl-C away from the process, and its id marks everything that the process starts.
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True, **options)
        self._tell(f"+{process.pid}")
        return process

    def _tell(self, line: str) -> None:
        assert self.reaper.stdin
        self.reaper.stdin.write(f"{line}\n".encode())
