"""What the handlers of objects and of releases share."""

import hashlib
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from gpuyard.kube.client import Json, KubeClient
from gpuyard.kube.errors import UnknownKind
from gpuyard.sandbox.provider import ProviderError, urn_name

WAIT_SECONDS = 180
DISCOVERY_SECONDS = 10


@dataclass(frozen=True)
class Step:
    """One call of the engine, about one resource."""

    urn: str
    settings: Json
    connect: Callable[[], KubeClient]
    is_active: Callable[[], bool]

    def automatic_name(self, seed: bytes) -> str:
        return f"{urn_name(self.urn)}-{hashlib.sha256(seed + self.urn.encode()).hexdigest()[:8]}"

    def wait(self, condition: Callable[[], Any], seconds: float = WAIT_SECONDS) -> bool:
        deadline, pause = time.monotonic() + seconds, 0.05
        while not condition():
            if not self.is_active():
                raise ProviderError("cancelled")
            if time.monotonic() > deadline:
                return False
            time.sleep(pause)
            pause = min(1.5 * pause, 0.5)
        return True

    def serves(self, body: Json) -> bool:
        try:
            self.connect().resource(body["apiVersion"], body["kind"])
        except UnknownKind:
            return False
        return True

    def remove(self, path: str, seconds: float = WAIT_SECONDS) -> None:
        api = self.connect()
        api.delete(path)
        if not self.wait(lambda: api.find(path) is None, seconds) and (left := api.find(path)):
            finalizers = left["metadata"].get("finalizers") or left.get("spec", {}).get("finalizers")
            raise ProviderError(f"{path} is still there after {seconds:g} s, held by the finalizers {finalizers}")
