import os
import signal
import subprocess
import sys

import psutil
import pytest

from gpuyard.sandbox.errors import SandboxError
from gpuyard.sandbox.processes import Processes, free_port, listening
from support.sandbox_fixtures import eventually, gone

# One child loses its parent, and one begins a session of its own.
FAMILY = """
import subprocess, time
subprocess.run("sleep 600 & echo $!", shell=True)
print(subprocess.Popen(["sleep", "600"], start_new_session=True).pid, flush=True)
time.sleep(600)
"""
OWNER = """
import os, sys, time
from pathlib import Path
from gpuyard.sandbox.processes import Processes
with Processes(Path(sys.argv[1])) as processes:
    processes.start([sys.executable, "-c", sys.argv[3]], Path(sys.argv[2]), os.environ)
    time.sleep(600)
"""


def test_nothing_outlives_an_owner_that_is_killed(tmp_path):
    scratch, log = tmp_path / "scratch", tmp_path / "family.log"
    scratch.mkdir()
    with subprocess.Popen([sys.executable, "-c", OWNER, scratch, log, FAMILY]) as owner:
        try:
            eventually(lambda: log.exists() and len(log.read_text().split()) == 2)
            family = {*psutil.Process(owner.pid).children(), *(psutil.Process(int(p)) for p in log.read_text().split())}
        finally:
            owner.kill()
    assert len(family) == 4
    eventually(lambda: gone(family))
    assert not scratch.exists()


def test_a_service_that_exits_is_named_with_the_end_of_its_log(tmp_path):
    log = tmp_path / "etcd.log"
    with Processes() as processes, pytest.raises(SandboxError, match=r"(?s)etcd exited with status 3.*disk full"):
        processes.start(["sh", "-c", "echo disk full; exit 3"], log, os.environ)
        processes.wait_until(lambda: False, log)


def test_a_program_ends_with_its_block():
    with Processes() as processes, processes.running(["sleep", "600"]) as sleep:
        assert sleep.poll() is None
    assert sleep.returncode == -signal.SIGKILL


def test_free_ports_are_never_handed_out_twice():
    ports = [free_port() for _ in range(500)]
    assert len(set(ports)) == 500
    assert not listening(ports[0])
