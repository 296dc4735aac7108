"""Messages between a job's pods: a line of JSON each, over TCP."""

from __future__ import annotations

import json
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    Message = dict[str, Any]

_LONGEST = 2**24


class Wire:
    """One connection. Threads may send at once. A broken connection shows as the end of its messages."""

    def __init__(self, connection: socket.socket) -> None:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        # A node that loses power closes nothing. This notices it in two minutes.
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for option, value in ((socket.TCP_KEEPIDLE, 30), (socket.TCP_KEEPINTVL, 10), (socket.TCP_KEEPCNT, 9)):
            connection.setsockopt(socket.IPPROTO_TCP, option, value)
        self.connection, self._lines, self._sending = connection, connection.makefile("rb"), threading.Lock()

    def send(self, **message: Any) -> None:
        with self._sending, suppress(OSError):
            self.connection.sendall(json.dumps(message).encode() + b"\n")

    def __iter__(self) -> Iterator[Message]:
        with suppress(OSError, ValueError):
            while isinstance(message := json.loads(self._lines.readline(_LONGEST)), dict):
                yield message

    def close(self) -> None:
        with suppress(OSError):
            self.connection.shutdown(socket.SHUT_RDWR)
        self.connection.close()


def connect(address: tuple[str, int], key: str, **greeting: Any) -> Wire | None:
    """A connection to one of the job's nodes. None if none answers there, or another job's does."""
    try:
        wire = Wire(socket.create_connection(address, timeout=20))
    except OSError:
        return None
    wire.send(key=key, **greeting)
    if not next(iter(wire), {}).get("welcome"):
        wire.close()
        return None
    wire.connection.settimeout(None)
    return wire


def background(work: Callable[..., object], *arguments: Any) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread
