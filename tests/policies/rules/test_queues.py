import pytest

from support.reviewing import found, reviewed

KUEUE = "charts.kueue.values"


@pytest.mark.parametrize(
    ("path", "value", "severity", "rule", "says"),
    [
        ("queues.priorities.system-urgent", 20000, "error", "priority", "Call it urgent."),
        ("queues.priorities.urgent", 1000, "warning", "priority-tie", "like training-high"),
        ("queues.priorities.development", 0, "warning", "priority-tie", "names no priority"),
        ("queues.startTimeoutMinutes", 5, "warning", "short-start-timeout", "pool notebooks"),
        (f"{KUEUE}.managerConfig", {"controllerManagerConfigYaml": "{}"}, "error", "chart-override", "`queues`"),
        (f"{KUEUE}.fullnameOverride", "queue", "error", "chart-override", "by their names"),
    ],
)
def test_a_mistake_is_found_where_it_was_made(path, value, severity, rule, says):
    (finding,) = (each for each in reviewed("dev", {path: value}).findings if each.path == path)
    assert (finding.severity, finding.rule) == (severity, rule)
    assert says in f"{finding.message} {finding.fix}"


def test_sound_settings_add_no_finding():
    edits = {
        "queues": {"priorities": {"scavenger": -10, "development": 50}, "startTimeoutMinutes": 5},
        f"{KUEUE}.controllerManager.replicas": 3,
    }
    assert found("onprem", edits) == []
    assert found("onprem", edits, "warning") == found("onprem", None, "warning")
