"""Draws the manual's pictures from gpuyard's real output: `python scripts/generate_picture.py [NAME...]`.

The names are rehearsal, plan, report and top; without one, all are drawn. The report needs `chromium` on PATH, and top
needs `tmux` and Go.
"""

import io
import os
import shutil
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from rich.console import Console
from rich.text import Text

ROOT = Path(__file__).parents[1]
IMAGES = ROOT / "docs/images"
COLUMNS = 120
# Rich's own SVG template fetches a font from the internet.
TERMINAL_SVG = """\
<svg viewBox="0 0 {width} {height}" xmlns="http://www.w3.org/2000/svg">
<style>
.{unique_id}-matrix {{ font: {char_height}px "DejaVu Sans Mono", Menlo, Consolas, monospace; white-space: pre }}
{styles}
</style>
<defs>{lines}</defs>
{chrome}
<g transform="translate({terminal_x}, {terminal_y})">{backgrounds}<g class="{unique_id}-matrix">{matrix}</g></g>
</svg>
"""
PLAN_EDITS = {"nodes: 2\n": "nodes: 4\n", "g6.xlarge": "g6.2xlarge"}
"""The change to Pulumi.dev.yaml that the plan's picture shows. docs/plan.md describes it."""
REPORT_WINDOW = "1000,810"
TOP_STACK = """
config:
  gpuyard:cluster:
    name: lab
    existing: {context: lab, distribution: kubeadm}
    monitoring: false
    validation: {enabled: false}
    pools:
      train: {hardware: {gpu: H100-SXM-80GB, gpus: 8, cpu: 192, memory: 2Ti}, nodes: [a, b, c, d]}
      notebooks: {hardware: {gpu: L40S, gpus: 2, cpu: 32, memory: 256Gi}, nodes: [e], sharing: {timeSlicing: 4}}
    teams:
      research: {quota: {train: 16, notebooks: 4}}
      vision: {quota: {train: 16, notebooks: 4}}
"""
TOP_JOBS = {
    "prepare --team research --pool train": 2,
    "detect --team vision --pool train --gpus 8": 3600,
    "sketch --team vision --pool notebooks": 3600,
    "pretrain --team research --pool train --nodes 2": 3600,
    "tune --team research --pool train --gpus 4": 3600,
    "explore --team research --pool notebooks": 3600,
    "distill --team research --pool train --gpus 8": 3600,
    "evaluate --team research --pool train --after pretrain": 3600,
}
"""Each job's name and options, and how long it runs."""


def gpuyard(*arguments: str, folder: Path = ROOT, status: int = 0, with_stderr: bool = True) -> str:
    """Runs gpuyard as if in a terminal, and returns its coloured output. Exits unless it ends with `status`."""
    terminal = {"COLUMNS": str(COLUMNS), "TTY_COMPATIBLE": "1", "TTY_INTERACTIVE": "0", "TERM": "xterm"}
    result = subprocess.run(
        [Path(sys.executable).with_name("gpuyard"), *arguments],
        cwd=folder,
        env=os.environ | terminal,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT if with_stderr else subprocess.PIPE,
        encoding="utf-8",
    )
    if result.returncode != status:
        sys.exit(f"gpuyard exited with {result.returncode}, not {status}:\n{result.stdout}{result.stderr or ''}")
    return result.stdout


def draw_terminal(name: str, arguments: tuple[str, ...], output: str) -> None:
    console = Console(record=True, width=COLUMNS, file=io.StringIO())
    console.print(Text(f"$ gpuyard {' '.join(arguments)}", "bold"), Text.from_ansi(output.rstrip()), sep="\n")
    console.save_svg(str(IMAGES / f"{name}.svg"), title="", code_format=TERMINAL_SVG, unique_id="r")


def rehearsal() -> None:
    arguments = ("rehearse", "Pulumi.dev.yaml")
    draw_terminal("rehearsal", arguments, gpuyard(*arguments))


def plan() -> None:
    """Draws the plan of an edited dev stack, without the warnings that go to standard error."""
    before = after = (ROOT / "Pulumi.dev.yaml").read_text()
    for old, new in PLAN_EDITS.items():
        if after.count(old) != 1:
            sys.exit(f"Pulumi.dev.yaml must contain {old!r} exactly once. Update PLAN_EDITS.")
        after = after.replace(old, new)
    arguments = ("plan", "Pulumi.dev.yaml", "--base", "before.yaml")
    with TemporaryDirectory() as folder:
        Path(folder, "before.yaml").write_text(before)
        Path(folder, "Pulumi.dev.yaml").write_text(after)
        draw_terminal("plan", arguments, gpuyard(*arguments, folder=Path(folder), with_stderr=False))


def report() -> None:
    """Rehearses the on-premises stack with one broken node, and takes a screenshot of the top of its HTML report."""
    if not (chromium := shutil.which("chromium")):
        sys.exit("The picture of the report needs `chromium` on PATH.")
    with TemporaryDirectory() as folder:
        page = Path(folder, "report.html")
        gpuyard("rehearse", "Pulumi.onprem.yaml", "--fault", "dgx-03=slow-link", "--report", str(page), status=1)
        if not page.exists():
            sys.exit("The rehearsal failed before validation, so it wrote no report.")
        options = ["--headless", "--disable-gpu", "--hide-scrollbars", "--no-first-run", f"--user-data-dir={folder}/p"]
        options += ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
        # Chromium refuses to start its own sandbox as root.
        options += ["--no-sandbox"] if os.geteuid() == 0 else []
        options += [f"--window-size={REPORT_WINDOW}", f"--screenshot={IMAGES / 'report.png'}"]
        subprocess.run([chromium, *options, page.as_uri()], check=True, capture_output=True)


def top() -> None:
    """Submits jobs to the real Kueue on simulated nodes, and captures `gpuyard top` from a terminal."""
    from gpuyard.cli.stack import load_cluster
    from gpuyard.operations.rehearsal.sandbox import sandbox_for
    from gpuyard.sandbox.environment import environment
    from gpuyard.sandbox.project import Project

    with TemporaryDirectory() as folder:
        (file := Path(folder, "Pulumi.lab.yaml")).write_text(TOP_STACK)
        with sandbox_for(load_cluster(file, warn=False), upstream=True) as sandbox:
            Project(sandbox.layout, file.parent).create_stack(file, sandbox.processes)
            variables = environment(sandbox.layout) | {"GPUYARD_CONTEXT": "lab", "LANG": "C.UTF-8"}
            run = partial(subprocess.check_output, env=variables, cwd=folder, encoding="utf-8")
            run(["pulumi", "up", "--yes", "--skip-preview"])
            program = Path(sys.executable).with_name("gpuyard")
            for options, seconds in TOP_JOBS.items():
                job = [*options.split(), "--image=docker.io/library/busybox:1.37", "--", "sleep", str(seconds)]
                run([program, "job", "--submit", *job])
                time.sleep(3)
            tmux = [shutil.which("tmux") or sys.exit("The picture of top needs `tmux`."), "-u", "-S", f"{folder}/tmux"]
            run([*tmux, "new-session", "-d", "-x", str(COLUMNS), "-y", "18", f"{program} top --team research"])
            try:
                while "q quits" not in (screen := run([*tmux, "capture-pane", "-p", "-e"])):
                    time.sleep(1)
            finally:
                run([*tmux, "send-keys", "q"])
    draw_terminal("top", ("top",), screen)


PICTURES = {each.__name__: each for each in (rehearsal, plan, report, top)}

if __name__ == "__main__":
    if set(sys.argv[1:]) - PICTURES.keys():
        sys.exit(__doc__)
    for name in sys.argv[1:] or PICTURES:
        PICTURES[name]()
