"""The test cluster neither reaches nor changes the machine that it runs on."""

import subprocess
import sys
from pathlib import Path

import pytest

from support.nodes import programs
from support.nodes.node import cgroups, descendants
from support.sandbox_fixtures import ROOT, eventually, gone

OWNER = """
import sys
from support.nodes.cluster import start_cluster

with start_cluster() as cluster:
    print(cluster.layout.folder, flush=True)
    sys.stdin.read()
"""
# The kernel changes these itself.
COUNTERS = {"ns_last_pid", "nf_conntrack_count", "perf_event_max_sample_rate", "hung_task_warnings", "tainted"}


def settings():
    writable = (path for path in Path("/proc/sys").rglob("*") if path.stat().st_mode & 0o170600 == 0o100600)
    files = [str(path) for path in writable if path.name not in COUNTERS and "veth" not in str(path)]
    return subprocess.run(["grep", "--no-messages", "", *files], capture_output=True).stdout.splitlines()


@pytest.mark.nodes
def test_it_has_no_route_out_changes_no_setting_and_leaves_nothing_when_its_owner_is_killed(node_programs):
    before, mounts = settings(), Path("/proc/mounts").read_text()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", OWNER], cwd=ROOT / "tests", **pipes) as owner:
        folder = Path(owner.stdout.readline().strip())
        by_name = descendants(owner.pid)
        assert {"kubelet", "containerd", "kube-proxy", "kube-router", "coredns"} <= by_name.keys()
        processes = [process for named in by_name.values() for process in named]
        own_cgroups = cgroups(f"{folder.name}-system-01")
        assert any((path / "kubepods").exists() for path in own_cgroups)
        routes = [line.split() for line in Path(f"/proc/{owner.pid}/net/route").read_text().splitlines()[1:]]
        assert {route[0] for route in routes} == {"nodes"}
        assert "00000000" not in {route[1] for route in routes}
        owner.kill()
    eventually(lambda: gone(processes) and not folder.exists())
    assert [path for hierarchy in own_cgroups for path in hierarchy.parent.glob(f"{folder.name}*")] == []
    assert Path("/proc/mounts").read_text() == mounts
    assert len(before) > 100
    assert settings() == before


def test_a_machine_without_root_or_go_is_told_so(monkeypatch, tmp_path):
    monkeypatch.setattr("os.geteuid", lambda: 1000)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert programs.lacking()[:2] == ["root", "Go on PATH"]
