"""Plots which team held the GPUs over the time of a replay."""

from collections.abc import Mapping
from pathlib import Path

from matplotlib.figure import Figure

from replay.figures import Replay
from replay.trace import GPUS, TEAMS

COLOURS = ("#4477aa", "#66ccee", "#228833", "#ccbb44")


def plot(replays: Mapping[str, Replay], title: str, path: Path) -> None:
    figure = Figure(figsize=(9, 5.5), layout="constrained")
    panels = figure.subplots(len(replays), sharex=True)
    for axes, (name, replay) in zip(panels, replays.items(), strict=True):
        times = [moment.time for moment in replay.moments]
        held = [[moment.held[team] for moment in replay.moments] for team in TEAMS]
        idle = [GPUS - sum(moment.held.values()) if moment.waiting else 0 for moment in replay.moments]
        labels = [*TEAMS, "idle while a job waits"]
        axes.stackplot(times, *held, idle, labels=labels, colors=[*COLOURS, "#f4d7d7"], step="mid", linewidth=0)
        axes.set(xlim=(0, replay.trace.seconds), ylim=(0, GPUS), yticks=range(0, GPUS + 1, 16), ylabel="GPUs")
        axes.set_title(f"{name}: {replay.allocated:.0%} allocated while work waits", loc="left")
    panels[-1].set_xlabel("Seconds")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=5, frameon=False)
    figure.suptitle(title)
    figure.savefig(path, dpi=110)
