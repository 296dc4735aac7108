import json
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from rich.console import Console

from gpuyard.validation.output import files, terminal
from gpuyard.validation.report import Check, Log, Outcome, collect, combine

HOSTILE = '<script>alert("x")</script> & [bold]\x1b[2J'
PASSED = Check(check="matmul", pool="train", nodes=["a"], status="passed")
SKIPPED = Check(check="inventory", pool="spare", status="skipped", reason="the pool has no nodes")
FAILED = Check(
    check="pair-all-reduce-bandwidth",
    pool=HOSTILE,
    nodes=[HOSTILE],
    status="failed",
    measured=3,
    floor=240,
    unit="GB/s",
    reason=HOSTILE,
)
REPORT = combine([Outcome(checks=[PASSED, SKIPPED]), Outcome(checks=[FAILED], faulty_nodes=[HOSTILE], rounds=2)])


@pytest.mark.parametrize(
    ("outcome", "verdict"),
    [
        (Outcome(checks=[PASSED, SKIPPED]), "passed"),
        (Outcome(checks=[PASSED], simulated=True), "rehearsed"),
        (Outcome(checks=[PASSED], left_out=True), "incomplete"),
        (Outcome(checks=[SKIPPED]), "incomplete"),
        (Outcome(checks=[SKIPPED, Check(check="volume", status="passed")]), "incomplete"),
        (Outcome(checks=[SKIPPED, Check(check="inventory", pool="cpu", nodes=["c"], status="passed")]), "incomplete"),
        (Outcome(checks=[PASSED, FAILED], left_out=True, simulated=True), "failed"),
    ],
)
def test_passed_is_only_for_real_hardware_with_nothing_required_left_out(outcome, verdict):
    assert combine([outcome]).verdict == verdict


def test_a_run_that_reached_no_gpu_says_so_and_why():
    assert combine([Outcome(checks=[SKIPPED, Check(check="volume", status="passed")])]).summary().splitlines() == [
        "Validation is incomplete: no GPU was tested.",
        "spare: inventory: the pool has no nodes",
    ]


def test_only_nodes_that_went_through_every_layer_are_shown_as_passed():
    def check(name, node, status, reason=None):
        return Check(check=name, pool="train", nodes=[node], status=status, reason=reason)

    checks = [check("matmul", node, "passed") for node in ("healthy", "taken", "slow")]
    checks += [check("probes", "taken", "skipped", "it is busy"), check("tflops", "slow", "failed", "too slow")]
    report = combine([Outcome(checks=checks, faulty_nodes=["slow"], left_out=True)])
    console = Console(width=200, color_system=None)
    with console.capture() as captured:
        console.print(terminal.table(report))
    rows = [line.split()[1:3] for line in captured.get().splitlines() if line.startswith("train")]
    assert rows == [["healthy", "passed"], ["taken", "skipped"], ["slow", "failed"]]
    assert files.html(report).count("tile passed") == 1


def test_each_format_holds_the_failed_probes_logs(tmp_path):
    log = Log(pool=HOSTILE, node="a", probe="gpu", text=f"NCCL WARN the cause {HOSTILE}")
    report = combine([Outcome(checks=[FAILED], logs=[log])])
    files.write_all(report, tmp_path)
    assert collect(tmp_path).logs == [log]
    assert "NCCL WARN the cause" in ElementTree.parse(tmp_path / "report.xml").find(".//system-err").text
    assert "NCCL WARN the cause &lt;script&gt;" in (tmp_path / "report.html").read_text()


def test_the_json_has_the_promised_keys(tmp_path):
    files.write_all(REPORT, tmp_path)
    content = json.loads((tmp_path / "report.json").read_text())
    assert list(content) == ["verdict", "simulated", "faultyNodes", "rounds", "checks"]
    assert list(content["checks"][0]) == ["check", "pool", "nodes", "status", "measured", "floor", "unit", "reason"]
    assert collect(tmp_path) == REPORT


def test_junit_counts_each_status_and_keeps_names_as_text():
    root = ElementTree.fromstring(files.junit(REPORT))
    assert [root.get(count) for count in ("tests", "failures", "skipped")] == ["3", "1", "1"]
    assert root.find(".//failure").get("message") == HOSTILE.replace("\x1b", "\ufffd")
    assert root.find(".//system-out").text == "3 GB/s (floor 240)"


def test_the_page_is_self_contained_and_keeps_names_as_text():
    tags, text, parser = [], [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, pairs: tags.append((tag, dict(pairs))), text.append
    parser.feed(files.html(REPORT))
    assert [tag for tag, attributes in tags if tag == "script" or {"src", "href"} & attributes.keys()] == []
    assert HOSTILE in text
    classes = [attributes.get("class") for _, attributes in tags]
    assert {"tile failed", "tile passed", "bar", "floor"} <= set(classes)


def test_the_table_shows_markup_and_drops_escape_codes():
    console = Console(width=400, record=True, quiet=False, color_system=None)
    with console.capture() as captured:
        console.print(terminal.table(REPORT))
    assert HOSTILE.replace("\x1b", " ") in captured.get()
    assert "\x1b" not in captured.get()
