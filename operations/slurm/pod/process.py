"""The script, or one task: a process group whose output is passed on by whole lines."""

from __future__ import annotations

import os
import queue
import select
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from gpuyard.operations.slurm.pod.wire import background

KILL_WAIT = 30
"""The seconds from SIGTERM to SIGKILL for what nobody waits for any more. It is Slurm's default."""
_CHUNK = 2**16


class Process:
    def __init__(
        self, command: Sequence[str], env: Mapping[str, str], cwd: str, output: Callable[[int, bytes], None]
    ) -> None:
        """`output` gets the stream's number, 1 or 2, and its bytes. Raises OSError if the command cannot start."""
        pipe = subprocess.PIPE
        self._child = subprocess.Popen(
            command, env=env, cwd=cwd, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
        )
        self.input: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        """What the process reads. Empty bytes end it."""
        self.status = 0
        self.ended = threading.Event()
        """Set once `status` is known, the whole group is gone, and its output has been passed on."""
        self._gone, self._lock = threading.Event(), threading.Lock()
        self._terminated, self._deadline = False, 0.0
        pumps = [background(self._pump, *each, output) for each in ((1, self._child.stdout), (2, self._child.stderr))]
        background(self._feed, self._child.stdin)
        background(self._watch, pumps)

    def signal(self, number: int, *, group: bool = True) -> None:
        """SIGTERM is sent only once: a second one would interrupt the checkpoint that the first one started."""
        with self._lock, suppress(ProcessLookupError):
            if not self._gone.is_set() and not (number == signal.SIGTERM and self._terminated):
                self._terminated |= number == signal.SIGTERM
                (os.killpg if group else os.kill)(self._child.pid, number)

    def stop(self, seconds: float = KILL_WAIT) -> None:
        """Sends SIGTERM, and SIGKILL after `seconds` unless more time has been granted."""
        self._deadline = max(self._deadline, time.monotonic() + seconds)
        self.signal(signal.SIGTERM)
        background(self._kill_when_due)

    def _kill_when_due(self) -> None:
        while not self._gone.wait(0.1):
            if time.monotonic() > self._deadline:
                self.signal(signal.SIGKILL)

    def _watch(self, pumps: list[threading.Thread]) -> None:
        code = self._child.wait()
        self.status, exited = code if code >= 0 else 128 - code, time.monotonic()
        # A shell dies at SIGTERM while its children still save their work. Without a signal they are leftovers.
        while self._group_lives():
            if not self._terminated and time.monotonic() > exited + 2:
                self.stop()
            time.sleep(0.1)
        self._gone.set()
        self.input.put(b"")
        for pump in pumps:
            pump.join()
        self.ended.set()

    def _group_lives(self) -> bool:
        for file in Path("/proc").glob("[0-9]*"):
            with suppress(OSError, ValueError):
                state, _, group = (file / "stat").read_bytes().rpartition(b")")[2].split()[:3]
                if int(group) == self._child.pid and state != b"Z":
                    return True
        return False

    def _feed(self, stream: IO[bytes]) -> None:
        with suppress(OSError), stream:
            while data := self.input.get():
                stream.write(data)
                stream.flush()

    def _pump(self, number: int, stream: IO[bytes], output: Callable[[int, bytes], None]) -> None:
        rest, last_reads = b"", 32
        with stream:
            # A daemon that left the group may hold the pipe open for ever.
            while last_reads:
                gone = self._gone.is_set()
                last_reads -= gone
                if not select.select([stream], [], [], 0 if gone else 0.5)[0]:
                    continue
                if not (data := os.read(stream.fileno(), _CHUNK)):
                    break
                rest += data
                if end := len(rest) if len(rest) >= _CHUNK else max(rest.rfind(b"\n"), rest.rfind(b"\r")) + 1:
                    output(number, rest[:end])
                    rest = rest[end:]
        if rest:
            output(number, rest)
