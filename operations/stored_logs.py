"""Reads the lines that `services.logs` keeps of a job, with only the rights of the job's team."""

import base64
import gzip
import json
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import UTC, datetime
from http import HTTPStatus
from itertools import groupby
from typing import NamedTuple
from urllib.parse import quote

from gpuyard.kube.client import KubeClient
from gpuyard.kube.errors import ApiError
from gpuyard.operations.errors import OperationError
from gpuyard.spec.addons import stored_logs as names

_SERVICE = f"/api/v1/namespaces/{names.NAMESPACE}"
_GZIP = b"\x1f\x8b"


class StoredLine(NamedTuple):
    """One line that a container wrote."""

    time: str
    """The container runtime's timestamp: RFC 3339 in UTC, with nine decimals."""
    pod: str
    container: str
    rank: str | None
    """The pod's completion index or task index."""
    text: str
    """Without its line break."""


class _Object(NamedTuple):
    key: str
    """`MINUTE/NAME`, below the job's prefix."""
    data: bytes


def stored_lines(kube: KubeClient, team: str, name: str, since: str | None = None) -> Iterator[StoredLine] | None:
    """The job's lines from `since` (RFC 3339) on, each once and in time order. None if the cluster keeps no logs.

    The store is read as the lines are taken, so that is when its failures are raised.
    """
    if not kube.find(f"/api/v1/namespaces/{quote(team, safe='')}/configmaps/{names.NOTICE}"):
        return None
    if not since:
        return _lines(_objects(kube, team, name, ""), "")
    start = datetime.fromisoformat(since).astimezone(UTC)
    return _lines(_objects(kube, team, name, start.strftime(names.MINUTE_FORMAT)), f"{start:%Y-%m-%dT%H:%M:%S.%f}000Z")


def _objects(kube: KubeClient, team: str, name: str, after: str | None) -> Iterator[_Object]:
    account = f"{_SERVICE}/serviceaccounts/{names.TEAM_ACCOUNT_PREFIX}{quote(team, safe='')}"
    wanted = {"spec": {"audiences": [names.AUDIENCE], "expirationSeconds": names.TOKEN_SECONDS}}
    while after is not None:
        try:
            # Each page has a new token, since a pager may hold the lines up for longer than one lasts.
            token = kube.request("POST", f"{account}/token", wanted)["status"]["token"]
            query = {"token": token, "job": name, "after": after}
            page = kube.request("POST", f"{_SERVICE}/services/{names.READER_PROXY}/proxy/read", query)
        except ApiError as error:
            refused = error.status == HTTPStatus.FORBIDDEN
            problem = f"are only for the groups of the team {team}" if refused else "cannot be read now"
            raise OperationError(f"The stored logs of {name} {problem}: {str(error).rstrip('.')}.") from error
        for each in page["objects"]:
            yield _Object(each["key"], base64.b64decode(each["data"]))
        after = page["next"]


def _lines(objects: Iterable[_Object], start: str) -> Iterator[StoredLine]:
    """Sorts one minute at a time, and drops the lines that Vector sent again after a restart."""
    import sqlite3

    # A database with no name moves to a temporary file when it outgrows a few megabytes.
    with closing(sqlite3.connect("", check_same_thread=False)) as minute:
        identity = "time, pod, container, text, nth"
        minute.execute(f"CREATE TABLE lines ({identity}, rank, UNIQUE ({identity}))")
        for _, group in groupby(objects, lambda each: each.key.partition("/")[0]):
            for each in group:
                minute.executemany("INSERT OR IGNORE INTO lines VALUES (?, ?, ?, ?, ?, ?)", _rows(each))
            query = "SELECT time, pod, container, rank, text FROM lines WHERE time >= ? ORDER BY time, rowid"
            yield from map(StoredLine._make, minute.execute(query, [start]))
            minute.execute("DELETE FROM lines")


def _rows(stored: _Object) -> Iterator[tuple[object, ...]]:
    """The object's lines. CRI-O gives several lines one timestamp, so equal lines are numbered."""
    seen: Counter[tuple[str, ...]] = Counter()
    try:
        # Some stores undo the compression that an object's Content-Encoding names.
        data = gzip.decompress(stored.data) if stored.data.startswith(_GZIP) else stored.data
        for line in map(json.loads, data.splitlines()):
            identity = line["time"], line["pod"], line["container"], line["text"]
            seen[identity] += 1
            yield *identity, seen[identity], line.get("rank")
    except (OSError, EOFError, zlib.error, ValueError, LookupError, TypeError) as error:
        raise OperationError(f"The stored object {stored.key} is damaged, or is not Vector's: {error!r}.") from error
