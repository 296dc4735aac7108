"""The fourth layer: stores, queues, network policy, GPU isolation and metrics."""

import secrets
import time
from collections.abc import Callable, Iterator, Sequence

from gpuyard.kube.client import Json
from gpuyard.kube.errors import ApiError
from gpuyard.spec.names import FAULTY_TAINT, POOL_LABEL
from gpuyard.validation.evaluation import skipped, verdict
from gpuyard.validation.jobs.manifests import DATA, Probe
from gpuyard.validation.jobs.results import EndedProbe, PlatformResult
from gpuyard.validation.jobs.runner import Runner, Say
from gpuyard.validation.kueue import busy_pools, check_queues
from gpuyard.validation.plan import PlatformPlan, claim_name
from gpuyard.validation.pool.inventory import is_ready
from gpuyard.validation.report import Check, Outcome

_PORT = "47811"
_METRICS_SECONDS = 300
_CLOSE_THE_TOOLKIT = (
    "Switch CDI on in the node's containerd (`enable_cdi = true`), and only then set "
    "`accept-nvidia-visible-devices-envvar-when-unprivileged = false` in its NVIDIA container toolkit"
)
_GPU_SERIES = 'count by (node) ({__name__=~"DCGM_FI_.+"})'


def _plumbing(*arguments: str) -> list[str]:
    return ["platform_probes.py", *arguments]


def _result(end: EndedProbe) -> PlatformResult:
    result = end.read(PlatformResult)
    return PlatformResult(error=result) if isinstance(result, str) else result


def _errors(subject: str, *ends: EndedProbe) -> list[str]:
    return [f"{subject}: on {end.node or 'no node'}, {error}" for end in ends if (error := _result(end).error)]


def _taints(node: Json) -> list[Json]:
    """Those that keep pods away."""
    return [each for each in node["spec"].get("taints", []) if each["effect"] != "PreferNoSchedule"]


class PlatformStage:
    def __init__(self, runner: Runner, plan: PlatformPlan, outcome: Outcome, in_sandbox: bool, say: Say) -> None:
        self._say = say
        self._runner, self._plan, self._outcome, self._in_sandbox = runner, plan, outcome, in_sandbox
        nodes = list(filter(self._takes_jobs, runner.kube.items("/api/v1/nodes")))
        self._pool_of = {node["metadata"]["name"]: node["metadata"]["labels"].get(POOL_LABEL, "") for node in nodes}
        self._all_tainted = all(map(_taints, nodes))
        self._gpu_nodes = sorted(node for node, pool in self._pool_of.items() if pool in plan.gpu_pools)

    def _takes_jobs(self, node: Json) -> bool:
        tolerated = {(each["key"], each["effect"]) for each in self._plan.tolerations}
        taints = _taints(node)
        open_to_us = all((each["key"], each["effect"]) in tolerated and each["key"] != FAULTY_TAINT for each in taints)
        closed = node["spec"].get("unschedulable") or node["metadata"]["name"] in self._plan.maintenance
        return is_ready(node) and open_to_us and not closed

    def run(self) -> None:
        plan = self._plan
        checks: dict[str, tuple[object, Callable[[], Iterator[Check]]]] = {
            "store": (plan.stores, self._stores),
            "volume": (plan.storage_classes, self._volumes),
            "queue": (plan.queues, self._queues),
            "network": (plan.queues or plan.closed_team, self._network),
            "gpu-isolation": (self._gpu_nodes, self._gpu_isolation),
            "gpu-metrics": (self._gpu_nodes and plan.monitoring_namespace, self._metrics),
        }
        for name, (applies, check) in checks.items():
            if not applies:
                continue
            if name in plan.skip:
                self._outcome.checks.append(skipped(name, None, [], "`validation.skip` leaves it out"))
            elif self._in_sandbox and name not in ("store", "queue"):
                self._outcome.checks.append(skipped(name, None, []))
            else:
                self._say(f"running the {name} check")
                try:
                    self._outcome.checks.extend(check())
                except ApiError as error:
                    self._outcome.checks.append(verdict(name, None, [], [str(error)]))

    def _each(self, probes: Sequence[Probe]) -> list[EndedProbe]:
        with self._runner.run([[probe] for probe in probes]) as results:
            ends = [end for (end,) in results]
            self._runner.keep_logs("platform", (end for end in ends if _result(end).error))
        return ends

    def _stores(self) -> Iterator[Check]:
        """On GPU nodes if there are any: theirs are the mounts that matter."""
        nodes = [*self._gpu_nodes, *sorted(self._pool_of.keys() - set(self._gpu_nodes))][:2]
        if not nodes:
            yield verdict("store", None, [], ["no node is Ready to mount the stores"])
            return
        # One name for all runs, so that a store which exports its files to S3 gathers no litter.
        file = (f"{DATA}/.gpuyard-validation-{self._plan.cluster}", secrets.token_hex(8))
        stores = self._plan.stores

        def probe(store: str, node: str, *action: str) -> Probe:
            claim = {"claimName": claim_name(store, stores[store]), "readOnly": stores[store] == "read"}
            return Probe(_plumbing(*action), node, volume={"persistentVolumeClaim": claim})

        def first_action(store: str) -> tuple[str, ...]:
            if stores[store] == "read":
                return "list_folder", DATA
            return "share_and_write" if store in self._plan.own_lustre else "write", *file

        first = self._each([probe(store, nodes[0], *first_action(store)) for store in stores])
        problems = {store: _errors(store, end) for store, end in zip(stores, first, strict=True)}
        written = [store for store, access in stores.items() if access == "write" and not problems[store]]
        for store, end in zip(written, self._each([probe(s, nodes[-1], "read", *file) for s in written]), strict=True):
            problems[store] = _errors(store, end)
        for store in stores:
            used = nodes if store in written else nodes[:1]
            if problems[store]:
                yield verdict("store", None, used, problems[store])
            elif self._in_sandbox:
                yield skipped("store", None, used, "its claim is bound, but a folder stands in for the store")
            else:
                done = "written and read" if store in written else "mounted and listed, since no team writes to it"
                yield Check(check="store", nodes=used, status="passed", reason=f"{store}: {done}")

    def _volumes(self) -> Iterator[Check]:
        def probe(storage_class: str) -> Probe:
            # An io2 volume is at least 4 GiB, and a large one can have the most IOPS that its class may ask for.
            size = {"requests": {"storage": "256Gi" if self._plan.on_aws else "1Gi"}}
            claim = {"accessModes": ["ReadWriteOnce"], "storageClassName": storage_class, "resources": size}
            volume = {"ephemeral": {"volumeClaimTemplate": {"spec": claim}}}
            return Probe(_plumbing("round_trip", f"{DATA}/probe", "gpuyard"), volume=volume)

        classes = self._plan.storage_classes
        for name, end in zip(classes, self._each([probe(each) for each in classes]), strict=True):
            check = verdict("volume", None, [end.node] if end.node else [], _errors(f"the storage class {name}", end))
            yield check.model_copy(update={"reason": check.reason or name})

    def _queues(self) -> Iterator[Check]:
        return check_queues(self._runner, self._plan.queues, set(self._pool_of.values()), self._in_sandbox)

    def _network(self) -> Iterator[Check]:
        """A team's pod must be able to reach another of its own, and ours must not."""
        if not (team := self._plan.closed_team):
            yield skipped("network", None, [], "every team lets somebody in")
            return
        # A team's pod reaches a tainted node only through a queue.
        queue = self._idle_queue(team) if self._all_tainted else None
        if self._all_tainted and not queue:
            yield skipped("network", None, [], f"every node is tainted, and {team} has no quota in an idle pool")
            return
        runner = self._runner
        (server,) = runner.start([Probe(_plumbing("serve", "$(POD_IP)", _PORT), team=team, queue=queue)])
        runner.watch([[server]], lambda member: member.state.phase == "running")
        if server.ended or not server.pod:
            runner.stop_jobs()
            yield verdict("network", None, [], _errors(team, server.ended) if server.ended else [])
            return
        target = ("connect", server.pod["status"].get("podIP", ""), _PORT)
        # The allowed one goes first: a refusal proves nothing unless the server listens.
        (inside,) = runner.finish([runner.start([Probe(_plumbing(*target, "open"), team=team, queue=queue)])])[0]
        (outside,) = self._each([Probe(_plumbing(*target, "closed"))])
        problems = _errors(team, inside, outside)
        if not problems and _result(inside).connected is not True:
            problems = [f"a pod of {team} cannot reach another of its own"]
        elif not problems and _result(outside).connected is not False:
            problems = [
                f"a pod outside {team} reached one inside: the cluster's network does not enforce NetworkPolicy"
            ]
        yield verdict("network", None, sorted({server.node, inside.node, outside.node} - {""}), problems)

    def _idle_queue(self, team: str) -> str | None:
        """One in which a job runs at once, and takes nothing from anybody."""
        idle = set(self._pool_of.values()) - busy_pools(self._runner.kube)
        queues = (each for each in self._plan.queues if each.team == team and each.guaranteed)
        return next((each.pool for each in queues if each.pool in idle), None)

    def _gpu_isolation(self) -> Iterator[Check]:
        """On one node of each pool, a pod asks for no GPU but sets the variable that every CUDA image sets."""
        nodes = {self._pool_of[node]: node for node in reversed(self._gpu_nodes)}
        greedy = {"NVIDIA_VISIBLE_DEVICES": "all"}
        for end in self._each([Probe(_plumbing("devices"), node, environment=greedy) for node in nodes.values()]):
            seen = _result(end).devices
            problems = _errors("the probe", end) or ([] if seen is not None else ["the probe listed no devices"])
            if seen:
                problems = [f"a pod that asked for no GPU sees {len(seen)}. {_CLOSE_THE_TOOLKIT}"]
            yield verdict("gpu-isolation", None, [end.node], problems)

    def _metrics(self) -> Iterator[Check]:
        service = f"/api/v1/namespaces/{self._plan.monitoring_namespace}/services/prometheus-operated:9090/proxy"
        end = time.monotonic() + min(_METRICS_SECONDS, self._runner.pace.devices)
        while True:
            try:
                series = self._runner.kube.request("GET", f"{service}/api/v1/query", query=_GPU_SERIES)["data"][
                    "result"
                ]
                missing = sorted(set(self._gpu_nodes) - {each["metric"].get("node") for each in series})
                problems = [f"Prometheus has no GPU series of {node}" for node in missing]
            except ApiError as error:
                missing, problems = [], [f"Prometheus did not answer: {error}"]
            if not problems or time.monotonic() > end:
                break
            self._say(f"waiting for GPU metrics: {problems[0]}")
            time.sleep(5 * self._runner.pace.poll)
        yield verdict("gpu-metrics", None, missing if problems else self._gpu_nodes, problems)
