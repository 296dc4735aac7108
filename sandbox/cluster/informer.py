"""An informer: a local copy of one collection of the API server, which a watch keeps current."""

import threading
import time
from collections.abc import Callable

from gpuyard.kube.client import Json, KubeClient
from gpuyard.kube.errors import ApiError

RETRY_SECONDS = 1


class Informer:
    """Lists and then watches the collection at `path`, in a thread of its own, and starts over after any error."""

    def __init__(self, api: KubeClient, path: str, changed: Callable[[Json, bool], None], **selectors: str) -> None:
        """`changed` is called with each object that is listed or changed, and with whether it was deleted."""
        self._api, self._path, self._changed, self._selectors = api, path, changed, selectors
        self._objects: dict[str, Json] = {}
        self.listed = threading.Event()
        """Set once the first list has been read."""
        threading.Thread(target=self._follow, daemon=True).start()

    def objects(self) -> list[Json]:
        """The objects as they were last seen."""
        return list(self._objects.values())

    def _follow(self) -> None:
        while True:
            try:
                self._list_and_watch()
            except ApiError:  # the server is not up yet, or the kind's CRD is not installed yet
                time.sleep(RETRY_SECONDS)

    def _list_and_watch(self) -> None:
        listing = self._api.request("GET", self._path, **self._selectors)
        current = {item["metadata"]["uid"]: item for item in listing["items"]}
        for uid in self._objects.keys() - current.keys():
            self._store(self._objects[uid], gone=True)
        for item in current.values():
            self._store(item, gone=False)
        self.listed.set()
        version = listing["metadata"]["resourceVersion"]
        for event in self._api.watch(self._path, resourceVersion=version, **self._selectors):
            if event["type"] == "ERROR":
                raise ApiError(event["object"]["message"], event["object"]["code"])
            self._store(event["object"], gone=event["type"] == "DELETED")

    def _store(self, item: Json, gone: bool) -> None:
        item["metadata"].pop("managedFields", None)
        if gone:
            self._objects.pop(item["metadata"]["uid"], None)
        else:
            self._objects[item["metadata"]["uid"]] = item
        self._changed(item, gone)
