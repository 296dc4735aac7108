"""`gpuyard status`, `jobs` and `why` against the kubectl calls that they replace, on a small and a large cluster.

The control plane and the agent are real. All jobs are one team's, and four in five wait. Logging in costs nothing here,
though with a real login command it costs kubectl once for each call.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import yaml

from crowd.cluster import POOL, TEAM, fill, install, stack
from gpuyard.agent import summary
from gpuyard.components.agent.component import duties_of, files
from gpuyard.kube.client import KubeClient
from gpuyard.sandbox.environment import environment
from gpuyard.sandbox.layout import Layout
from gpuyard.spec.names import AGENT, POOL_LABEL, WORKLOAD_LABEL
from healing.processes import ControllerProcess, audited_calls, audited_control_plane
from healing.timing import when

GPUYARD = str(Path(sys.executable).with_name("gpuyard"))
SMALL, JOBS_PER_NODE, IDLE_SECONDS = 10, 5, 15


def replaced(job: str) -> dict[str, list[str]]:
    """For each command, the kubectl calls that give the same facts. Those of `status` need an administrator."""
    return {
        "status": [f"get nodes --selector={POOL_LABEL}", "get clusterqueues --output=yaml", "get workloads"],
        "jobs": ["get jobs,cronjobs,deployments,statefulsets", "get pods"],
        f"why {job}": [
            f"get job {job}",
            f"get pods --selector={WORKLOAD_LABEL}={job}",
            "get workloads",
            f"describe workload job-{job}",
            f"describe localqueue {POOL}",
        ],
    }


def scientist_kubeconfig(layout: Layout) -> Path:
    config = yaml.safe_load(layout.admin_kubeconfig.read_text())
    config["users"][0]["user"] |= {"as": "scientist", "as-groups": [TEAM]}
    (file := layout.folder / "scientist.kubeconfig").write_text(yaml.safe_dump(config))
    return file


def seconds(commands: list[list[str]], variables: dict[str, str]) -> float:
    began = time.perf_counter()
    for command in commands:
        subprocess.run(command, env=variables, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return time.perf_counter() - began


def calls_of(commands: list[list[str]], variables: dict[str, str], layout: Layout) -> int:
    """How many requests for objects the commands make. It also fills Python's and kubectl's caches."""
    before = audited_calls(layout)
    seconds(commands, variables)
    return (audited_calls(layout) - before).total()


def measure(nodes: int, runs: int, cache: str) -> None:
    cluster, jobs = stack(nodes), nodes * JOBS_PER_NODE
    with audited_control_plane(users=["admin"], verbs=["get", "list"]) as sandbox:
        layout, api = sandbox.layout, KubeClient.local(sandbox.layout.admin_kubeconfig)
        install(api, cluster)
        fill(api, cluster, jobs)
        agent = ControllerProcess(sandbox, api, AGENT, files(duties_of(cluster)))
        when(lambda: api.find(summary.PATH), every=1)
        cpu = agent.cpu_seconds()
        time.sleep(IDLE_SECONDS)
        share = (agent.cpu_seconds() - cpu) / IDLE_SECONDS
        print(f"\n{nodes} nodes and {jobs} jobs. Agent: {agent.peak_megabytes():.0f} MB, {share:.0%} of a core")
        print(f"{'':8}{'gpuyard, s':>12}{'kubectl, s':>12}{'ratio':>7}{'calls':>7}{'kubectl calls':>15}")
        admin = environment(layout) | {"KUBECONFIG": str(layout.admin_kubeconfig), "HOME": cache}
        scientist = admin | {"KUBECONFIG": str(scientist_kubeconfig(layout)), "GPUYARD_CONTEXT": "sandbox"}
        scientist |= {"GPUYARD_TEAM": TEAM, "PYTHONPYCACHEPREFIX": cache, "PYTHONDONTWRITEBYTECODE": ""}
        for command, calls in replaced(f"job-{jobs - 1}").items():
            sides = [
                ([[GPUYARD, *command.split()]], scientist),
                ([["kubectl", f"--namespace={TEAM}", *each.split()] for each in calls], admin),
            ]
            # The control plane's own controllers log in as the administrator too, and now and then add a call.
            counts = [min(calls_of(*side, layout) for _ in range(2)) for side in sides]
            ours, theirs = map(median, zip(*([seconds(*side) for side in sides] for _ in range(runs)), strict=True))
            print(
                f"{command.split()[0]:8}{ours:12.2f}{theirs:12.2f}{ours / theirs:7.2f}{counts[0]:7}{counts[1]:15}",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, nargs="+", default=[SMALL, 1000])
    print(f"{__doc__}\nThe goal is a ratio of at most 1. Load {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
    with tempfile.TemporaryDirectory() as cache:
        for nodes in parser.parse_args().nodes:
            measure(nodes, 21 if nodes <= SMALL else 5, cache)


if __name__ == "__main__":
    main()
