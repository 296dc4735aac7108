"""One pool's checks, layer by layer. A node stops at its first broken layer, and the others go on."""

import re
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

from gpuyard.kube.client import Json
from gpuyard.kube.errors import ApiError
from gpuyard.spec.names import FAULTY_TAINT, POOL_LABEL
from gpuyard.validation.evaluation import PoolEvaluator, typical
from gpuyard.validation.jobs.manifests import Probe
from gpuyard.validation.jobs.results import EndedProbe
from gpuyard.validation.jobs.runner import Runner, Say
from gpuyard.validation.pool import inventory
from gpuyard.validation.pool.across_nodes import across_nodes
from gpuyard.validation.pool.attribution import attribute_failures
from gpuyard.validation.pool.collectives import CollectivesJob, Scope
from gpuyard.validation.pool.gpus import evaluate_gpus
from gpuyard.validation.pool.inventory import Inventory, PodsByNode
from gpuyard.validation.report import Check, Outcome

_NO_ROOM = re.compile("Insufficient (cpu|memory)|Too many pods|were unschedulable")
_REMINDER_SECONDS = 30
# With two, a pair that fails can be traced to one of its nodes.
_PARTNERS = 2
_ON_CPU = {"GPUYARD_PROBE_DEVICE": "cpu"}


class PoolStage:
    def __init__(
        self, runner: Runner, evaluator: PoolEvaluator, outcome: Outcome, say: Say, only: Sequence[str] = ()
    ) -> None:
        """`only` names the nodes to test in place of the whole pool, even if they are closed to jobs."""
        self._runner, self._kube, self._judge, self._plan = runner, runner.kube, evaluator, evaluator.plan
        self._outcome, self._say, self._only = outcome, say, only
        self._going: dict[str, Json] = {}
        """The nodes that are free, and sound so far."""
        self._busy: dict[str, str] = {}
        self._cordoned: set[str] = set()

    def run(self, earlier: Outcome) -> None:
        """`earlier` speaks for the nodes that passed then and are busy now."""
        self._say("comparing the nodes with the stack file")
        nodes = self._inventory()
        if self._plan.gpu and nodes:
            self._step_aside()
            if self._plan.dra:
                self._runner.offer_claims(self._plan.gpus_per_node)
            self._gpus()
            if self._plan.division == "whole":
                self._inside_nodes()
                self._across_nodes(len(nodes))
        uids = {name: node["metadata"]["uid"] for name, node in nodes.items()}
        self._outcome.proven = {name: uids[name] for name in self._going}
        self._account_for_busy(uids, earlier)
        self._mark(nodes)

    def _inventory(self) -> dict[str, Json]:
        plan, evaluator, add = self._plan, self._judge, self._outcome.checks.append
        for node in () if self._only else plan.maintenance:
            add(evaluator.skipped("inventory", [node], "it is in maintenance"))
        if plan.idle_reason and not self._only:
            add(evaluator.skipped("inventory", [], plan.idle_reason))
            return {}
        found = self._settled()
        if not found.nodes and not found.faults and not found.shortage and not plan.maintenance:
            if not (plan.wake and plan.gpu and not evaluator.simulated):
                hint = "" if plan.wake or not plan.gpu else "; `validation.wake` starts one"
                add(evaluator.skipped("inventory", [], f"the pool has no nodes{hint}"))
                return {}
            found = self._woken()
        if found.shortage:
            add(evaluator.verdict("inventory", [], [found.shortage]))
        self._going = dict(found.nodes)
        pods = PodsByNode(self._kube) if found.faults else None
        reasons = {name: [pods.explained(name, fault)] for name, fault in found.faults.items() if pods}
        self._record(
            evaluator.verdict("inventory", [name], reasons.get(name, [])) for name in sorted({*found.nodes, *reasons})
        )
        return found.nodes

    def _settled(self, at_least: int = 0) -> Inventory:
        """Drivers, MIG and plugins come up long after Helm returns."""
        pace, began = self._runner.pace, time.monotonic()
        said = began - _REMINDER_SECONDS + 10
        # Whoever names a node suspects it, and should not wait as for a new one.
        limit = min(pace.devices, pace.patience) if self._only else pace.devices
        while True:
            found, now = inventory.take(self._kube, self._plan, at_least, self._only), time.monotonic()
            if not (found.faults or found.shortage) or now - began > limit:
                return found
            if now - said > _REMINDER_SECONDS:
                said, awaited = now, [f"{name}: {fault.reason}" for name, fault in found.faults.items()]
                more = f" (and {len(awaited) - 1} more nodes)" if len(awaited) > 1 else ""
                self._say(f"waiting, {now - began:.0f} s of {limit:.0f}: {found.shortage or awaited[0] + more}")
            time.sleep(2 * pace.poll)

    def _woken(self) -> Inventory:
        """A pod that waits for one of the pool's devices is what makes an autoscaler start a node."""
        self._say("waking a node")
        devices = dict.fromkeys(list(self._plan.advertised)[:1], 1)
        self._runner.start(
            [Probe(["platform_probes.py", "devices"], selector={POOL_LABEL: self._plan.name}, devices=devices)]
        )
        found = self._settled(at_least=1)
        self._runner.stop_jobs()
        return found

    def _step_aside(self) -> None:
        pods = PodsByNode(self._kube)
        for name, node in list(self._going.items()):
            if node["spec"].get("unschedulable") and not self._only:
                self._cordoned.add(name)
                self._leave(name, "it is cordoned; `gpuyard validate --node` tests such a node")
            elif holder := pods.holder(name, self._plan):
                self._leave(name, f"it is busy with {holder}")

    def _leave(self, node: str, reason: str) -> None:
        self._going.pop(node, None)
        self._busy.setdefault(node, reason)

    @contextmanager
    def _run(self, groups: Sequence[Sequence[Probe]]) -> Iterator[list[list[EndedProbe]]]:
        """Leaves out each group with a node that somebody else's work took meanwhile."""
        on_cpu = _ON_CPU if self._judge.simulated else {}

        def fitted(probe: Probe) -> Probe:
            return replace(probe, environment={**probe.environment, **on_cpu}, ignores_taints=probe.node in self._only)

        with self._runner.run([list(map(fitted, group)) for group in groups]) as results:
            if unplaced := [end for ends in results for end in ends if end.unplaced]:
                self._step_aside()
                for end in unplaced:
                    if _NO_ROOM.search(end.problem or ""):
                        self._leave(end.node, f"it is busy: {end.problem}")
            yield [ends for ends in results if not any(end.node in self._busy for end in ends)]

    def _announce(self, what: str, nodes: int) -> None:
        if nodes:
            self._say(f"testing {what} on {nodes} node{'s' if nodes > 1 else ''}")

    def _record(self, layer: Iterable[Check]) -> None:
        """One layer's checks of single nodes."""
        checks = list(layer)
        blame = attribute_failures(checks, whole_pool=not self._only and not self._busy)
        self._outcome.checks += blame.checks
        self._outcome.faulty_nodes += blame.faulty_nodes
        for check in checks:
            if check.status == "failed":
                self._going.pop(check.nodes[0], None)

    def _whole_node(self, node: str, *script: str) -> Probe:
        plan = self._plan
        return Probe(script, node, devices={} if plan.dra else plan.probed, claims_gpus=plan.dra, shared_memory=True)

    def _gpus(self) -> None:
        plan = self._plan
        if plan.division == "whole":
            probes = [self._whole_node(node, "gpu.py", f"--gpus={plan.gpus_per_node}") for node in self._going]
        else:
            # A process sees one slice, and a container gets one share. The device plugin spreads shares over the cards.
            wanted = [resource for resource, count in plan.probed.items() for _ in range(count)]
            script = ["gpu.py", "--gpus=1", *(["--share"] if plan.division == "shares" else [])]
            probes = [Probe(script, node, devices={one: 1}) for node in self._going for one in wanted]
        by_node: dict[str, list[EndedProbe]] = {}
        self._announce("each GPU", len(self._going))
        with self._run([[probe] for probe in probes]) as results:
            for (end,) in results:
                by_node.setdefault(end.node, []).append(end)
            self._record(evaluate_gpus(self._judge, by_node))
            for node in sorted(by_node.keys() - self._going.keys()):
                # Of a node's many slices, the one that broke.
                broken = [end for end in by_node[node] if end.problem or '"error"' in end.output]
                self._runner.keep_logs("gpu", (broken or by_node[node])[:1])

    def _collectives(self, scope: Scope, groups: Sequence[Sequence[str]]) -> list[CollectivesJob]:
        where = {"node": "inside each node", "pair": "in pairs", "pool": "as one job"}[scope]
        self._announce(f"collectives {where}", sum(map(len, groups)))
        ranks = [[self._rank(node, rank, len(nodes)) for rank, node in enumerate(nodes)] for nodes in groups]
        with self._run(ranks) as results:
            trials = [CollectivesJob(self._judge, scope, ends) for ends in results]
            usual = typical([value for trial in trials if (value := trial.bandwidth())])
            for trial, ends in zip(trials, results, strict=True):
                if trial.checks(usual)[-1].status == "failed":
                    self._runner.keep_logs(f"{scope}-collectives", sorted(ends, key=lambda end: end.abandoned))
        return trials

    def _rank(self, node: str, rank: int, nodes: int) -> Probe:
        plan = self._plan
        gpus = 1 if self._judge.simulated else plan.gpus_per_node
        arguments = (
            f"--nodes={nodes}",
            f"--node-rank={rank}",
            f"--gpus={gpus}",
            f"--bytes={plan.floors.message_bytes if nodes == 1 else plan.floors.fabric_message_bytes}",
        )
        probe = self._whole_node(node, "collectives.py", *arguments)
        if nodes == 1:
            return probe
        # The pod asks for no huge pages, and would die if libfabric touched one.
        environment = {"FI_EFA_USE_HUGE_PAGE": "0"} if plan.fabric == "efa" else {}
        devices = {**probe.devices, **plan.fabric_request}
        return replace(probe, devices=devices, annotations=plan.annotations, environment=environment)

    def _inside_nodes(self) -> None:
        if self._plan.gpus_per_node == 1:
            return
        if self._judge.simulated:
            self._record(self._judge.skipped("node-all-reduce", [node]) for node in self._going)
            return
        trials = self._collectives("node", [[node] for node in self._going])
        usual = typical([value for trial in trials if (value := trial.bandwidth())])
        self._record(check for trial in trials for check in trial.checks(usual))

    def _partners(self, others: Inventory) -> list[str]:
        """Idle nodes that are open to jobs, for the named nodes to be paired with."""
        pods, plan = PodsByNode(self._kube), self._plan
        sound = (name for name in others.nodes if name not in others.faults and name not in self._only)
        open_to_jobs = (name for name in sound if not inventory.closing_taints(others.nodes[name], plan))
        return [name for name in open_to_jobs if not pods.holder(name, plan)][:_PARTNERS]

    def _across_nodes(self, pool_size: int) -> None:
        partners = []
        if self._only and self._going:
            others = inventory.take(self._kube, self._plan)
            partners, pool_size = self._partners(others), len({*others.nodes, *self._only})
        if pool_size == 1:
            self._record(
                self._judge.skipped("pair-all-reduce", [node], "the pool has one node") for node in self._going
            )
            return
        findings = across_nodes(
            lambda: [*self._going, *(name for name in partners if name not in self._busy)], self._collectives
        )
        self._busy = {node: reason for node, reason in self._busy.items() if node not in partners}
        self._outcome.checks += findings.checks
        self._outcome.faulty_nodes += sorted(findings.faulty)
        self._outcome.rounds = findings.rounds
        in_doubt = {node for check in findings.checks if check.status == "failed" for node in check.nodes}
        for node in list(self._going):
            if node in in_doubt:
                del self._going[node]
            elif node not in findings.proven:
                self._leave(node, "no other node was sound and free to pair it with")

    def _account_for_busy(self, uids: dict[str, str], earlier: Outcome) -> None:
        # Somebody doubts a cordoned node, so an earlier pass does not speak for it.
        vouched = {
            node: uids[node] for node in self._busy.keys() - self._cordoned if earlier.proven.get(node) == uids[node]
        }
        probed = {node for check in self._outcome.checks if check.check != "inventory" for node in check.nodes}
        untouched = self._busy.keys() - vouched.keys() - probed
        self._outcome.checks = [check for check in self._outcome.checks if untouched.isdisjoint(check.nodes)]
        self._outcome.proven |= vouched
        fresh = {(check.check, *check.nodes) for check in self._outcome.checks}
        for check in earlier.checks:
            if check.status != "failed" and (check.check, *check.nodes) not in fresh and vouched.keys() & check.nodes:
                nodes = [node for node in check.nodes if node not in untouched]
                reason = check.reason or "on an earlier update"
                self._outcome.checks.append(check.model_copy(update={"nodes": nodes, "reason": reason}))
        for node, reason in sorted(self._busy.items()):
            if node not in vouched:
                self._outcome.checks.append(self._judge.skipped("probes", [node], reason))
                self._outcome.left_out = True

    def _mark(self, nodes: dict[str, Json]) -> None:
        for name in nodes:
            was = any(taint["key"] == FAULTY_TAINT for taint in nodes[name]["spec"].get("taints", []))
            wanted = (self._plan.taint and name in self._outcome.faulty_nodes) or (was and name not in self._going)
            if wanted != was:
                self._set_taint(name, wanted)

    def _set_taint(self, name: str, wanted: bool) -> None:
        """The list is atomic, so it is written only over the version that was read."""
        for _ in range(5):
            with suppress(ApiError):
                node = self._kube.request("GET", f"/api/v1/nodes/{name}")
                taints = [taint for taint in node["spec"].get("taints", []) if taint["key"] != FAULTY_TAINT]
                taints += [{"key": FAULTY_TAINT, "effect": "NoSchedule"}] if wanted else []
                version = {"resourceVersion": node["metadata"]["resourceVersion"]}
                self._kube.merge(f"/api/v1/nodes/{name}", {"metadata": version, "spec": {"taints": taints}})
                return
        self._outcome.checks.append(
            self._judge.verdict("taint", [name], [f"could not change its {FAULTY_TAINT} taint"])
        )
