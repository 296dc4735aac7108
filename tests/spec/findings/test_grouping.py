import json

from typer.testing import CliRunner

from gpuyard.cli.main import app
from gpuyard.spec.findings import Finding
from gpuyard.spec.findings.grouping import grouped
from support.stacks import stack_file


def about(pool, line, message="The disk of {} is small.", severity="warning"):
    return Finding("disk", severity, f"pools.{pool}.disk", message.format(pool), f"Give {pool} more.", line)


def test_a_repeat_is_said_once_with_every_place_and_every_other_cause():
    findings = [about("a", 1), about("b", 2), about("e", 3, severity="error"), about("c", 4), about("d", 5, "Tiny.")]
    assert [text for _, text in grouped(findings, "f.yaml")] == [
        "f.yaml:1  warning  disk  pools.a.disk\n"
        "  The disk of a is small.\n"
        "  Give a more.\n"
        "  Likewise in 3 more places:\n"
        "    pools.b.disk (line 2), pools.c.disk (line 4)\n"
        "    pools.d.disk (line 5): Tiny.",
        findings[2].text("f.yaml"),
    ]


def test_two_of_a_kind_stay_apart():
    findings = [about("x", 1), about("y", 2)]
    assert [text for _, text in grouped(findings)] == [each.text() for each in findings]


def test_check_groups_for_people_but_counts_all_and_lists_all_as_json(tmp_path):
    names = [f"team-{number}" for number in range(16)]
    path = str(stack_file(tmp_path, "onprem", {f"teams.{name}": {} for name in names}))
    text = CliRunner().invoke(app, ["check", path]).stdout
    findings = json.loads(CliRunner().invoke(app, ["check", path, "--json"]).stdout)["findings"]
    assert (text.count("team-login"), [each["rule"] for each in findings].count("team-login")) == (1, 16)
    assert all(f"teams.{name}" in text for name in names) and f"{len(findings)} warnings" in text
