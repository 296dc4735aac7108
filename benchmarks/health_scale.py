"""The health controller's memory, CPU and API calls at 10 and at 1,000 nodes, each with eight GPUs and eleven pods.

The control plane and Prometheus are real, the kubelets and probes are not, and Kueue is absent. Linux only.
"""

import argparse
import os
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from gpuyard.kube.client import KubeClient
from gpuyard.policies import preflight
from gpuyard.spec.resolved import Cluster
from gpuyard.validation.planning import pool_plan
from healing import fleet
from healing.controller import USER, Controller, install_prerequisites
from healing.dcgm import Dcgm, scraped
from healing.nodes import Nodes
from healing.processes import audited_control_plane
from healing.timing import against, spread, when

MEMORY_GOAL, QUARANTINE_GOAL = 200, 5
SMALL, GPUS, IDLE_ONE_IN = 10, 8, 10
IDLE_SECONDS, SCRAPE_SECONDS, FAULTS = 15, 5, 2


@dataclass
class Figures:
    """What was measured at one size."""

    peaks: dict[str, float] = field(default_factory=dict)
    """The peak memory by the end of each stage."""
    others: dict[str, float] = field(default_factory=dict)
    fault_calls: Counter[str] = field(default_factory=Counter)
    quarantines: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))


def stack(names: list[str], prometheus_url: str) -> Cluster:
    hardware = {"gpu": "H100-SXM-80GB", "gpus": GPUS, "cpu": 192, "memory": "2Ti"}
    spec = {
        "name": "bench",
        "existing": {"context": "bench", "distribution": "kubeadm", "storageClass": "standard"},
        "pools": {"train": {"hardware": hardware, "nodes": names}},
        "health": {"prometheusUrl": prometheus_url},
    }
    return preflight(spec, None)


class Stages:
    """One controller's life, in order. A tenth of the nodes are idle when it starts, and are tested all at once."""

    def __init__(self, controller: Controller, nodes: Nodes, dcgm: Dcgm, size: int) -> None:
        self._controller, self._nodes, self._dcgm, self._size, self.figures = controller, nodes, dcgm, size, Figures()

    def adopt(self, kubelets: fleet.Kubelets, victim: str) -> None:
        """`victim` reports a fault as soon as the controller has begun to write every node's first record."""
        began, nodes, idle = time.monotonic(), self._nodes, self._size // IDLE_ONE_IN
        self.figures.others["start to the first record, s"] = when(lambda: nodes.adopted_at) - began
        self._ended("start-up")
        self._quarantine(victim, "condition during adoption")
        when(lambda: len(nodes.adopted_at) == self._size)
        self.figures.others["start to the last record, s"] = max(nodes.adopted_at.values()) - began
        self._ended("adoption")
        when(lambda: kubelets.probes == idle)
        kubelets.release_probes()
        nodes.report(victim, faulty=False)
        when(lambda: nodes.count("healthy") == idle + 1)
        self._ended("tests of a tenth of the nodes at once")

    def idle(self) -> None:
        calls, cpu = self._controller.calls(), self._controller.cpu_seconds()
        time.sleep(IDLE_SECONDS)
        self.figures.others["idle CPU, % of a core"] = 100 * (self._controller.cpu_seconds() - cpu) / IDLE_SECONDS
        self.figures.others[f"API calls in {IDLE_SECONDS} idle s"] = (self._controller.calls() - calls).total()

    def fault(self, name: str, source: str) -> None:
        """Xid 79 on a node with a job, until the node has been repaired and tested, and is back."""
        nodes, calls = self._nodes, self._controller.calls()
        self._quarantine(name, source)
        when(lambda: nodes.states[name] == "quarantined")
        nodes.report(name, faulty=False)
        self._dcgm.report([])
        when(lambda: nodes.states[name] == "healthy")
        self.figures.fault_calls = self.figures.fault_calls or self._controller.calls() - calls
        self._ended("single faults")

    def false_signal(self) -> None:
        nodes, out = self._nodes, ("draining", "quarantined", "retired")
        began = self._dcgm.report(set(nodes.states))
        recorded = when(lambda: nodes.count("suspect", *out) == self._size)
        self.figures.others["false signal to the last record, s"] = recorded - began
        self.figures.others["nodes that the false signal took out"] = nodes.count(*out)
        self._ended("a false signal on every GPU")

    def _quarantine(self, name: str, source: str) -> None:
        if source == "DCGM":
            began = self._dcgm.report([name])
        else:
            began = time.monotonic()
            self._nodes.report(name, faulty=True)
        self.figures.quarantines[source].append(when(lambda: self._nodes.is_quarantined(name)) - began)

    def _ended(self, stage: str) -> None:
        self.figures.peaks[stage] = self._controller.peak_megabytes()


def measure(size: int, faults: int) -> Figures:
    names = [f"gpu-{index}" for index in range(size)]
    busy = names[size // IDLE_ONE_IN :]
    with audited_control_plane(users=[USER]) as sandbox, scraped(names, GPUS, SCRAPE_SECONDS) as dcgm:
        api, cluster = KubeClient.local(sandbox.layout.admin_kubeconfig), stack(names, dcgm.url)
        install_prerequisites(api, cluster)
        fleet.create(api, plan := pool_plan(cluster.pools["train"], cluster), names, busy)
        nodes, kubelets = Nodes(api), fleet.Kubelets(api, plan)
        fleet.send_heartbeats(nodes, names)
        stages = Stages(Controller(sandbox, api, cluster), nodes, dcgm, size)
        stages.adopt(kubelets, busy.pop())
        stages.idle()
        for source in ("condition", "DCGM") * faults:
            stages.fault(busy.pop(), source)
        stages.false_signal()
    return stages.figures


def report(small: Figures, large: Figures, size: int) -> None:
    def rows(before: dict[str, float], after: dict[str, float], indent: str = "") -> None:
        for name in before | after:
            print(f"{indent + name:44}{before.get(name, 0):8.1f}{after.get(name, 0):8.1f}")

    print(f"{'nodes':44}{SMALL:8}{size:8}\npeak memory in MB, by the end of")
    rows(small.peaks, large.peaks, "  ")
    rows(small.others, large.others)
    rows(*({"API calls for one fault, until it is back": each.fault_calls.total()} for each in (small, large)))
    rows(small.fault_calls, large.fault_calls, "  ")
    print(f"memory at {size} nodes: {against(max(large.peaks.values()), MEMORY_GOAL, 'MB')}")
    for source, times in large.quarantines.items():
        print(f"{source} to quarantine at {size} nodes: {spread(times)}; {against(max(times), QUARANTINE_GOAL)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=1000)
    size = parser.parse_args().nodes
    print(f"{__doc__}\nLoad {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores at the start", flush=True)
    report(measure(SMALL, faults=1), measure(size, FAULTS), size)


if __name__ == "__main__":
    main()
