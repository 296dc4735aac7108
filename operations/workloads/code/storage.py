"""Keeps a job's code in the team's ConfigMaps for as long as a job needs it.

    Job <- version <- holder <- part

Each owns the next, so Kubernetes' garbage collector deletes what no job uses. A version lists one archive's parts, and
is owned by all jobs that run it. Versions share parts. A part is owned through a small holder, because etcd would write
the whole part again for each change of its owners.
"""

import base64
import hashlib
import json
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from http import HTTPStatus
from typing import Any, TypeVar

from gpuyard.kube.client import Json, KubeClient
from gpuyard.kube.errors import ApiError
from gpuyard.operations.errors import OperationError
from gpuyard.operations.workloads.code.archive import Part
from gpuyard.operations.workloads.code.listing import megabytes

LABEL = "gpuyard.io/code"
TEAM_BYTES = 200 * 10**6
"""The most compressed code that a team's jobs keep in the cluster's database."""

_ABANDONED = timedelta(hours=1)
_AT_ONCE = 4
_COLLECTION_SECONDS = 60
_T = TypeVar("_T")


class _Collected(Exception):
    """The garbage collector is deleting an object that is needed again."""


def owner_reference(body: Json) -> Json:
    return {key: body[key] for key in ("apiVersion", "kind")} | {key: body["metadata"][key] for key in ("name", "uid")}


class StoredCode:
    """One version of a job's code in a team's namespace. `has_ended` tells that of an owner reference's job."""

    def __init__(self, kube: KubeClient, team: str, parts: Sequence[Part], has_ended: Callable[[Json], bool]) -> None:
        self._kube, self._has_ended, self._parts = kube, has_ended, dict(parts)
        self._path = f"/api/v1/namespaces/{team}/configmaps"
        self._name = f"gpuyard-code-version-{hashlib.sha256(' '.join(self._parts).encode()).hexdigest()[:24]}"
        self._sent: list[int] = []

    @property
    def sent_bytes(self) -> int:
        return sum(self._sent)

    def send(self, job: Json | None = None) -> None:
        """Sends the parts that the cluster lacks, and makes `job` an owner.

        Call it before the job is created, so that no GPU waits for the upload, and again with the job. The second call
        also restores a part that went with another job in between.
        """
        deadline = time.monotonic() + _COLLECTION_SECONDS
        while True:
            try:
                return self._send(job)
            except _Collected as error:
                if time.monotonic() > deadline:
                    raise OperationError(f"The ConfigMap {error} is needed, and is stuck in deletion.") from None
                time.sleep(0.5)

    def withdraw(self) -> None:
        """Deletes the version after a failed submission, unless a job uses it."""
        with suppress(ApiError):
            version = self._kube.find(f"{self._path}/{self._name}")
            if version and not _owners(version):
                self._delete(version)

    def _send(self, job: Json | None) -> None:
        sizes = {name: len(data) for name, data in self._parts.items()}
        known = self._kube.find(f"{self._path}/{self._name}")
        version = self._own(self._name, "version", job, known, lambda: {"data": {"parts": json.dumps(sizes)}})
        # The version is there before the others are counted, so that two submissions at once see each other.
        others = [] if job else self._kube.items(self._path, labelSelector=f"{LABEL}=version")
        others = [each for each in others if each["metadata"]["name"] != self._name]
        live = [each for each, needed in zip(others, _each(self._is_needed, others), strict=True) if needed]
        _check_room(sizes, live)
        found = {each["metadata"]["name"]: each for each in self._kube.metadata(self._path, labelSelector=LABEL)}

        def keep(name: str) -> None:
            holder = self._own(f"{name}.holder", "holder", version, found.get(f"{name}.holder"), dict)
            self._own(name, "part", holder, found.get(name), lambda: self._contents(name))

        _each(keep, self._parts)
        # Only now, so that the parts which they share with this version stay.
        _each(self._delete, [each for each in others if each not in live])

    def _contents(self, name: str) -> Json:
        self._sent.append(len(self._parts[name]))
        # The kubelet does not watch an immutable ConfigMap.
        return {"immutable": True, "binaryData": {"part": base64.b64encode(self._parts[name]).decode()}}

    def _own(self, name: str, role: str, owner: Json | None, found: Json | None, contents: Callable[[], Json]) -> Json:
        """The ConfigMap `name` with `owner` among its owners. It is created unless it was `found`."""
        owners = [owner_reference(owner)] if owner else []
        kind = {"apiVersion": "v1", "kind": "ConfigMap"}
        try:
            if not found:
                metadata = {"name": name, "labels": {LABEL: role}, "ownerReferences": owners}
                found = self._kube.request("POST", self._path, kind | {"metadata": metadata} | contents())
            elif any(each not in _owners(found) for each in owners):
                patch = {"metadata": {"ownerReferences": owners}}
                found = self._kube.request("PATCH", f"{self._path}/{name}", patch, "strategic-merge-patch+json")
        except ApiError as error:
            if error.status == (HTTPStatus.NOT_FOUND if found else HTTPStatus.CONFLICT):
                raise _Collected(name) from error
            raise
        if found["metadata"].get("deletionTimestamp"):
            raise _Collected(name)
        return kind | {"metadata": found["metadata"]}

    def _is_needed(self, version: Json) -> bool:
        """Whether a job that has not ended runs this version. One without owners may be on its way in."""
        if owners := _owners(version):
            return not all(map(self._has_ended, owners))
        return datetime.now(UTC) - datetime.fromisoformat(version["metadata"]["creationTimestamp"]) < _ABANDONED

    def _delete(self, version: Json) -> None:
        """Deletes a version, unless it has got another owner since it was read."""
        metadata = version["metadata"]
        with suppress(ApiError):
            unchanged = {"resourceVersion": metadata["resourceVersion"]}
            self._kube.delete(f"{self._path}/{metadata['name']}", preconditions=unchanged)


def _owners(body: Json) -> list[Json]:
    return list(body["metadata"].get("ownerReferences") or ())


def _each(call: Callable[[Any], _T], items: Iterable[Any]) -> list[_T]:
    pool = ThreadPoolExecutor(_AT_ONCE)
    try:
        return list(pool.map(call, items))
    finally:
        pool.shutdown(cancel_futures=True)


def _check_room(sizes: dict[str, int], live: list[Json]) -> None:
    parts: list[dict[str, int]] = [json.loads(each["data"]["parts"]) for each in live]
    kept = {name: size for each in parts for name, size in each.items()}
    added = sum(size for name, size in sizes.items() if name not in kept)
    if not added or sum(kept.values()) + added <= TEAM_BYTES:
        return
    lines = [
        f"  {megabytes(sum(each.values())):>9}  "
        + (", ".join(owner["name"] for owner in _owners(version)[:8]) or "a submission that has not finished")
        for each, version in sorted(zip(parts, live, strict=True), key=lambda pair: -sum(pair[0].values()))[:5]
    ]
    message = (
        f"The team's unfinished jobs keep {megabytes(sum(kept.values()))} of code in the cluster, and this job would "
        f"add {megabytes(added)}. The limit is {TEAM_BYTES // 10**6} MB. The largest:"
    )
    fix = "Wait for one to end, stop one with `gpuyard cancel NAME`, or keep large files on a volume."
    raise OperationError("\n".join([message, *lines, fix]))
