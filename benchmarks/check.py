"""Times `gpuyard check` on prod, against importing its two libraries: `python benchmarks/check.py`.

Times are processor time, which other work on the machine disturbs less than the clock. Runs alternate, and both have
their bytecode cached, as an installed package has.
"""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

GOAL = 2.5
RUNS = 15
BASELINE = [sys.executable, "-c", "import pydantic, yaml; pydantic.BaseModel"]
CHECK = [str(Path(sys.executable).with_name("gpuyard")), "check", str(Path(__file__).parents[1] / "Pulumi.prod.yaml")]


def seconds(command: list[str]) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return float(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)


def main() -> None:
    print(f"check Pulumi.prod.yaml, median of {RUNS}, load {os.getloadavg()[0]:.1f} at the start")
    with tempfile.TemporaryDirectory() as cache:
        os.environ.update(PYTHONPYCACHEPREFIX=cache, PYTHONDONTWRITEBYTECODE="")
        _warming, *runs = ((seconds(BASELINE), seconds(CHECK)) for _ in range(RUNS + 1))
    baseline, check = map(statistics.median, zip(*runs, strict=True))
    print(f"time    {check:.2f} s, {check / baseline:.2f} times the imports' {baseline:.2f} s (goal: {GOAL})")


if __name__ == "__main__":
    main()
