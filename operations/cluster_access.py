"""Connects to a cluster's API server."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from gpuyard.kube.client import KubeClient
from gpuyard.kube.errors import ApiError
from gpuyard.operations.errors import OperationError


class ClusterAccess(NamedTuple):
    """How to log in to a cluster: with the text of a kubeconfig, or else with a context of the user's own."""

    kubeconfig: str | None
    context: str | None


@contextmanager
def connected(access: ClusterAccess) -> Iterator[KubeClient]:
    """Yields a client of the API server. A request that fails inside the block raises `OperationError`."""
    try:
        yield KubeClient.connect(*access)
    except ApiError as error:
        raise OperationError(str(error)) from error
