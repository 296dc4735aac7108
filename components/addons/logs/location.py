"""Where a cluster's logs are stored, and how pods log in there."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pulumi


class Location(NamedTuple):
    endpoint: str
    bucket: pulumi.Input[str]
    region: str
    prefix: str
    """What every key begins with, without the slash that follows."""
    ready: Sequence[pulumi.Resource]
    """The resources after which new pods may use the bucket."""
    env_from: Sequence[Mapping[str, Any]] = ()
    """The containers' `envFrom`, if they log in with keys."""
    annotations: Mapping[str, str] | None = None
    """Pods' annotations that change when those keys do, which restarts the pods."""
