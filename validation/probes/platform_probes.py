"""The platform checks' probes of files, connections and device nodes. They do not need torch."""

from __future__ import annotations

import argparse
import os
import socket
import stat
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypedDict

from harness import report, run_ranks

CONNECT_SECONDS = 3
# A NetworkPolicy takes some seconds to apply to a new pod, and a file to appear on another node.
SETTLE_SECONDS = 20


class Result(TypedDict, total=False):
    """What an action found. An action that fails raises, and the harness reports the error."""

    connected: bool
    devices: list[str]


def write(path: str, token: str) -> Result:
    """Writes `token` to the file, through to the storage."""
    with Path(path).open("w") as file:
        file.write(token)
        file.flush()
        os.fsync(file.fileno())
    return {}


def share_and_write(path: str, token: str) -> Result:
    """Like `write`, but first lets every user write to the folder, unless somebody has set its owner or mode."""
    folder = Path(path).parent
    if (folder.stat().st_uid, stat.S_IMODE(folder.stat().st_mode)) == (os.getuid(), 0o755):
        folder.chmod(0o1777)
    return write(path, token)


def read(path: str, token: str) -> Result:
    """Waits until the file holds `token`, and then deletes it."""
    end = time.monotonic() + SETTLE_SECONDS
    while not (Path(path).exists() and Path(path).read_text() == token):
        if time.monotonic() > end:
            raise OSError("the file that was just written is not there, or holds something else")
        time.sleep(1)
    Path(path).unlink()
    return {}


def round_trip(path: str, token: str) -> Result:
    """Writes the file and reads it back."""
    write(path, token)
    return read(path, token)


def list_folder(path: str) -> Result:
    """Reads the folder's first entry, which shows that a read-only mount works."""
    with os.scandir(path) as entries:
        next(entries, None)
    return {}


def serve(address: str, port: str) -> Result:
    """Accepts TCP connections until the probe is stopped."""
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    with socket.create_server((address, int(port)), family=family) as server:
        while True:
            server.accept()[0].close()


def connect(address: str, port: str, expected: str) -> Result:
    """Tries to connect until the port is as `expected`, which is `open` or `closed`, or `SETTLE_SECONDS` pass."""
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


def devices(*patterns: str) -> Result:
    """Lists the files in /dev that match any of the globs, which are those of GPUs."""
    return {"devices": sorted(path.name for pattern in patterns for path in Path("/dev").glob(pattern))}


def main() -> None:
    functions: list[Callable[..., Result]] = [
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

    def act(rank: int, step: object) -> Result:
        return actions[arguments.action](*arguments.values)

    report(run_ranks(act, 1, arguments.deadline, together=False)[0])


if __name__ == "__main__":
    main()
