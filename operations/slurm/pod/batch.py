"""What the first pod does besides: it waits for the other nodes, and then runs the script, once."""

from __future__ import annotations

import os
import re
import shutil
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

from gpuyard.operations.slurm.pod.allocation import FOLDER, Allocation, file_name
from gpuyard.operations.slurm.pod.node import TERMINATED, Node
from gpuyard.operations.slurm.pod.output import Output
from gpuyard.operations.slurm.pod.process import Process
from gpuyard.operations.slurm.pod.wire import Wire, background, connect


def say(text: str) -> None:
    print(f"gpuyard: {text}", file=sys.stderr, flush=True)


def run_batch(node: Node, script: bytes) -> int:
    """The script's exit status. As in Slurm, the script starts again if one of its nodes is taken away."""
    job = node.job
    (FOLDER / "script").write_bytes(script)
    while not node.terminating:
        lost, workers = threading.Event(), []
        for index in range(1, len(job.hosts)):
            if wire := _join(node, index):
                workers.append((wire, background(_watch, wire, lost)))
        process = None if node.terminating or lost.is_set() else _start(job)
        while process and not (process.ended.wait(0.05) or node.terminating or lost.is_set()):
            pass
        interrupted = node.terminating or lost.is_set()
        for wire, _ in workers:
            wire.send(stop="interrupted" if interrupted else "ended")
        node.stop(interrupted=interrupted, script=process)
        for _, watcher in workers:
            watcher.join()
        status = process.status if process and not interrupted and not lost.is_set() else None
        for wire, _ in workers:
            if status == 0:
                # A node that missed this would keep its GPUs, so the pod stays until the node has gone.
                wire.send(succeeded=True)
                list(wire)
            wire.close()
        if status is not None:
            return status
        if not node.terminating:
            say("A node has left. The script starts again when the job has all its nodes.")
    # Never 0: Kubernetes would count an evicted pod whose script handles SIGTERM as a job that has succeeded.
    return TERMINATED


def _join(node: Node, index: int) -> Wire | None:
    job, tries = node.job, 0
    while not node.terminating:
        if wire := connect(job.address(index), job.key, node=index, head=node.address):
            return wire
        if (tries := tries + 1) == 12:
            say(f"Waiting for {job.hosts[index]} to start.")
        time.sleep(0.25)
    return None


def _watch(wire: Wire, lost: threading.Event) -> None:
    for message in wire:
        if message.get("leaving"):
            lost.set()
        if message.get("stopped"):
            return
    lost.set()


def _start(job: Allocation) -> Process:
    script, cwd = FOLDER / "script", Path(job.settings.chdir).absolute()
    if not cwd.is_dir():
        raise OSError(f"--chdir names {cwd}, which is not a folder in the job's pods.")
    first = re.match(rb"#![ \t]*(\S+)[ \t]*([^\n]*)", script.read_bytes())
    program, argument = (os.fsdecode(first[1]), os.fsdecode(first[2]).strip()) if first else ("/bin/bash", "")
    if not (found := shutil.which(program) or shutil.which(Path(program).name)):
        raise OSError(f"The image has no {program}, which the script needs.")
    command = [found, *([argument] if argument else []), str(script), *job.settings.arguments]
    process = Process(command, {**job.env, "PWD": str(cwd)}, str(cwd), _output(job, cwd))
    process.input.put(b"")
    return process


def _output(job: Allocation, cwd: Path) -> Callable[[int, bytes], None]:
    """Writes to the pod's log, and to the files of --output and --error."""
    output, files = Output(), [each and cwd / file_name(each, job.env) for each in job.settings.outputs]

    def write(stream: int, data: bytes) -> None:
        output.write(stream, data, files[stream - 1] or None)

    return write
