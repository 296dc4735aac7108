"""Times `gpuyard check` on prod, against importing its two libraries: `python benchmarks/check.py`.

Times are processor time, which other work on the machine disturbs less than the clock. Runs alternate, and both have
their bytecode cached, as an installed package has. A second figure is for a copy of the source with 50 more services,
which the file does not switch on.
"""

import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

GOAL = 2.5
RUNS = 41
MORE_ADDONS = 50
ROOT = Path(__file__).parents[1]
BASELINE = [sys.executable, "-c", "import pydantic, yaml; pydantic.BaseModel"]
CHECK = [str(Path(sys.executable).with_name("gpuyard")), "check", str(ROOT / "Pulumi.prod.yaml")]


def seconds(command: list[str], **env: str) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=os.environ | env)
    return float(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)


def grow(folder: Path) -> None:
    """Copies the source into `folder`, and adds records that are copies of Kyverno's."""
    shutil.copytree(ROOT / "src/gpuyard", folder / "gpuyard", ignore=shutil.ignore_patterns("__pycache__"))
    services = folder / "gpuyard/spec/addons/services"
    for number in range(MORE_ADDONS):
        record = (services / "kyverno.py").read_text().replace('"kyverno"', f'"more{number}"')
        (services / f"more{number}.py").write_text(record)


def main() -> None:
    print(f"check Pulumi.prod.yaml, median of {RUNS}, load {os.getloadavg()[0]:.1f} at the start")
    with tempfile.TemporaryDirectory() as cache, tempfile.TemporaryDirectory() as grown:
        os.environ.update(PYTHONPYCACHEPREFIX=cache, PYTHONDONTWRITEBYTECODE="")
        grow(Path(grown))
        rounds = ((seconds(BASELINE), seconds(CHECK), seconds(CHECK, PYTHONPATH=grown)) for _ in range(RUNS + 1))
        _warming, *runs = rounds
    baseline, *checks = map(statistics.median, zip(*runs, strict=True))
    for label, check in zip(("as it is", f"with {MORE_ADDONS} more add-ons"), checks, strict=True):
        print(f"{label:22}{check:.2f} s, {check / baseline:.2f} times the imports' {baseline:.2f} s (goal: {GOAL})")


if __name__ == "__main__":
    main()
