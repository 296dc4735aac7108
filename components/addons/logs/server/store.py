"""The stored logs of one cluster, whose keys are `PREFIX/TEAM/JOB/MINUTE/NAME`."""

import base64
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from itertools import accumulate
from typing import Any

from gpuyard.components.addons.logs.server.s3 import Bucket

PAGE_OBJECTS = 1000
PAGE_BYTES = 4 * 2**20
_PARALLEL_REQUESTS = 32
# A label's value, or a pod's name.
_JOB = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,252}")
_POSITION = re.compile(r"(\d{8}T\d{4}Z(/[^/]{0,200})?)?")


class BadRequest(Exception):
    """A request that is malformed."""


class Store:
    """Hands objects on as they are, so that nothing which a pod wrote is ever parsed here."""

    def __init__(self, bucket: Bucket, prefix: str) -> None:
        self._bucket, self._prefix, self._pool = bucket, prefix, ThreadPoolExecutor(_PARALLEL_REQUESTS)

    def page(self, team: str, job: str, after: str) -> dict[str, Any]:
        """The job's next objects. `after` is empty, a minute, or the `next` of the page before."""
        if not _JOB.fullmatch(job):
            raise BadRequest(f"{job[:80]!r} is not a job's name.")
        if not _POSITION.fullmatch(after):
            raise BadRequest(f"{after[:80]!r} is not a position in a job's logs.")
        prefix = f"{self._prefix}/{team}/{job}/"
        # SeaweedFS skips a folder whose whole name it is told to start after.
        start = after if "/" in after else after.removesuffix("Z")
        listed, more = self._bucket.listing(prefix, start and prefix + start, PAGE_OBJECTS)
        fitting = sum(total <= PAGE_BYTES for total in accumulate(each.size for each in listed))
        keys = [each.key for each in listed[: fitting or 1]]
        objects = [
            {"key": key.removeprefix(prefix), "data": base64.b64encode(data).decode()}
            for key, data in zip(keys, self._pool.map(self._bucket.get, keys), strict=True)
            if data is not None
        ]
        return {"objects": objects, "next": keys[-1].removeprefix(prefix) if more or len(keys) < len(listed) else None}

    def expire(self, before: datetime) -> int:
        """Deletes the cluster's objects that were written before that time, and returns their number."""
        after, more, deleted = "", True, 0
        while more:
            listed, more = self._bucket.listing(f"{self._prefix}/", after, PAGE_OBJECTS)
            old = [each.key for each in listed if each.modified < before]
            deleted += len(list(self._pool.map(self._bucket.delete, old)))
            after = listed[-1].key if more else after
        return deleted
