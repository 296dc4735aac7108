"""Starts Python scripts as forks of one interpreter, because importing torch is most of what a probe costs."""

import json
import socket
import subprocess
import threading
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

FORK_SERVER = Path(__file__).with_name("fork_server.py")
KILLED = 137
ENVIRONMENT = {
    "GPUYARD_PROBE_DEVICE": "cpu",
    "GLOO_SOCKET_IFNAME": "lo",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "RES_OPTIONS": "attempts:0",  # torch looks up its peers' names, which must not reach a name server
}


class CannotStart(Exception):
    """A container's process could not be started."""


@dataclass(frozen=True)
class Script:
    """What the fork server needs to run one container's Python script."""

    argv: list[str]
    environment: dict[str, str]
    folder: str
    log: str
    fault: str | None
    """The `--fault` kind of the pod's node, if it has one."""


class Process:
    """A script that the fork server runs, controlled through a socket of its own."""

    def __init__(self, connection: socket.socket, script: Script) -> None:
        self._connection, self._answers = connection, connection.makefile()
        with suppress(OSError):
            connection.sendall(json.dumps(asdict(script)).encode() + b"\n")
        if not self._answer():
            raise CannotStart("the probes' Python did not start; the sandbox's cluster.log says why")

    def wait(self) -> int:
        """Waits until the script ends, and returns its exit code."""
        with self._connection, self._answers:
            return int(self._answer() or KILLED)

    def kill(self) -> None:
        """Has the fork server kill the script and all that it started."""
        with suppress(OSError):  # it has ended already
            self._connection.shutdown(socket.SHUT_WR)

    def _answer(self) -> str:
        try:
            return self._answers.readline()
        except OSError:
            return ""


class Interpreter:
    """The client of the fork server. It starts the server on first use, and again if it has died."""

    def __init__(self, python: Path) -> None:
        self._python = python
        self._starting = threading.Lock()
        self._fork_server: tuple[subprocess.Popen[bytes], socket.socket] | None = None

    def start(self, script: Script) -> Process:
        """Starts a script, or raises `CannotStart`."""
        ours, theirs = socket.socketpair()
        try:
            with theirs, self._starting:
                socket.send_fds(self._requests(), [b"."], [theirs.fileno()])
        except OSError as error:
            raise CannotStart(f"cannot run {self._python}: {error}") from error
        return Process(ours, script)

    def _requests(self) -> socket.socket:
        if self._fork_server is None or self._fork_server[0].poll() is not None:
            ours, theirs = socket.socketpair()
            # -I keeps out the user's packages and PYTHON* variables, so bytecode is always cached.
            command = [str(self._python), "-I", "-u", str(FORK_SERVER)]
            with theirs:
                self._fork_server = subprocess.Popen(command, stdin=theirs.fileno(), env=ENVIRONMENT), ours
        return self._fork_server[1]
