"""Decides which findings a stack file's `waivers` suppress."""

from collections.abc import Mapping

from gpuyard.spec.findings import Finding

ESTIMATES = frozenset({"gpu-memory", "model-precision", "model-split"})
"""The rules whose errors can be waived, because they estimate from a model's description and may be wrong."""


def is_waived(finding: Finding, waivers: Mapping[str, str]) -> bool:
    """Whether `finding` is a warning or an estimate, and `waivers` gives a reason for its rule."""
    waivable = finding.severity == "warning" or finding.rule in ESTIMATES
    return waivable and bool(waivers.get(finding.rule, "").strip())
