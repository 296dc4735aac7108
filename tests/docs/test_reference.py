import runpy

import pytest
from jsonschema import Draft202012Validator

from gpuyard.policies.built_in import ONLINE, READING
from gpuyard.policies.registry import all_rules
from gpuyard.spec.loading.json_schema import stack_file_schema
from support.stacks import ROOT, STACKS, stack_document


@pytest.fixture(scope="module")
def editor():
    return Draft202012Validator(stack_file_schema())


def test_the_generated_files_are_current():
    generated = runpy.run_path(ROOT / "scripts/generate_reference.py")["generated"]()
    stale = [path for path, text in generated.items() if (ROOT / path).read_text() != text]
    assert generated and stale == [], "Run `python scripts/generate_reference.py`."


def test_every_rule_says_what_it_means():
    described = {rule.name for rule in all_rules() if rule.check.__doc__} | READING.keys() | ONLINE.keys()
    assert {rule.name for rule in all_rules()} - described == set()


@pytest.mark.parametrize("stack", STACKS)
def test_the_schema_accepts_the_project_s_stacks(editor, stack):
    assert [error.message for error in editor.iter_errors(stack_document(stack))] == []


def test_the_schema_accepts_shorthands(editor):
    edits = {"monitoring": False, "budget": 900, "mirror": "charts", "pools.train.taints": "a=b:NoSchedule"}
    assert editor.is_valid(stack_document("dev", edits))


@pytest.mark.parametrize(
    "edits",
    [
        {"pools.train.fabrik": "efa"},
        {"pools.train.fabric": "ethernet"},
        {"pools.train.nodes": -1},
        {"pools.train.nodes": {"min": 1}},
        {"pools.train.nodes": {"max": 2, "desired": 1}},
        {"pools.notebooks.sharing.timeSlicing": 1},
        {"storage.datasets.kind": "ceph"},
        {"name": None},
    ],
    ids=str,
)
def test_the_schema_lets_an_editor_mark_a_mistake(editor, edits):
    assert not editor.is_valid(stack_document("dev", edits))
