"""Findings for the project's stack files, with edits."""

from pathlib import Path

import yaml

from gpuyard.policies.review import review, review_file
from support.stacks import ROOT, stack_document

REFUSED, REPORTED = (
    yaml.load((Path(__file__).parents[1] / f"policies/cases/{name}.yaml").read_text(), yaml.CSafeLoader)
    for name in ("refused", "reported")
)


def reviewed(stack, edits=None):
    config = stack_document(stack, edits)["config"]
    return review(config["gpuyard:cluster"], config.get("aws:region"))


def found(stack, edits=None, severity="error"):
    """The findings of one severity, as (rule, path) pairs."""
    return [(each.rule, each.path) for each in reviewed(stack, edits).findings if each.severity == severity]


def retyped(folder, stack, *replacements):
    """A copy of a stack file with parts of its text replaced. Each part must be in the file."""
    text = (ROOT / f"Pulumi.{stack}.yaml").read_text()
    for old, new in replacements:
        assert old in text, old
        text = text.replace(old, new, 1)
    path = folder / f"Pulumi.{stack}.yaml"
    path.write_text(text)
    return path


def only_error(path):
    (finding,) = (each for each in review_file(path).findings if each.severity == "error")
    return finding


def line_of(path, text):
    return next(number for number, line in enumerate(path.read_text().splitlines(), 1) if text in line)
