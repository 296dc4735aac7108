"""The lines of a job's log, and how one container's are read without a gap or a repeat."""

from collections.abc import Iterator
from datetime import UTC, datetime
from functools import lru_cache
from typing import NamedTuple

from gpuyard.operations.jobs.session import TeamSession


class Line(NamedTuple):
    moment: int
    """When it was written, in nanoseconds of Unix time."""
    source: str
    """What people call its pod, such as `rank 1`, and its container if that is not the main one."""
    pod: str
    text: str

    @property
    def time(self) -> str:
        seconds, nanoseconds = divmod(self.moment, 10**9)
        return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%S}.{nanoseconds:09}Z"


def moment(timestamp: str) -> int:
    """A container runtime's timestamp, which has nine decimals, in nanoseconds of Unix time."""
    return _seconds(timestamp[:19] + timestamp[29:]) * 10**9 + int(timestamp[20:29])


@lru_cache(64)
def _seconds(timestamp: str) -> int:
    return int(datetime.fromisoformat(timestamp).timestamp())


def moment_and_text(line: str) -> tuple[int, str]:
    """Splits a line that the kubelet has given with its timestamp. Raises ValueError if it has none."""
    timestamp, _, text = line.partition(" ")
    return moment(timestamp), text


class ContainerLog:
    """One container's log. It remembers how far it has been read, so each read gives only new lines."""

    def __init__(self, session: TeamSession, pod: str, container: str) -> None:
        self._session, self.pod, self.container = session, pod, container
        self._latest, self._with_that_time = 0, 0

    def mark(self, when: int) -> None:
        """Notes that a line of that time has been shown."""
        self._with_that_time = self._with_that_time + 1 if when == self._latest else 1
        self._latest = when

    def read(self, source: str, *, follow: bool, previous: bool = False, tail: int | None = None) -> Iterator[Line]:
        """With `follow`, until the container ends. With `previous`, those from before its last restart."""
        query = {"container": self.container, "timestamps": "true", "follow": str(follow).lower()}
        query |= {"previous": "true"} if previous else {}
        if self._latest:
            query["sinceTime"] = f"{datetime.fromtimestamp(self._latest // 10**9, UTC):%Y-%m-%dT%H:%M:%SZ}"
        elif tail is not None:
            query["tailLines"] = str(tail)
        start, repeats = self._latest, self._with_that_time
        for raw in self._session.kube.lines(f"/api/v1/namespaces/{self._session.team}/pods/{self.pod}/log", **query):
            try:
                when, text = moment_and_text(raw.decode(errors="replace").removesuffix("\n"))
            except ValueError:  # the kubelet's own word that the container has been removed
                continue
            # Standard output and error are stamped apart, so only the start of an answer can repeat earlier lines.
            if start and (when < start or (when == start and (repeats := repeats - 1) >= 0)):
                continue
            start = 0
            self.mark(when)
            yield Line(when, source, self.pod, text)
