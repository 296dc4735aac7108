"""GPU allocation in simulation: one trace through the real Kueue, with static quotas and with gpuyard's defaults.

A replay takes the trace's ten minutes, mostly waiting, and each seed has two. docs/status.md defines the figures.
"""

import argparse
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import fmean, median

from replay.cluster import four_teams, replay
from replay.figures import Replay
from replay.plot import plot
from replay.trace import Trace, trace

ALLOCATED, USEFUL, RECLAIM_SECONDS = 0.95, 0.9, 15
# Passing a GPU on takes seconds however long jobs are, so short jobs measure little else. Real jobs are longer still.
STRETCH = 4
# The seeds of the reported traces. Tune settings on seeds below 100, so that these stay unseen.
SEEDS = (101, 102, 103)

FIGURES: dict[str, Callable[[Sequence[Replay]], float]] = {
    "allocated while work waits, %": lambda replays: 100 * fmean(each.allocated for each in replays),
    "idle, too few for any job, %": lambda replays: 100 * fmean(each.left_over for each in replays),
    "useful GPU time, %": lambda replays: 100 * fmean(each.useful for each in replays),
    "lost to preemption, %": lambda replays: 100 * fmean(each.lost for each in replays),
    "jobs finished": lambda replays: fmean(each.finished for each in replays),
    "preemptions": lambda replays: fmean(each.preemptions for each in replays),
    "mean wait, s": lambda replays: fmean(each.mean_wait for each in replays),
    "time to reclaim, median, s": lambda replays: median(time for each in replays for time in each.reclaims),
    "time to reclaim, longest, s": lambda replays: max(time for each in replays for time in each.reclaims),
}


def goals(replays: Sequence[Replay]) -> dict[str, bool]:
    """Each goal, and whether the replays meet it."""
    reclaims = [time for each in replays for time in each.reclaims]
    late = sum(time > RECLAIM_SECONDS for time in reclaims)
    return {
        f"{ALLOCATED:.0%} allocated while work waits": fmean(each.allocated for each in replays) >= ALLOCATED,
        f"{USEFUL:.0%} useful": fmean(each.useful for each in replays) >= USEFUL,
        f"every guarantee is back in {RECLAIM_SECONDS} s ({late} of {len(reclaims)} took longer)": not late,
    }


def report(static: Sequence[Replay], defaults: Sequence[Replay]) -> None:
    print(f"\n{'':32}{'static':>8}{'gpuyard':>9}{'ratio':>7}")
    for name, figure in FIGURES.items():
        before, after = figure(static), figure(defaults)
        print(f"{name:32}{before:8.1f}{after:9.1f}" + (f"{after / before:7.2f}" if before else ""))
    for goal, met in goals(defaults).items():
        print(f"{'met' if met else 'NOT met'}: {goal}")


def measure(seed: int, jobs: Trace, borrow: bool) -> Replay:
    result = replay(jobs, four_teams(borrow))
    print(
        f"seed {seed}, offering {jobs.offered:.2f} of capacity, {'defaults' if borrow else 'static'}: "
        f"{result.allocated:.1%} allocated, {result.useful:.1%} useful, longest reclaim {max(result.reclaims):.1f} s, "
        f"at load {os.getloadavg()[1]:.1f} on {os.cpu_count()} cores",
        flush=True,
    )
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=SEEDS)
    parser.add_argument("--stretch", type=float, default=STRETCH, help="multiplies every time in the 150 s trace")
    parser.add_argument("--at-once", type=int, default=1, help="how many replays run side by side")
    parser.add_argument("--plot", type=Path, help="draws the first seed's replays into this file")
    options = parser.parse_args()

    traces = {seed: trace(seed, options.stretch) for seed in options.seeds}
    with ProcessPoolExecutor(options.at_once) as pool:
        started = [[pool.submit(measure, *each, borrow) for each in traces.items()] for borrow in (False, True)]
        static, defaults = ([each.result() for each in replays] for replays in started)
    report(static, defaults)
    if options.plot:
        first = {"Static quotas": static[0], "gpuyard's defaults": defaults[0]}
        plot(first, f"Allocation of 64 simulated GPUs, seed {options.seeds[0]}", options.plot)


if __name__ == "__main__":
    main()
