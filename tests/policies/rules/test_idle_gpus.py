"""Where `idleGpus` is refused, and what it switches on."""

import pytest

from gpuyard.components.agent.duties.idle import duty
from gpuyard.components.cluster.monitoring.monitors import monitors
from support.reviewing import reviewed
from support.stacks import cluster

KEY = "pools.train.idleGpus"
PROMETHEUS = "charts.kube-prometheus-stack.values.prometheus.enabled"
CPU = {"instanceType": "m7i.4xlarge", "nodes": 1, "idleGpus": "1h"}


def findings(edits):
    found = (each for each in reviewed("dev", edits).findings if each not in reviewed("dev", {}).findings)
    return {f"{each.severity} {each.rule} {each.path}": f"{each.message} {each.fix}" for each in found}


@pytest.mark.parametrize(
    ("edits", "heading", "says"),
    [
        ({KEY: "1h", "monitoring": False}, f"error idle-gpus {KEY}", "With monitoring off"),
        ({KEY: "1h", PROMETHEUS: False}, f"error idle-gpus {PROMETHEUS}", "Remove the override"),
        ({"pools.cpu": CPU}, "error idle-gpus pools.cpu.idleGpus", "no GPUs"),
        ({"pools.notebooks.idleGpus": "1h"}, "error idle-gpus pools.notebooks.idleGpus", "idleMinutes"),
        ({KEY: "1h", "pools.train.scheduler": "volcano"}, f"error idle-gpus {KEY}", "Volcano"),
        ({KEY: "1h", "pools.train.dra": True}, f"error idle-gpus {KEY}", "DRA"),
        ({KEY: "7d"}, f"error idle-gpus {KEY}", "more than 7 days"),
        ({KEY: {"warnAfter": "5m", "stopAfter": "1m"}}, f"warning idle-gpus-soon {KEY}", "for 6m"),
        ({KEY: {"warnAfter": 60}}, f"error duration {KEY}.warnAfter", "units"),
        ({KEY: {"warnAfter": "1h", "stopAfter": "0s"}}, f"error duration {KEY}.stopAfter", "not a duration"),
    ],
)
def test_a_setting_that_could_not_work_is_reported(edits, heading, says):
    assert says in findings(edits)[heading]


@pytest.mark.parametrize("value", [True, False, 60, "soon", {"stopAfter": "1h"}, {}, ["1h"]])
def test_a_value_without_a_time_is_refused(value):
    (heading,) = findings({KEY: value})
    assert heading.startswith("error") and KEY in heading


def test_a_duration_alone_is_the_time_until_the_warning_on_whole_gpus_and_on_slices():
    edits = {KEY: "2h", "pools.serve.idleGpus": {"warnAfter": "1d", "stopAfter": "1h"}}
    pools = duty(cluster("dev", edits)).settings.pools

    assert not findings(edits)
    assert {name: (each.warn_seconds, each.stop_seconds) for name, each in pools.items()} == {
        "train": (7200, 1800),
        "serve": (86400, 3600),
    }


def test_with_the_key_a_monitor_that_honours_labels_drops_the_gpus_series():
    assert "DCGM_" in str(monitors(cluster("dev", {KEY: "1h"}))["kueue"])
    assert "DCGM_" not in str(monitors(cluster("dev"))["kueue"])
