"""GPU allocation in simulation: one trace through the real Kueue, with static quotas and with gpuyard's defaults.

A replay takes the trace's 150 s and the start of a sandbox. docs/status.md defines the figures.
"""

import argparse
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean, median

from replay.cluster import four_teams, replay
from replay.figures import Replay
from replay.plot import plot
from replay.trace import SHORTEST, trace

GOAL = 0.9
# The seeds of the reported traces. Tune settings on seeds below 100, so that these stay unseen.
SEEDS = (101, 102)

FIGURES: dict[str, Callable[[Sequence[Replay]], float]] = {
    "allocated while work waits, %": lambda replays: 100 * fmean(each.allocated for each in replays),
    "useful GPU time, %": lambda replays: 100 * fmean(each.useful for each in replays),
    "jobs finished": lambda replays: fmean(each.finished for each in replays),
    "preemptions": lambda replays: fmean(each.preemptions for each in replays),
    "mean wait, s": lambda replays: fmean(each.mean_wait for each in replays),
    "time to reclaim, median, s": lambda replays: median(time for each in replays for time in each.reclaims),
    "time to reclaim, longest, s": lambda replays: max(time for each in replays for time in each.reclaims),
}


def report(static: Sequence[Replay], defaults: Sequence[Replay], stretch: float) -> None:
    print(f"\n{'':32}{'static':>8}{'gpuyard':>9}{'ratio':>7}")
    for name, figure in FIGURES.items():
        before, after = figure(static), figure(defaults)
        print(f"{name:32}{before:8.1f}{after:9.1f}" + (f"{after / before:7.2f}" if before else ""))
    allocated = fmean(each.allocated for each in defaults)
    longest, shortest_job = max(max(each.reclaims) for each in defaults), SHORTEST * stretch
    goals = {
        f"above {GOAL:.0%} allocated while work waits ({allocated / GOAL:.2f} of it)": allocated > GOAL,
        f"every guarantee is back sooner than the shortest job ends ({shortest_job:.0f} s)": longest < shortest_job,
    }
    for goal, met in goals.items():
        print(f"{'met' if met else 'NOT met'}: {goal}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=SEEDS)
    parser.add_argument("--stretch", type=float, default=1, help="multiplies every time in the trace")
    parser.add_argument("--plot", type=Path, help="draws the first seed's replays into this file")
    options = parser.parse_args()

    results: dict[str, list[Replay]] = {"Static quotas": [], "gpuyard's defaults": []}
    for seed in options.seeds:
        jobs = trace(seed, options.stretch)
        for (name, replays), borrow in zip(results.items(), (False, True), strict=True):
            replays.append(replay(jobs, four_teams(borrow)))
            print(
                f"seed {seed}, offering {jobs.offered:.2f} of capacity. {name}: {replays[-1].allocated:.1%} allocated, "
                f"at load {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores",
                flush=True,
            )
    report(*results.values(), stretch=options.stretch)
    if options.plot:
        first = {name: replays[0] for name, replays in results.items()}
        plot(first, f"Allocation of 64 simulated GPUs, seed {options.seeds[0]}", options.plot)


if __name__ == "__main__":
    main()
