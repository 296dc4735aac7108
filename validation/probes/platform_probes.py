"""The platform's probes: files, connections and device nodes. They need no torch."""

from __future__ import annotations

import argparse
import os
import socket
import stat
import time
from collections.abc import Callable
from pathlib import Path

from harness import Json, report, run_ranks

CONNECT_SECONDS = 3
# A policy takes some seconds to reach a new pod, and a file to show on another node.
SETTLE_SECONDS = 20


def write(path: str, token: str) -> Json:
    with Path(path).open("w") as file:
        file.write(token)
        file.flush()
        os.fsync(file.fileno())
    return {}


def share_and_write(path: str, token: str) -> Json:
    """Lets every user write to the file's folder, unless somebody has already given it an owner or a mode."""
    folder = Path(path).parent
    if (folder.stat().st_uid, stat.S_IMODE(folder.stat().st_mode)) == (os.getuid(), 0o755):
        folder.chmod(0o1777)
    return write(path, token)


def read(path: str, token: str) -> Json:
    end = time.monotonic() + SETTLE_SECONDS
    while not (Path(path).exists() and Path(path).read_text() == token):
        if time.monotonic() > end:
            raise OSError("the file that was just written is not there, or holds something else")
        time.sleep(1)
    Path(path).unlink()
    return {}


def round_trip(path: str, token: str) -> Json:
    return write(path, token) | read(path, token)


def list_folder(path: str) -> Json:
    with os.scandir(path) as entries:
        next(entries, None)
    return {}


def serve(address: str, port: str) -> Json:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    with socket.create_server((address, int(port)), family=family) as server:
        while True:
            server.accept()[0].close()


def connect(address: str, port: str, expected: str) -> Json:
    """Tries until the connection is as `expected`, `open` or `closed`, or the policies have had their time."""
    end = time.monotonic() + SETTLE_SECONDS
    while True:
        try:
            socket.create_connection((address, int(port)), CONNECT_SECONDS).close()
            connected = True
        except OSError:
            connected = False
        if connected == (expected == "open") or time.monotonic() > end:
            return {"connected": connected}
        time.sleep(1)


def devices() -> Json:
    return {"devices": sorted(path.name for path in Path("/dev").glob("nvidia[0-9]*"))}


def main() -> None:
    functions: list[Callable[..., Json]] = [
        write,
        share_and_write,
        read,
        round_trip,
        list_folder,
        serve,
        connect,
        devices,
    ]
    actions = {each.__name__: each for each in functions}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deadline", type=float, required=True)
    parser.add_argument("action", choices=actions)
    parser.add_argument("values", nargs="*")
    arguments = parser.parse_args()

    def act(rank: int, step: object) -> Json:
        return actions[arguments.action](*arguments.values)

    report(run_ranks(act, 1, arguments.deadline, together=False)[0])


if __name__ == "__main__":
    main()
