"""The API paths and operations that the providers for PersistentVolumes and PersistentVolumeClaims share."""

import time
from collections.abc import Callable

from gpuyard.kube.client import KubeClient

VOLUMES = "/api/v1/persistentvolumes"
CLAIMS = "/api/v1/persistentvolumeclaims"
_WAIT_SECONDS = 120


def claims_path(namespace: str, name: str = "") -> str:
    """The API path of a namespace's PersistentVolumeClaims, or of the one called `name`."""
    return f"/api/v1/namespaces/{namespace}/persistentvolumeclaims/{name}".rstrip("/")


def reserve(api: KubeClient, volume: str, claim_uid: str | None) -> None:
    """Sets the UID in a volume's `claimRef`. With None, the next claim of the reserved name can bind the volume.

    Otherwise a volume stays bound to the UID of its last claim, even after that claim is deleted.
    """
    api.merge(f"{VOLUMES}/{volume}", {"spec": {"claimRef": {"uid": claim_uid, "resourceVersion": None}}})


def wait(condition: Callable[[], object], failure: str) -> None:
    """Polls until `condition` holds. Raises a TimeoutError with the message `failure` after two minutes."""
    deadline = time.monotonic() + _WAIT_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(failure)
        time.sleep(0.25)
