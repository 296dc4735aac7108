"""A command that was quoted as one word."""

import os
import signal
import subprocess
import sys

import pytest

from gpuyard.operations.workloads.shell_line import container_command
from support.projects import write


@pytest.mark.parametrize(
    ("words", "command"),
    [
        (["python a.py --x 'b c'"], ["python", "a.py", "--x", "b c"]),
        (["/usr/bin/python jobs/a.py"], ["/usr/bin/python", "jobs/a.py"]),
        (["./run.sh --x=1\r\n"], ["./run.sh", "--x=1"]),
        (["/opt/my app/run"], ["/opt/my app/run"]),
        (["sh", "-c", "a && b"], ["sh", "-c", "a && b"]),
    ],
)
def test_a_line_without_a_shells_syntax_gets_no_shell(words, command):
    assert container_command(words) == (command, False)


@pytest.mark.parametrize(
    ("line", "output", "status"),
    [
        ("echo a && echo b | tr b c # note", "a\nc\n", 0),
        ("A=1 printenv A", "1\n", 0),
        ("echo a; sh -c 'exit 7' && echo b", "a\n", 7),
        ("source /dev/null && [[ a == a ]] && echo {1..2}", "1 2\n", 0),
        ('echo "$@"\r\necho b', "--lr=1\nb\n", 0),
    ],
)
def test_a_shell_runs_the_line_and_exits_with_its_status(line, output, status):
    result = subprocess.run([*container_command([line])[0], "--lr=1"], capture_output=True, text=True)
    assert (result.stdout, result.returncode) == (output, status)


def test_the_shell_waits_for_a_program_that_was_told_to_stop_and_runs_no_more(tmp_path):
    script = """
import signal, sys, time
signal.signal(signal.SIGTERM, lambda *_: (time.sleep(0.3), open("saved", "w"), sys.exit(0)))
print(flush=True)
time.sleep(600)
"""
    command, _ = container_command([f"{sys.executable} a.py; touch next"])
    folder = write(tmp_path, {"a.py": script})
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, start_new_session=True) as shell:
        shell.stdout.readline()
        # As torchrun does. The tests on real nodes send the signal to the shell alone, as the kubelet does.
        os.killpg(shell.pid, signal.SIGTERM)
        assert shell.wait() == 143
        assert sorted(each.name for each in folder.iterdir()) == ["a.py", "saved"]
