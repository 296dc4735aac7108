"""What every pod runs: it starts the tasks that srun asks for, and stops them when the job ends or is preempted."""

from __future__ import annotations

import hmac
import signal
import socket
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from gpuyard.operations.slurm.pod.allocation import Allocation
from gpuyard.operations.slurm.pod.process import KILL_WAIT, Process
from gpuyard.operations.slurm.pod.wire import Wire, background

if TYPE_CHECKING:
    from gpuyard.operations.slurm.pod.wire import Message

TERMINATED = 128 + signal.SIGTERM


class Node:
    def __init__(self, job: Allocation) -> None:
        host, port = job.address(job.node)
        family, _, _, _, address = socket.getaddrinfo(host, port if len(job.hosts) > 1 else 0)[0]
        self._server = socket.create_server(address, family=family, backlog=1024)
        self.address, port = self._server.getsockname()[:2]
        self.job = job._replace(settings=job.settings._replace(port=port))
        self.terminating = False
        """Whether the pod has had SIGTERM."""
        self._succeeded = False
        self._tasks: set[Process] = set()
        self._head: Wire | None = None
        self._starting, self._stopping, self._closed = threading.Lock(), threading.Lock(), False
        signal.signal(signal.SIGTERM, lambda *_: setattr(self, "terminating", True))
        background(self._accept)

    def work(self) -> int:
        """The life of every node but the first. After a failure it stays, so the job's status is the script's."""
        while not (self.terminating or self._succeeded):
            time.sleep(0.05)
        if self._succeeded:
            return 0
        # Before the tasks end, so that the first node does not take their end for the script's own failure.
        if head := self._head:
            head.send(leaving=True)
        self.stop(interrupted=True)
        return TERMINATED

    def stop(self, *, interrupted: bool, script: Process | None = None) -> None:
        """Ends the node's tasks and the script, and waits for them. An interrupted job gets its grace period."""
        settings = self.job.settings
        with self._stopping:
            with self._starting:
                self._closed, tasks = True, list(self._tasks)
            everything = [*tasks, *([script] if script else [])]
            if interrupted and settings.warning:
                number, seconds, only_shell = settings.warning
                for each in everything[len(tasks) :] if only_shell else tasks:
                    each.signal(number, group=not only_shell)
                _wait(everything, seconds)
            for each in everything:
                each.stop(settings.grace if interrupted else KILL_WAIT)
            for each in everything:
                each.ended.wait()
            with self._starting:
                self._tasks.clear()
                self._closed = self.terminating

    def _accept(self) -> None:
        while True:
            with suppress(OSError):
                background(self._serve, Wire(self._server.accept()[0]))

    def _serve(self, wire: Wire) -> None:
        try:
            greeting = next(iter(wire), {})
            ours = hmac.compare_digest(ascii(greeting.get("key")), ascii(self.job.key))
            if ours and greeting.get("node") == self.job.node and not self.terminating:
                (self._follow_head if "head" in greeting else self._run_step)(wire, greeting)
        finally:
            wire.close()

    def _follow_head(self, wire: Wire, greeting: Message) -> None:
        try:
            known = {each[4][0] for each in socket.getaddrinfo(*self.job.address(0))}
        except OSError:
            return
        # The tasks will look up the first node, and DNS may still have nothing, or a pod of an earlier attempt.
        if greeting["head"] not in known or self._head:
            return
        self._head = wire
        try:
            wire.send(welcome=True)
            for message in wire:
                if "stop" in message:
                    self.stop(interrupted=message["stop"] == "interrupted")
                    wire.send(stopped=True, leaving=self.terminating)
                self._succeeded = "succeeded" in message
            self.stop(interrupted=True)
        finally:
            self._head = None

    def _run_step(self, wire: Wire, _: Message) -> None:
        wire.send(welcome=True)
        tasks: list[Process] = []
        # srun sends the step once all its nodes have answered.
        for message in wire:
            if "command" in message:
                tasks = [task for each in message["tasks"] if (task := self._start(wire, message, each))]
            for task in tasks:
                if "input" in message:
                    task.input.put(message["input"].encode("latin-1"))
                elif "signal" in message:
                    task.signal(message["signal"])
                elif "stop" in message:
                    task.stop()
        for task in tasks:
            task.stop()

    def _start(self, wire: Wire, step: Message, variables: dict[str, str]) -> Process | None:
        rank, host = int(variables["SLURM_PROCID"]), self.job.hosts[self.job.node]
        # Only the script's changes are sent, since some variables describe a pod's own devices.
        env = {key: value for key, value in {**self.job.env, **step["env"], **variables}.items() if value is not None}
        output = partial(_send_output, wire, rank)
        try:
            with self._starting:
                if self._closed:
                    wire.send(rank=rank, status=TERMINATED)
                    return None
                self._tasks.add(task := Process(step["command"], env, step["cwd"], output))
        except OSError as error:
            unshared = "" if self.job.node == 0 else " Nodes share only what is under /volumes."
            what = step["command"][0] if Path(step["cwd"]).is_dir() else step["cwd"]
            output(2, f"srun: error: {host}: {what}: {error.strerror}.{unshared}\n".encode(errors="replace"))
            wire.send(rank=rank, status=error.errno or 1)
            return None
        background(self._report, wire, rank, task)
        return task

    def _report(self, wire: Wire, rank: int, task: Process) -> None:
        task.ended.wait()
        wire.send(rank=rank, status=task.status)
        with self._starting:
            self._tasks.discard(task)


def _send_output(wire: Wire, rank: int, stream: int, data: bytes) -> None:
    wire.send(rank=rank, stream=stream, data=data.decode("latin-1"))


def _wait(processes: Sequence[Process], seconds: float) -> None:
    until = time.monotonic() + seconds
    for each in processes:
        each.ended.wait(max(until - time.monotonic(), 0))
