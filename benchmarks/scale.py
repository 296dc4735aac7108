"""Measures how `gpuyard render` grows from 20 teams and 5 pools to 200 and 50: `python benchmarks/scale.py`.

Starting Python and Pulumi would hide any growth, so the figures of 1 team and 1 pool are taken off both. Linux only.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

SIZES = ((1, 1), (20, 5), (200, 50))
POOLS_OF_A_TEAM = 3


def stack(teams: int, pools: int) -> dict[str, object]:
    def team(number: int) -> dict[str, object]:
        return {
            "awsRoles": {f"arn:aws:iam::123456789012:role/team-{number}": "scientist"},
            "quota": {f"pool-{(number + step) % pools}": 1 for step in range(POOLS_OF_A_TEAM)},
            "volumes": {"datasets": "read"},
        }

    cluster = {
        "name": "scale",
        "eks": {"zones": ["us-west-2a", "us-west-2b"]},
        "pools": {f"pool-{number}": {"instanceType": "g6.48xlarge", "nodes": 2} for number in range(pools)},
        "storage": {"datasets": {"kind": "efs"}},
        "teams": {f"team-{number}": team(number) for number in range(teams)},
    }
    return {"config": {"aws:region": "us-west-2", "gpuyard:cluster": cluster}}


def measure(teams: int, pools: int) -> dict[str, float]:
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as file, tempfile.TemporaryFile() as output:
        yaml.safe_dump(stack(teams, pools), file)
        file.flush()
        command = [Path(sys.executable).with_name("gpuyard"), "render", file.name]
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=output, stderr=subprocess.DEVNULL).pid, 0)
        if status:
            sys.exit(f"Rendering {teams} teams and {pools} pools failed.")
        size = os.fstat(output.fileno()).st_size
    return {
        "output, MB": size / 1e6,
        "processor, s": usage.ru_utime + usage.ru_stime,
        "memory, MB": usage.ru_maxrss / 1e3,
    }


def main() -> None:
    print(f"render at (teams, pools) of {SIZES}, load {os.getloadavg()[0]:.1f} at the start")
    start, small, large = (measure(*size) for size in SIZES)
    growth = {name: (large[name] - start[name]) / (small[name] - start[name]) for name in start}
    for name in start:
        figures = ", ".join(f"{each[name]:.1f}" for each in (start, small, large))
        against = f", {growth[name] / growth['output, MB']:.2f} of the output's growth (goal: 1)"
        print(f"{name:13} {figures}: grows {growth[name]:.1f} times{'' if name == 'output, MB' else against}")


if __name__ == "__main__":
    main()
