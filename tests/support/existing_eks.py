"""The example of an EKS cluster that somebody else made, with edits."""

import yaml

from gpuyard.policies.review import review
from support.stacks import ROOT, edited

EXAMPLE = ROOT / "examples/existing-eks/Pulumi.shared.yaml"
WITHOUT_AWS = {
    "existing.eks": None,
    "existing.installed": None,
    "tags": None,
    "storage": None,
    "pools": {"train": {"selector": {"group": "p5"}, "instanceType": "p5.48xlarge", "nodes": 2, "fabric": "efa"}},
    "teams": {"research": {"quota": {"train": 16}}},
}
"""Edits that leave only `distribution: eks`, and one pool by label."""


def document(edits=None):
    return edited(yaml.safe_load(EXAMPLE.read_text()), yaml.safe_load(yaml.safe_dump(edits, sort_keys=False)))


def reviewed(edits=None):
    config = document(edits)["config"]
    return review(config["gpuyard:cluster"], config["aws:region"])


def shared(edits=None):
    """The resolved cluster, which must have no errors."""
    result = reviewed(edits)
    assert result.cluster, [each.text() for each in result.findings]
    return result.cluster
