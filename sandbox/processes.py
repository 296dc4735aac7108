"""Starts programs so that none outlives its owner, and waits for them to be ready."""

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
# Go programs then collect garbage a third as often, for some tens of megabytes each.
LAZY_GO = {"GOGC": "300"}


def python_module(module: str, *arguments: str | Path) -> Command:
    # -P: a user's `random.py` in the working directory must not replace the standard library's.
    return [sys.executable, "-P", "-m", module, *arguments]


def free_port() -> int:
    """A loopback port left in TIME_WAIT: for a minute a server can bind it, but the kernel gives it to nobody else."""
    with socket.create_server(("127.0.0.1", 0)) as server, socket.create_connection(server.getsockname()):
        server.accept()[0].close()
        return int(server.getsockname()[1])


def listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def tail(log: Path, lines: int = 15) -> str:
    return "\n".join(f"  {line}" for line in log.read_text("utf-8", "replace").splitlines()[-lines:])


class Processes:
    """A group of programs that end together. The `scratch` folders go with them."""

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
        """Starts a service, which is known by its log's name and should never exit."""
        with log.open("ab") as output:
            self.services[log] = self._spawn(command, env=environment, cwd=log.parent, stdout=output, stderr=output)

    @contextmanager
    def running(self, command: Command, **options: Any) -> Iterator["subprocess.Popen[bytes]"]:
        """Runs a program for no longer than the block. The options are Popen's."""
        with self._spawn(command, **options) as process:
            try:
                yield process
            finally:
                reaper.kill_sessions([process.pid])
                self._tell(f"-{process.pid}")

    def check(self) -> None:
        for log, service in self.services.items():
            if (code := service.poll()) is not None:
                how = f"was killed by signal {-code}" if code < 0 else f"exited with status {code}"
                raise SandboxError(f"The sandbox's {log.stem} {how}. Its last output:\n{tail(log)}")

    def wait_until(self, ready: Callable[[], bool], log: Path) -> None:
        deadline = time.monotonic() + START_TIMEOUT
        while not ready():
            self.check()
            if time.monotonic() > deadline:
                raise SandboxError(f"The sandbox's {log.stem} was not ready after {START_TIMEOUT} s:\n{tail(log)}")
            time.sleep(0.1)

    def _spawn(self, command: Command, **options: Any) -> "subprocess.Popen[bytes]":
        # A session of its own keeps Ctrl-C away from it, and marks everything that it starts.
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True, **options)
        self._tell(f"+{process.pid}")
        return process

    def _tell(self, line: str) -> None:
        assert self.reaper.stdin
        self.reaper.stdin.write(f"{line}\n".encode())
