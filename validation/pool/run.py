"""The state that the layers of one pool's validation share."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from gpuyard.kube.client import Json
from gpuyard.validation.evaluation import PoolEvaluator
from gpuyard.validation.jobs.manifests import Probe
from gpuyard.validation.jobs.results import EndedProbe
from gpuyard.validation.jobs.runner import Runner
from gpuyard.validation.pool.attribution import attribute_failures
from gpuyard.validation.pool.node_pods import PodsByNode
from gpuyard.validation.report import Check, Outcome

# The scheduler's reasons that mean the node was taken or cordoned, not that it is broken.
_NO_ROOM = re.compile("Insufficient (cpu|memory)|Too many pods|were unschedulable")
_ON_CPU = {"GPUYARD_PROBE_DEVICE": "cpu"}


class PoolRun:
    """One validation of one pool: which nodes are still being tested, which were set aside, and the outcome so far."""

    def __init__(self, runner: Runner, evaluator: PoolEvaluator, outcome: Outcome, only: Sequence[str] = ()) -> None:
        self.runner, self.kube, self.say = runner, runner.kube, runner.say
        self.evaluator, self.plan, self.outcome = evaluator, evaluator.plan, outcome
        self.only = only
        """The nodes to test in place of the whole pool, even if they are cordoned, tainted or in maintenance."""
        self.remaining: dict[str, Json] = {}
        """The nodes that are idle and have passed every layer so far, by name."""
        self.untested: dict[str, str] = {}
        """Why each node that could not go through every layer was set aside, by name."""
        self.cordoned: set[str] = set()
        """The untested nodes that were set aside because they are cordoned."""
        self.gpu_ids: dict[str, list[str]] = {}
        """The start of the UUID of each GPU that the probes found, by node."""

    def alike(self) -> Iterator[None]:
        """Narrows the run to each set of remaining nodes with the same GPUs in turn, under that set's own plan."""
        evaluator, groups = self.evaluator, dict[tuple[str | None, int], dict[str, Json]]()
        if not evaluator.plan.sizes:
            yield
            return
        for name, node in self.remaining.items():
            plan = evaluator.plan.of_node(node)
            groups.setdefault((plan.gpu, plan.gpus_per_node), {})[name] = node
        for group in groups.values():
            self.remaining, self.plan = group, evaluator.plan.of_node(next(iter(group.values())))
            self.evaluator = replace(evaluator, plan=self.plan)
            yield
        self.evaluator, self.plan = evaluator, evaluator.plan
        self.remaining = {name: node for group in groups.values() for name, node in group.items()}

    def set_aside(self, node: str, reason: str) -> None:
        """Stops testing a node, without failing it."""
        self.remaining.pop(node, None)
        self.untested.setdefault(node, reason)

    def set_aside_unavailable_nodes(self) -> None:
        """Stops testing the nodes that are cordoned, or whose devices somebody's pod holds."""
        pods = PodsByNode(self.kube, self.only[0] if len(self.only) == 1 else None)
        for name, node in list(self.remaining.items()):
            if node["spec"].get("unschedulable") and not self.only:
                self.cordoned.add(name)
                self.set_aside(name, "it is cordoned; `gpuyard validate --node` tests such a node")
            elif holder := pods.device_holder(name, self.plan):
                self.set_aside(name, f"it is busy with {holder}")

    @contextmanager
    def run_probes(self, groups: Sequence[Sequence[Probe]]) -> Iterator[list[list[EndedProbe]]]:
        """Like `Runner.run`, but drops the results of each group with a node that other work took meanwhile."""
        on_cpu = _ON_CPU if self.evaluator.simulated else {}

        def adjusted(probe: Probe) -> Probe:
            return replace(probe, environment={**probe.environment, **on_cpu}, ignores_taints=probe.node in self.only)

        with self.runner.run([list(map(adjusted, group)) for group in groups]) as results:
            if unscheduled := [end for ends in results for end in ends if end.unscheduled]:
                self.set_aside_unavailable_nodes()
                for end in unscheduled:
                    if _NO_ROOM.search(end.problem or ""):
                        self.set_aside(end.node, f"it is busy: {end.problem}")
            yield [ends for ends in results if not any(end.node in self.untested for end in ends)]

    def record(self, layer: Iterable[Check]) -> None:
        """Adds one layer's single-node checks to the outcome, and stops testing the nodes that failed."""
        checks = list(layer)
        attribution = attribute_failures(checks, whole_pool=not self.only and not self.untested)
        self.outcome.checks += attribution.checks
        self.outcome.faulty_nodes += attribution.faulty_nodes
        for check in checks:
            if check.status == "failed":
                self.remaining.pop(check.nodes[0], None)
