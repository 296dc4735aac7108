"""Time and memory of whole rehearsals, against the goals: `python benchmarks/rehearsal.py [--runs N] [STACK...]`.

Memory is the peak of the summed proportional set sizes of all a rehearsal's processes, sampled every two seconds.
CPU time is summed from the same samples, so it misses what a process used after the last one. Linux only.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from gpuyard.sandbox import programs

GOAL_SECONDS = {"dev": 90, "prod": 240}
GOAL_GB = 4
SAMPLE_SECONDS = 2


class Run(NamedTuple):
    """The time and peak memory of one rehearsal."""

    seconds: float
    cpu_seconds: float
    gigabytes: float


def sample(root: psutil.Process, cpu: dict[int, float]) -> float:
    """The gigabytes that `root` and its descendants use. It also records each process's CPU time in `cpu`."""
    total = 0
    with suppress(psutil.Error):
        for process in (root, *root.children(recursive=True)):
            with suppress(psutil.Error):
                cpu[process.pid] = sum(process.cpu_times()[:2])
                total += process.memory_full_info().pss
    return total / 1e9


def rehearse(stack: str) -> Run:
    file = Path(__file__).parents[1] / f"Pulumi.{stack}.yaml"
    command = [Path(sys.executable).with_name("gpuyard"), "rehearse", file]
    started, peak, cpu = time.monotonic(), 0.0, dict[int, float]()
    with tempfile.TemporaryFile("w+") as log, psutil.Popen(command, stdout=log, stderr=subprocess.STDOUT) as process:
        while True:
            peak = max(peak, sample(process, cpu))
            with suppress(psutil.TimeoutExpired):
                if process.wait(SAMPLE_SECONDS):
                    log.seek(0)
                    sys.exit(log.read())
                return Run(time.monotonic() - started, sum(cpu.values()), peak)


def measure(stack: str, count: int) -> None:
    print(f"{stack} on {len(os.sched_getaffinity(0))} cores, load {os.getloadavg()[0]:.1f} at the start", flush=True)
    times, cpu, peaks = zip(*(rehearse(stack) for _ in range(count)), strict=True)
    seconds, peak, goal = statistics.median(times), max(peaks), GOAL_SECONDS[stack]
    each = ", ".join(f"{each:.0f}" for each in times)
    print(f"  time    {seconds:.0f} s (median of {each}), {seconds / goal:.2f} of the {goal} s goal")
    print(f"  memory  {peak:.2f} GB (highest peak), {peak / GOAL_GB:.2f} of the {GOAL_GB} GB goal")
    print(f"  CPU     {statistics.median(cpu):.0f} s (median)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("stacks", nargs="*", metavar="STACK", default=list(GOAL_SECONDS), help="dev or prod")
    options = parser.parse_args()
    if options.runs < 1 or set(options.stacks) - GOAL_SECONDS.keys():
        parser.error("--runs is at least 1, and a stack is dev or prod")
    for name in ("tools", "aws", "torch"):
        programs.environment(name)
    for stack in options.stacks:
        measure(stack, options.runs)


if __name__ == "__main__":
    main()
