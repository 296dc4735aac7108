"""The tags that every shared store in AWS has."""

from typing import Any

from gpuyard.components.aws.target import EksTarget

STORE_TAG = "gpuyard.io/store"


def store_tags(name: str, store: str, target: EksTarget) -> dict[str, Any]:
    """The tags of a store's resources: the cluster's, and one that names the store."""
    return target.account.tagged(name, {STORE_TAG: store})
