"""The preflight rules, which check a stack file, and the policy pack, which checks resources."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gpuyard.spec.findings import Refused

if TYPE_CHECKING:
    from gpuyard.spec.resolved import Cluster

__all__ = ["Refused", "pack_folder", "preflight"]


def preflight(raw: Mapping[str, Any], region: str | None = None) -> "Cluster":
    """The cluster that `raw`, the value of `gpuyard:cluster`, declares. Raises `Refused` if it has errors."""
    # Imported here because the policy pack imports this package at every preview, and needs no models.
    from gpuyard.policies.review import review

    result = review(raw, region)
    if not result.cluster:
        raise Refused(result.findings)
    return result.cluster


def pack_folder() -> Path:
    """The policy pack's folder, to give to `pulumi preview --policy-pack`."""
    return Path(__file__).parent / "pack"
