"""What one of the agent's duties needs in order to run in a cluster."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

from gpuyard.components.kubernetes import Manifest
from gpuyard.spec.names import AGENT
from gpuyard.validation.records import Record

BY_AGENT = f"request.userInfo.username == 'system:serviceaccount:{AGENT}:{AGENT}'"
"""CEL that is true for the agent's requests."""


class Duty(NamedTuple):
    """A duty that is switched on. The agent may always read what its `ClusterView` holds."""

    settings: Record
    """An instance of the `Settings` in the duty's module of `agent.duties`."""
    cluster_rules: Sequence[Mapping[str, Any]] = ()
    """The agent's RBAC rules in all namespaces."""
    own_rules: Sequence[Mapping[str, Any]] = ()
    """Its RBAC rules in its own namespace."""
    policies: Mapping[str, tuple[Manifest, Manifest]] = MappingProxyType({})
    """Admission policies, for the limits on those rights that RBAC cannot express."""
    manifests: Sequence[Manifest] = ()
