"""`srun`: starts a command's tasks on the job's nodes, passes on their output, and waits for them all."""

from __future__ import annotations

import os
import queue
import re
import signal
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from gpuyard.operations.slurm.pod.allocation import Allocation, file_name
from gpuyard.operations.slurm.pod.options import SRUN_REFUSED, count, minutes, srun_options
from gpuyard.operations.slurm.pod.output import Output
from gpuyard.operations.slurm.pod.step import place, shape, step_number, task_variables
from gpuyard.operations.slurm.pod.wire import Wire, background, connect

if TYPE_CHECKING:
    from gpuyard.operations.slurm.pod.wire import Message


def srun(job: Allocation, words: Sequence[str]) -> int:
    """The highest exit status of the tasks. Raises ValueError or OSError if they cannot be started."""
    options, command = srun_options(words)
    if refused := sorted(SRUN_REFUSED & options.keys()):
        raise ValueError(f"gpuyard's srun does not have --{refused[0]}.")
    if not command or ":" in command[:2]:
        raise ValueError("A heterogeneous step is not supported." if command else "No command was given.")
    wanted, limit = shape(job, options, os.environ), minutes(options.get("time", "0"))
    patience, source = count(options.get("wait", "0"), 0), options.get("input", "all")
    reader = 0 if source == "all" else os.open(os.devnull if source == "none" else source, os.O_RDONLY)
    if options.get("kill-on-bad-exit", os.environ.get("SLURM_KILL_BAD_EXIT", "0")) != "0":
        options["kill-on-bad-exit"] = "1"
    apart = bool({"exclusive", "exact"} & options.keys()) or any(wanted.gpus or ())
    # A task's own srun would wait for ever for what its step holds.
    placed = place(job, wanted, wait=apart, overlap="overlap" in options or "SLURM_STEP_ID" in os.environ)
    cyclic = options.get("distribution", "").startswith("cyclic")
    tasks = task_variables(job, wanted, placed, step_number(), cyclic=cyclic)
    wires = [_connect(job, node) for node, _ in placed]
    cwd = str(Path(options.get("chdir") or options.get("container-workdir", "")).absolute())
    step = _Step(wires, {int(each["SLURM_PROCID"]): each for node in tasks for each in node}, options)
    for at, wire in enumerate(wires):
        wire.send(command=command, cwd=cwd, env={**_changes(job, options), "PWD": cwd}, tasks=tasks[at])
    background(step.feed, reader)
    if limit:
        step.stop_after(limit * 60, "The step has reached its time limit.")
    return step.wait([len(each) for each in tasks], patience)


def _changes(job: Allocation, options: Mapping[str, str]) -> dict[str, str | None]:
    """The variables that the tasks get in place of their node's own. None removes one."""
    changes: dict[str, str | None] = {name: None for name in job.env if name not in os.environ}
    changes.update({name: value for name, value in os.environ.items() if job.env.get(name) != value})
    listed = [each.partition("=") for each in options.get("export", "ALL").split(",")]
    if "ALL" not in (name.upper() for name, _, _ in listed):
        kept = {name for name, _, _ in listed}
        changes = {name: value for name, value in changes.items() if name in kept or name.startswith("SLURM_")}
    changes.update({name: value for name, equals, value in listed if equals})
    for name in ("cpus-per-task", "ntasks-per-node"):
        if name in options:
            changes[f"SLURM_{name.upper().replace('-', '_')}"] = options[name]
    return changes


def _connect(job: Allocation, node: int) -> Wire:
    until = time.monotonic() + 60
    while not (wire := connect(job.address(node), job.key, node=node)):
        if time.monotonic() > until:
            raise OSError(f"{job.hosts[node]} does not answer.")
        time.sleep(0.5)
    return wire


class _Step:
    def __init__(self, wires: list[Wire], tasks: dict[int, dict[str, str]], options: Mapping[str, str]) -> None:
        self._wires, self._tasks, self._options, self._output = wires, tasks, options, Output()
        self._ends: queue.SimpleQueue[tuple[int | None, int]] = queue.SimpleQueue()
        self._cut_short = False
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2):
            signal.signal(number, lambda number, _: background(self._pass_on, number))

    def _tell(self, **message: object) -> None:
        for wire in self._wires:
            wire.send(**message)

    def _pass_on(self, number: int) -> None:
        self._tell(signal=number)

    def stop_after(self, seconds: float, why: str) -> None:
        def stop() -> None:
            if not self._cut_short:
                self._cut_short = True
                _complain(why)
                self._tell(stop=True)

        timer = threading.Timer(seconds, stop)
        timer.daemon = True
        timer.start()

    def feed(self, reader: int) -> None:
        """Gives every task a copy of srun's input."""
        with suppress(OSError):
            while data := os.read(reader, 2**16):
                self._tell(input=data.decode("latin-1"))
        self._tell(input="")

    def wait(self, counts: list[int], patience: int) -> int:
        for at, wire in enumerate(self._wires):
            background(self._listen, wire, counts[at])
        statuses = []
        for _ in self._tasks:
            rank, status = self._ends.get()
            statuses.append(status)
            if rank is None:
                self.stop_after(0, "A node's tasks were lost.")
                continue
            if status:
                _complain(f"{self._tasks[rank]['SLURMD_NODENAME']}: task {rank}: Exited with exit code {status}")
            if status and self._options.get("kill-on-bad-exit") == "1":
                self.stop_after(0, "Ending the other tasks.")
            if patience and len(statuses) == 1:
                self.stop_after(patience, f"The first task ended {patience} seconds ago. Ending the others.")
        return max(statuses) or int(self._cut_short)

    def _listen(self, wire: Wire, left: int) -> None:
        try:
            for message in wire:
                if "status" not in message:
                    self._write(message)
                    continue
                self._ends.put((message["rank"], message["status"]))
                if not (left := left - 1):
                    return
        except BrokenPipeError:  # as in `srun ... | head`. The nodes end the tasks of an srun that has gone
            os._exit(128 + signal.SIGPIPE)
        finally:
            for _ in range(left):
                self._ends.put((None, 1))

    def _write(self, message: Message) -> None:
        rank, stream, data = message["rank"], message["stream"], message["data"].encode("latin-1")
        if "label" in self._options:
            label = f"{rank:{len(str(len(self._tasks) - 1))}}: ".encode()
            data = re.sub(rb"(?m)^(?=.|\n)", label, data)
        pattern = (stream == 2 and self._options.get("error")) or self._options.get("output", "all")
        if pattern not in ("none", os.devnull):
            file = None if pattern == "all" else Path(file_name(pattern, {**os.environ, **self._tasks[rank]}))
            # The log gets a copy, since the file may go with the pod. `$(srun -o FILE ...)` must not capture it.
            self._output.write(2 if file else stream, data, file)


def _complain(text: str) -> None:
    sys.stderr.write(f"srun: error: {text}\n")
