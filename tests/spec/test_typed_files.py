"""One slip in typing an example is a finding, or changes nothing, or changes one value. It never drops a key."""

import random
import re

import pytest
import yaml

from gpuyard.policies.review import review_file
from gpuyard.spec.findings import Refused, errors
from gpuyard.spec.loading.document import read_document
from gpuyard.spec.sites.eks.bootstrap import BootstrapSpec
from support.stacks import ROOT

PATTERNS = ("", ".github/pins/", "examples/*/", "tests/*/", "tests/*/*/")
# Two examples declare their cluster in Python, and their stack files give gpuyard nothing to read.
FILES = sorted(
    str(path.relative_to(ROOT))
    for folder in PATTERNS
    for path in ROOT.glob(f"{folder}Pulumi.*.yaml")
    if re.search(r"gpuyard:(cluster|bootstrap)", path.read_text())
)
SAMPLE = 15


def without(text, *spans):
    for start, end in sorted(spans, reverse=True):
        text = text[:start] + text[end:]
    return text


def slips(text):
    """By kind, each text that one slip makes of `text`."""
    characters = {"space": r"(?<=\S) ", "space of an indent": r"(?m)^ ", "comma": ",", "quote": "[\"']"}
    found = {kind: [[each.span()] for each in re.finditer(pattern, text)] for kind, pattern in characters.items()}
    pairs = re.finditer(r'"[^"\n]*"', text)
    found["both quotes"] = [[(each.start(), each.start() + 1), (each.end() - 1, each.end())] for each in pairs]
    found["level of a line"] = [[each.span()] for each in re.finditer(r"(?m)^  ", text)]
    found["level of a block"] = [
        [(start.start() + line.start(), start.start() + line.end()) for line in re.finditer(r"(?m)^  ", start[1])]
        for start in re.finditer(r"(?m)^(?=(( +)\S.*\n(\2 .*\n)+))", text)
    ]
    return {kind: [without(text, *spans) for spans in each] for kind, each in found.items()}


def settings(value, keys=()):
    """Each value that is set, by its keys. A list of plain values is one value."""
    if isinstance(value, list | tuple) and any(isinstance(each, dict) for each in value):
        value = dict(enumerate(value))
    if not isinstance(value, dict) or not value:
        return {keys: value}
    return {path: leaf for key, item in value.items() for path, leaf in settings(item, (*keys, key)).items()}


def meaning(path):
    """What gpuyard makes of a file, or None if it refuses it or points out the slip."""
    if "gpuyard:bootstrap" in path.read_text():
        try:
            config = read_document(path.read_bytes()).plain()["config"] or {}
            spec, region = BootstrapSpec.read(config["gpuyard:bootstrap"], config), config["aws:region"]
        except (KeyError, TypeError, Refused):
            # The program requires both settings.
            return None
    else:
        result = review_file(path)
        assert bool(result.cluster) != bool(errors(result.findings))
        assert all(each.message and each.fix and each.line for each in result.findings)
        if not result.cluster or {"misplaced-key", "empty-key"} & {each.rule for each in result.findings}:
            return None
        spec, region = result.cluster.spec, result.cluster.region
    return settings(spec.model_dump(exclude_unset=True, warnings=False)) | {("region",): region}


def assert_no_slip_drops_a_key(folder, file, choose):
    text, path = (ROOT / file).read_text(), folder / "Pulumi.typed.yaml"
    path.write_text(text)
    meant = meaning(path)
    assert meant and len(meant) > 3
    for kind, texts in slips(text).items():
        for typed in choose(texts):
            path.write_text(typed)
            if (read := meaning(path)) is None:
                continue
            slip = f"without a {kind}: {sorted(set(typed.splitlines()) - set(text.splitlines()))}"
            assert read.keys() == meant.keys(), slip
            # An anchor's value stands in several places.
            assert len({repr(read[keys]) for keys in meant if read[keys] != meant[keys]}) <= 1, slip
            if yaml.load(typed, yaml.CBaseLoader) == yaml.load(text, yaml.CBaseLoader):
                assert read == meant, slip


def test_the_examples_and_every_kind_of_slip_are_found():
    assert {"Pulumi.prod.yaml", "examples/bootstrap/Pulumi.account.yaml", "tests/nodes/Pulumi.lab.yaml"} <= set(FILES)
    assert slips('a:\n  b:\n    c: [d,"e"]\n') == {
        "space": ['a:\n  b:\n    c:[d,"e"]\n'],
        "space of an indent": ['a:\n b:\n    c: [d,"e"]\n', 'a:\n  b:\n   c: [d,"e"]\n'],
        "comma": ['a:\n  b:\n    c: [d"e"]\n'],
        "quote": ['a:\n  b:\n    c: [d,e"]\n', 'a:\n  b:\n    c: [d,"e]\n'],
        "both quotes": ["a:\n  b:\n    c: [d,e]\n"],
        "level of a line": ['a:\nb:\n    c: [d,"e"]\n', 'a:\n  b:\n  c: [d,"e"]\n'],
        "level of a block": ['a:\nb:\n  c: [d,"e"]\n'],
    }


@pytest.mark.parametrize("file", FILES)
def test_no_slip_of_a_seeded_sample_drops_a_key(tmp_path, file):
    chance = random.Random(file)
    assert_no_slip_drops_a_key(tmp_path, file, lambda texts: chance.sample(texts, min(SAMPLE, len(texts))))


@pytest.mark.full
@pytest.mark.long
@pytest.mark.parametrize("file", FILES)
def test_no_slip_at_all_drops_a_key(tmp_path, file):
    assert_no_slip_drops_a_key(tmp_path, file, list)
