"""The stack files of docs/distributions.md and the OpenShift example, with edits."""

import json
import re
from functools import cache

import yaml

from gpuyard.policies.review import review
from support.rendering import rendered_program
from support.stacks import ROOT, edited

NERC = ROOT / "examples/nerc-openshift/Pulumi.nerc.yaml"


def text_of(distribution):
    if distribution == "openshift":
        return NERC.read_text()
    blocks = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/distributions.md").read_text(), re.DOTALL)
    (block,) = (each for each in blocks if f"distribution: {distribution}" in each)
    return block


def reviewed(distribution, edits=None):
    return review(edited(yaml.safe_load(text_of(distribution)), edits)["config"]["gpuyard:cluster"], None)


def resolved(distribution, edits=None):
    result = reviewed(distribution, edits)
    assert [each for each in result.findings if each.severity == "error"] == []
    return result.cluster


def rendered(distribution, edits=None):
    return _rendered(distribution, json.dumps(edits))


@cache
def _rendered(distribution, edits):
    from gpuyard.stacks import AiCluster

    cluster = resolved(distribution, json.loads(edits))
    return rendered_program(lambda: AiCluster(cluster.name, cluster))
