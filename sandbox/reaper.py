"""A process that kills a sandbox's processes when their owner exits, even by SIGKILL, which the owner cannot handle.

It reads lines from a pipe that only the owner holds: `+PID` to track a process, `-PID` to forget it, and `detach` to
outlive the owner until SIGTERM. Its arguments are folders to remove when it exits.
"""

import os
import shutil
import signal
import sys
from collections.abc import Collection
from contextlib import suppress

import psutil


def _members(leaders: Collection[int]) -> set[psutil.Process]:
    """Every live process in these leaders' sessions, and their descendants.

    The session id finds a process whose parent has died. Descent finds one that began a session of its own.
    """
    members = set()
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if os.getsid(process.pid) in leaders and process.status() != psutil.STATUS_ZOMBIE:
                members |= {process, *process.children(recursive=True)}
    return members


def kill_sessions(leaders: Collection[int]) -> None:
    """Kills the sessions that these processes lead. Their state is thrown away, so none needs time to save it."""
    while members := _members(leaders):
        for process in members:
            with suppress(psutil.Error):
                process.kill()


def main(folders: list[str]) -> None:
    """Tracks processes until the pipe closes or SIGTERM arrives, then kills them and removes `folders`."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    leaders: set[int] = set()
    try:
        for line in sys.stdin:
            if line.startswith("+"):
                leaders.add(int(line))
            elif line.startswith("-"):
                leaders.discard(-int(line))
            else:
                signal.pause()
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        kill_sessions(leaders)
        for folder in folders:
            shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main(sys.argv[1:])
