"""Runs a probe's ranks as child processes, so that a crash or a hang can be reported with its rank and step."""

from __future__ import annotations

import json
import multiprocessing
import os
import signal
import sys
import time
import traceback
from collections.abc import Callable, Mapping
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Step = Callable[[str], None]
"""Tells the harness what a rank is doing now, which a crash or a hang is then reported with."""
Work = Callable[[int, Step], Mapping[str, object]]
"""What one rank does. It is given its number, and returns its result."""

ON_CPU = os.environ.get("GPUYARD_PROBE_DEVICE") == "cpu"
# A container's termination message holds 4,096 bytes, for all of its ranks.
ERROR_CHARACTERS = 1600
GKE_DRIVER = "/usr/local/nvidia/lib64"


def find_driver(folder: str = GKE_DRIVER) -> None:
    """Starts the probe again with `folder` at the end of the library path, if the driver is there.

    GKE's device plugin mounts the driver without telling the loader, which reads the variable only when it starts.
    """
    paths = [each for each in os.environ.get("LD_LIBRARY_PATH", "").split(":") if each]
    if folder not in paths and Path(folder, "libcuda.so.1").exists():
        environment = {**os.environ, "LD_LIBRARY_PATH": ":".join([*paths, folder])}
        os.execve(sys.executable, [sys.executable, *sys.argv], environment)


def run_ranks(work: Work, count: int, deadline: float, *, together: bool) -> list[Json]:
    """Runs `work` in `count` processes, and returns each rank's result or its `error`.

    Ranks that work `together` are all stopped when one fails. The processes are forked, so the caller must not
    have started CUDA.
    """
    find_driver()
    context = multiprocessing.get_context("fork")
    pipes: dict[Any, int] = {}
    children = []
    for rank in range(count):
        ours, theirs = context.Pipe(duplex=False)
        children.append(context.Process(target=_child, args=(work, rank, theirs), daemon=True))
        children[rank].start()
        theirs.close()
        pipes[ours] = rank
    steps, results = ["starting"] * count, dict[int, Json]()
    end, stopped = time.monotonic() + deadline, False
    while pipes and not stopped and (ready := wait(list(pipes), max(end - time.monotonic(), 0))):
        for pipe in ready:
            rank = pipes[pipe]
            message = _receive(pipe, children[rank], steps[rank])
            if isinstance(message, str):
                steps[rank] = message
            else:
                results[pipes.pop(pipe)] = message
                stopped = stopped or (together and "error" in message)
    for rank in pipes.values():
        results[rank] = {"stopped": True} if stopped else {"error": f"hung for {deadline:g} s while {steps[rank]}"}
    for child in children:
        child.kill()
    ordered = [results[rank] for rank in range(count)]
    _fit_errors(ordered, together=together)
    return ordered


def _fit_errors(results: list[Json], *, together: bool) -> None:
    """Shortens the distinct errors so that all fit in the termination message. Ranks working together report one."""
    failed = {rank: result for rank, result in enumerate(results) if "error" in result}
    first: dict[str, int] = {}
    for rank, result in failed.items():
        first.setdefault(result["error"], rank)
    for rank, result in failed.items():
        if (earliest := first[result["error"]]) != rank:
            result["error"] = f"the same error as on GPU {earliest}"
        else:
            result["error"] = _shortened(result["error"], ERROR_CHARACTERS // (1 if together else len(first)))


def _shortened(error: str, limit: int) -> str:
    """Cuts a long error in the middle, because torch puts the cause last, after "Last error:"."""
    error, gap = error.encode("ascii", "replace").decode(), " [...] "
    head = limit // 3
    return error if len(error) <= limit else error[:head] + gap + error[head + len(gap) - limit :]


def _child(work: Work, rank: int, pipe: Connection) -> None:
    try:
        pipe.send(work(rank, pipe.send))
    except Exception as error:
        traceback.print_exc()
        pipe.send({"error": " ".join(f"{type(error).__name__}: {error}".split())})
    # Leaving at once would close connections that slower ranks still read from.
    parent = multiprocessing.parent_process()
    if parent:
        parent.join()


def _receive(pipe: Any, child: Any, step: str) -> Any:
    try:
        return pipe.recv()
    except EOFError:
        child.join(5)
        code = child.exitcode or 0
        return {"error": f"crashed with {signal.Signals(-code).name if code < 0 else f'exit code {code}'} while {step}"}


def best_seconds(call: Callable[[], object], finish: Callable[[], object], repeats: int, batches: int) -> float:
    """The time of one call, averaged over the fastest batch. `finish` waits until the device is done."""
    times = []
    for _ in range(batches):
        finish()
        start = time.perf_counter()
        for _ in range(repeats):
            call()
        finish()
        times.append((time.perf_counter() - start) / repeats)
    return max(min(times), 1e-9)


def rounded(number: float) -> float:
    """The number to four significant digits, to keep the result short."""
    return float(f"{number:.4g}")


def report(result: Mapping[str, object]) -> None:
    """Writes the result to the log and to the container's termination message, and ends the process."""
    text = json.dumps(result, separators=(",", ":"))
    print(text, flush=True)
    Path(os.environ["GPUYARD_RESULT_FILE"]).write_text(text, encoding="ascii")
    sys.stderr.flush()
    # A rank that is stuck in the driver cannot be killed, and an ordinary exit would wait for it.
    os._exit(0)
