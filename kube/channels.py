"""Runs a command in a pod, and connects to a pod's port, over the API server's WebSockets."""

import json
import select
import socket
import ssl
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, cast
from urllib.parse import urlencode, urlsplit

import websocket

from gpuyard.kube.errors import ApiError
from gpuyard.kube.user_client import UserClient

STDIN, STDOUT, STDERR, STATUS, RESIZE = range(5)
_CLOSE = 255
_CONNECT_SECONDS, _PING_SECONDS = 30, 20
_NOT_READY = (BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError)


class _SharedSocket:
    """A TLS socket that one thread may read while another writes, which OpenSSL by itself does not allow."""

    def __init__(self, wrapped: socket.socket) -> None:
        self._wrapped, self._in_use = wrapped, threading.Lock()
        wrapped.setblocking(False)

    def gettimeout(self) -> float:
        return _PING_SECONDS

    def recv(self, size: int) -> bytes:
        """Raises TimeoutError when it is time for a ping."""
        while True:
            with self._in_use, suppress(*_NOT_READY):
                return self._wrapped.recv(size)
            if not select.select([self._wrapped], [], [], _PING_SECONDS)[0]:
                raise TimeoutError

    def send(self, data: bytes) -> int:
        while True:
            with self._in_use, suppress(*_NOT_READY):
                return self._wrapped.send(data)
            select.select([], [self._wrapped], [])

    def close(self) -> None:
        """Does nothing. The library calls this as soon as a read fails, while another thread may be writing."""


class Channels:
    """A WebSocket on which each message begins with the number of its channel. Threads may share it."""

    def __init__(self, kube: UserClient, path: str, query: Sequence[tuple[str, str]], protocol: str) -> None:
        options: dict[str, Any] = {"http_no_proxy": ["*"]}
        if kube.proxy:
            proxy = urlsplit(kube.proxy)
            options = {"http_proxy_host": proxy.hostname, "http_proxy_port": proxy.port, "http_no_proxy": ["-"]}
        tls = {"context": kube.tls} | ({"server_hostname": kube.server_name} if kube.server_name else {})
        self._host = kube.host
        try:
            self._socket = websocket.create_connection(
                f"ws{kube.host.removeprefix('http')}{path}?{urlencode(query)}",
                _CONNECT_SECONDS,
                header=[f"{name}: {value}" for name, value in kube.headers()],
                subprotocols=[protocol],
                sslopt=tls,
                suppress_origin=True,
                **options,
            )
        except websocket.WebSocketBadStatusException as error:
            text = (error.resp_body or b"").decode(errors="replace")
            raise ApiError.from_response(f"GET {path}", error.status_code, text) from None
        except (OSError, websocket.WebSocketException) as error:
            raise ApiError(f"Could not reach {kube.host}: {error}") from error
        assert self._socket.sock
        self._tcp = self._socket.sock
        self._socket.sock = cast(socket.socket, _SharedSocket(self._tcp))

    def send(self, channel: int, data: bytes) -> None:
        """Does nothing once the connection has ended, which `received` reports."""
        with suppress(OSError, websocket.WebSocketException):
            self._socket.send_binary(bytes([channel]) + data)

    def received(self) -> Iterator[tuple[int, bytes]]:
        """Each message's channel and data, until the server closes the connection."""
        while True:
            try:
                try:
                    opcode, data = self._socket.recv_data()
                except websocket.WebSocketTimeoutException:
                    self._socket.ping()  # load balancers close a connection that is idle
                    continue
            except (OSError, websocket.WebSocketException):
                return
            if opcode == websocket.ABNF.OPCODE_CLOSE:
                return
            if data:
                yield data[0], data[1:]

    def hang_up(self) -> None:
        """Ends the connection, which wakes the threads that use it."""
        # An SSLSocket's own `shutdown` would take its TLS state away from under them.
        with suppress(OSError):
            socket.socket.shutdown(self._tcp, socket.SHUT_RDWR)

    def close(self) -> None:
        """Frees the socket. No thread may still use it, since the next socket to be opened gets its number."""
        self._tcp.close()


class Command(Channels):
    """A command that runs in a container."""

    def __init__(self, kube: UserClient, pod: str, container: str, words: Sequence[str], *, terminal: bool) -> None:
        """`pod` is the pod's URL path. A `terminal` merges standard error into standard output."""
        streams = ("stdin", "stdout", "tty" if terminal else "stderr")
        query = [("container", container), *((each, "true") for each in streams), *(("command", w) for w in words)]
        super().__init__(kube, f"{pod}/exec", query, "v5.channel.k8s.io")
        self.exit_status: int | None = None

    def end_input(self) -> None:
        self.send(_CLOSE, bytes([STDIN]))

    def resize(self, columns: int, lines: int) -> None:
        self.send(RESIZE, json.dumps({"Width": columns, "Height": lines}).encode())

    def output(self) -> Iterator[tuple[int, bytes]]:
        """What the command writes, on `STDOUT` or `STDERR`. Sets `exit_status` at its end."""
        report = b""
        for channel, data in self.received():
            if channel == STATUS:
                report += data
            elif data:
                yield channel, data
        self.hang_up()
        if not report:
            raise ApiError(f"The connection to {self._host} broke before the command had ended.")
        status = json.loads(report)
        codes = [
            each["message"] for each in status.get("details", {}).get("causes", []) if each.get("reason") == "ExitCode"
        ]
        if status["status"] != "Success" and not codes:
            raise ApiError(status["message"])
        self.exit_status = int(codes[0]) if codes else 0


class Port(Channels):
    """One TCP connection to a port on a pod's own loopback address."""

    def __init__(self, kube: UserClient, pod: str, port: int) -> None:
        super().__init__(kube, f"{pod}/portforward", [("ports", str(port))], "v4.channel.k8s.io")

    def write(self, data: bytes) -> None:
        self.send(0, data)

    def read(self) -> Iterator[bytes]:
        """What the pod sends. The first message on the data channel is only the port's number."""
        messages = (data for channel, data in self.received() if channel == 0)
        next(messages, None)
        yield from messages
