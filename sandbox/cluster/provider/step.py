"""The context of one call of the engine, which the handlers of objects and of releases share."""

import hashlib
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from gpuyard.kube.client import Json, KubeClient
from gpuyard.kube.errors import UnknownKind
from gpuyard.sandbox.engine_values import urn_name
from gpuyard.sandbox.provider import ProviderError

WAIT_SECONDS = 180
DISCOVERY_SECONDS = 10


@dataclass(frozen=True)
class Step:
    """One call from the Pulumi engine to the provider, about one resource."""

    urn: str
    settings: Json
    connect: Callable[[], KubeClient]
    is_active: Callable[[], bool]
    """Whether the engine still waits for the call, and has not cancelled it."""

    def automatic_name(self, seed: bytes) -> str:
        """The resource's Pulumi name with a suffix from the engine's random seed, as auto-naming gives it."""
        return f"{urn_name(self.urn)}-{hashlib.sha256(seed + self.urn.encode()).hexdigest()[:8]}"

    def wait(self, condition: Callable[[], Any], seconds: float = WAIT_SECONDS) -> bool:
        """Polls `condition` until it holds. Returns False after `seconds`, and raises if the call is cancelled."""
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
        """Whether the API server knows the object's kind."""
        try:
            self.connect().resource(body["apiVersion"], body["kind"])
        except UnknownKind:
            return False
        return True

    def remove(self, path: str, seconds: float = WAIT_SECONDS) -> None:
        """Deletes an object and waits until it is gone. If it stays, the error names its finalizers."""
        api = self.connect()
        api.delete(path)
        if not self.wait(lambda: api.find(path) is None, seconds) and (left := api.find(path)):
            finalizers = left["metadata"].get("finalizers") or left.get("spec", {}).get("finalizers")
            raise ProviderError(f"{path} is still there after {seconds:g} s, held by the finalizers {finalizers}")
