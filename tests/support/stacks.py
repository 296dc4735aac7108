"""The project's three stack files, with edits."""

from pathlib import Path

import yaml

from gpuyard.spec.cluster import ClusterSpec
from gpuyard.spec.resolved import resolve

ROOT = Path(__file__).parents[2]
STACKS = ("dev", "prod", "onprem")


def stack_document(name, edits=None):
    """A stack file's YAML. `edits` maps dotted paths below `gpuyard:cluster` to new values; None removes a key."""
    return edited(yaml.safe_load((ROOT / f"Pulumi.{name}.yaml").read_text()), edits)


def edited(document, edits):
    for path, value in (edits or {}).items():
        *parents, key = path.split(".")
        section = document["config"]["gpuyard:cluster"]
        for parent in parents:
            section = section.setdefault(parent, {})
        if value is None:
            section.pop(key, None)
        else:
            section[key] = value
    return document


def stack_file(folder, name, edits=None):
    path = folder / f"Pulumi.{name}.yaml"
    path.write_text(yaml.safe_dump(stack_document(name, edits)))
    return path


def cluster(name, edits=None):
    """A stack's resolved cluster, which the preflight rules have not checked."""
    config = stack_document(name, edits)["config"]
    return resolve(ClusterSpec.model_validate(config["gpuyard:cluster"]), config.get("aws:region"))
