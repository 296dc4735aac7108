"""The control loop. Each pass observes every node, decides, and writes only what has changed."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from http import HTTPStatus

from gpuyard.health import outages
from gpuyard.health.cluster import LiveCluster
from gpuyard.health.jobs import KILL_WAIT_SECONDS, NodeJobs, must_leave
from gpuyard.health.observation import Observation
from gpuyard.health.pool_rules import decide
from gpuyard.health.probing import delete_all_probes
from gpuyard.health.prometheus import Prometheus, Reading
from gpuyard.health.record import IN_SERVICE, OUT, NodeRecord, is_marked, node_patch, taints_for
from gpuyard.health.schedule import Candidate, Schedule
from gpuyard.health.settings import PoolSettings, Settings
from gpuyard.health.signals import SignalReader, unix_time
from gpuyard.kube.client import Json
from gpuyard.kube.errors import ApiError
from gpuyard.kube.in_cluster import InClusterClient
from gpuyard.spec import names
from gpuyard.validation.nodes import NODES, hard_taints, has_taint
from gpuyard.validation.pool.inventory import diagnose, is_being_removed

# A pass follows each change, but no sooner than this after the last. Without a change, one follows each second.
_PAUSE_SECONDS = 0.2
# After this long, writes wait for the next pass, so that a new fault never waits behind a thousand new nodes.
_WRITE_SECONDS = 0.5
_EVICT_AGAIN_SECONDS = 2

log = logging.getLogger(__name__)


class Controller:
    """Looks after the nodes of the pools in `settings`. It can be killed at any moment, and started again."""

    def __init__(self, kube: InClusterClient, settings: Settings) -> None:
        self._kube, self.settings, self._wake = kube, settings, threading.Event()
        self._cluster = LiveCluster(kube, settings, self._wake.set)
        self._schedule = Schedule(kube, settings.retest_seconds, self._wake.set)
        self._signals = SignalReader()
        self._boots: dict[str, set[str]] = {}
        self._handled: dict[str, tuple[object, float]] = {}
        self.prometheus = (
            Prometheus(settings.prometheus_url, settings.exporter_namespaces) if settings.prometheus_url else None
        )
        self.outages: list[outages.Outage] = []
        self.pools: Mapping[str, Sequence[Candidate]] = {}
        """Each pool's nodes with their stored records, as of the last pass."""
        self.alive_at, self.synced_at = time.time(), 0.0
        """When the last pass ended, and when the last one without an error did."""

    def run(self) -> None:
        """Runs for ever."""
        delete_all_probes(self._kube)
        self.outages = outages.read_outages(self._kube)
        if self.prometheus:
            threading.Thread(
                target=self.prometheus.poll, args=(self._has_real_nodes, self._wake.set), daemon=True
            ).start()
        complaint, began = None, time.time()
        while True:
            self._wake.wait(began + self._signals.settles_in(began) + 0.01 - time.time())
            self._wake.clear()
            began = time.time()
            problem = self._cluster.problem() or self._pass(round(began, 3))
            if problem and problem != complaint:
                log.warning("%s", problem)
            complaint, self.alive_at = problem, time.time()
            self.synced_at = self.synced_at if problem else self.alive_at
            time.sleep(_PAUSE_SECONDS)

    def _has_real_nodes(self) -> bool:
        labels = [node["metadata"]["labels"].get(names.SIMULATED_LABEL) for node in self._cluster.nodes.objects()]
        return any(label != "true" for label in labels)

    def _pass(self, now: float) -> str | None:
        """Returns the first error, if there was one. An error on one node does not hold up the others."""
        self._errors: list[str] = []
        members = self._members()
        holders, dra_gpus = self._cluster.holders(), self._cluster.dra_gpus()
        readings = self.prometheus.readings() if self.prometheus else {}
        uids = {node["metadata"]["uid"] for nodes in members.values() for node in nodes}
        self._schedule.tidy(uids, self._cluster.nodes_in_validation(), now)
        self._signals.keep_only(uids)
        self._boots = {uid: self._boots.get(uid, set()) for uid in uids}
        pools, wanted = {}, self._cluster.wanted_pools()
        for name, pool in self.settings.pools.items():
            nodes = {node["metadata"]["name"]: node for node in members[name]}
            seen = [
                self._observe(node, pool, readings.get(each), each in holders, dra_gpus[each], now)
                for each, node in nodes.items()
            ]
            records = decide(seen, pool, self.outages, self.settings.max_failures, now)
            pools[name] = self._store([Candidate(nodes[each.name], each, records[each.name]) for each in seen])
            self._schedule.run(pools[name], pool, name in wanted, now)
        self.pools = pools
        self._move_jobs([each for pool in pools.values() for each in pool], holders, now)
        self._record_outages(now)
        return next(iter(self._errors), None)

    def _members(self) -> dict[str, list[Json]]:
        """The nodes of each pool. A node that has left the pools is freed."""
        members = defaultdict(list)
        for node in self._cluster.nodes.objects():
            pool = node["metadata"]["labels"].get(names.POOL_LABEL)
            if pool in self.settings.pools:
                members[pool].append(node)
            elif is_marked(node) and (pool or node["record"]):  # a node that joins is gated before it is labelled
                self._write(node, None)
        return members

    def _observe(
        self, node: Json, pool: PoolSettings, reading: Reading | None, busy: bool, dra_gpus: int, now: float
    ) -> Observation:
        metadata, info, record = node["metadata"], node["status"]["nodeInfo"], node["record"]
        mismatch, boots = diagnose(node, pool.plan, dra_gpus), self._boots[metadata["uid"]]
        boots.add(boot := info.get("bootID", ""))
        return Observation(
            name=metadata["name"],
            machine=f"{metadata['name']}/{info.get('systemUUID') or node['spec'].get('providerID', '')}",
            boot=boot,
            record=record,
            signals=self._signals.read(node, pool.plan.of_node(node), reading, not mismatch, now),
            gated=has_taint(node, names.GATE_TAINT),
            busy=busy,
            cordoned=bool(node["spec"].get("unschedulable")),
            held=_held(node, pool),
            mismatch=mismatch.reason if mismatch else None,
            saw_reboot=bool(record and record.boot in boots),
            request=metadata["annotations"].get(names.HEALTH_REQUEST),
            verdict=self._schedule.verdict(metadata["uid"]),
        )

    def _store(self, decided: Sequence[Candidate]) -> list[Candidate]:
        """Writes the records that have changed. Returns each node with the record that it now has, if it has one."""
        stored, until = [], time.monotonic() + _WRITE_SECONDS
        # Nodes return before others are taken out, since the limit has counted on that.
        for each in sorted(decided, key=lambda each: (not _was_out(each), each.record.state not in OUT)):
            node, seen, record = each
            same = record == seen.record and taints_for(node, record) == node["spec"].get("taints", [])
            if (seen.request or not same) and (time.monotonic() > until or not self._write(node, record)):
                self._wake.set()
                stored += [Candidate(node, seen, seen.record)] if seen.record else []
                continue
            if seen.verdict:
                self._schedule.recorded(node["metadata"]["uid"])
            stored.append(each)
        return stored

    def _write(self, node: Json, record: NodeRecord | None) -> bool:
        name, old = node["metadata"]["name"], node["record"].history if node["record"] else []
        try:
            self._cluster.nodes.wrote(self._kube.merge(f"{NODES}/{name}", node_patch(node, record)))
        except ApiError as error:
            self._failed(name, error)
            return False
        for entry in record.history if record else ():
            if entry not in old:
                log.info("%s is %s: %s", name, entry.state, entry.text)
        return True

    def _move_jobs(self, nodes: Sequence[Candidate], holders: Mapping[str, Sequence[Json]], now: float) -> None:
        """Handles a node's jobs when it leaves service, and again for as long as one that must go has not."""
        handled, teams = {}, self._cluster.teams()
        for node, seen, record in nodes:
            if record.state in IN_SERVICE or not (record.served or seen.busy):
                continue
            evicts, (last, at) = must_leave(record), self._handled.get(seen.name, (None, 0))
            outage = (record.out_since or record.since, evicts)
            pods = [pod for pod in holders.get(seen.name, ()) if pod["metadata"]["namespace"] in teams]
            overdue = evicts and now - at > _EVICT_AGAIN_SECONDS and any(_is_overdue(pod, now) for pod in pods)
            if outage != last or overdue:
                try:
                    NodeJobs(self._kube, node, record, at := now).handle(teams, self._cluster.devices)
                    last = outage
                except ApiError as error:
                    self._failed(seen.name, error)
                    last = outage if error.status == HTTPStatus.TOO_MANY_REQUESTS else last
            handled[seen.name] = last, at
        self._handled = handled

    def _record_outages(self, now: float) -> None:
        current = {
            seen.machine: outages.Outage(
                node=seen.name,
                machine=seen.machine,
                pool=pool,
                gpus=self.settings.pools[pool].plan.of_node(node).gpus_per_node,
                cause=fault.cause,
                likeness=fault.likeness,
                gpu=fault.gpu,
                began=record.out_since,
            )
            for pool, nodes in self.pools.items()
            for node, seen, record in nodes
            if record.out_since and (fault := record.fault)
        }
        if (latest := outages.updated(self.outages, current, now)) != self.outages:
            try:
                outages.write_outages(self._kube, latest)
                self.outages = latest
            except ApiError as error:
                self._failed("the list of outages", error)

    def _failed(self, subject: str, error: ApiError) -> None:
        """Notes an error. The next pass decides again, so a lost race or a PodDisruptionBudget's refusal is none."""
        if error.status not in (HTTPStatus.CONFLICT, HTTPStatus.NOT_FOUND, HTTPStatus.TOO_MANY_REQUESTS):
            self._errors.append(f"{subject}: {error}")


def _was_out(each: Candidate) -> bool:
    return bool(each.seen.record and each.seen.record.state in OUT)


def _is_overdue(pod: Json, now: float) -> bool:
    deadline = pod["metadata"].get("deletionTimestamp")
    return not deadline or now > unix_time(deadline) + KILL_WAIT_SECONDS


def _held(node: Json, pool: PoolSettings) -> str | None:
    if node["spec"].get("unschedulable"):
        return "it is cordoned"
    if is_being_removed(node):
        return "it is being removed"
    ours = {names.FAULTY_TAINT, *(each["key"] for each in pool.plan.probe_tolerations)}
    # A node that is out of service must be able to return, even if somebody has tainted it for good.
    in_service = node["record"] and node["record"].state in IN_SERVICE
    taints = (each for each in hard_taints(node) if in_service or each["effect"] == "NoExecute")
    others = (taint["key"] for taint in taints if taint["key"] not in ours)
    return next((f"it has the taint {key}" for key in others), None)
