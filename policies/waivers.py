"""Decides which findings a stack file's `waivers` suppress."""

from collections.abc import Mapping

from gpuyard.spec.findings import Finding

ESTIMATES = frozenset({"gpu-memory", "model-precision", "model-split"})
"""The rules whose errors can be waived, because they estimate from a model's description and may be wrong."""
CONFLICTS = frozenset(f"adoption-{kind}" for kind in ("addon", "admission", "label", "network", "queue", "taint"))
"""The conflicts with a running cluster that its owner may accept. The others would make the update fail."""
WAIVABLE_ERRORS = ESTIMATES | CONFLICTS


def is_waived(finding: Finding, waivers: Mapping[str, str]) -> bool:
    """Whether `finding` is a warning or one of `WAIVABLE_ERRORS`, and `waivers` gives a reason for its rule."""
    waivable = finding.severity == "warning" or finding.rule in WAIVABLE_ERRORS
    return waivable and bool(waivers.get(finding.rule, "").strip())
