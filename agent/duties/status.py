"""Publishes how much of each pool is free, and how much each team holds."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from datetime import datetime
from http import HTTPStatus

from gpuyard.agent import summary
from gpuyard.agent.holdings import amount, requested, reserved, total
from gpuyard.agent.summary import Devices, Nodes, PoolShape, PoolSummary, Summary
from gpuyard.agent.view import ClusterView
from gpuyard.kube.client import Json
from gpuyard.kube.conditions import is_true
from gpuyard.kube.errors import ApiError
from gpuyard.spec.names import (
    CONFLICT_TAINT,
    DRA_GPU,
    FAULTY_TAINT,
    GATE_TAINT,
    INSTANCE_TYPE_LABEL,
    POOL_LABEL,
    QUARANTINE_TAINT,
)
from gpuyard.validation.records import Record

SECONDS = 1
_STARTING_SECONDS = 900
"""A node younger than this that is not Ready, or has no devices, is taken to be starting."""


class Settings(Record):
    pools: dict[str, PoolShape]


def start(view: ClusterView, settings: Settings) -> Callable[[float], None]:
    published = Summary(at=0)

    def step(now: float) -> None:
        nonlocal published
        latest = summarise(settings, view.teams(), view.nodes(), view.all_pods(), view.workloads(), now)
        if latest.pools == published.pools and now - published.at < summary.HEARTBEAT_SECONDS:
            return
        body = {"metadata": {"name": summary.NAME}, "data": {summary.KEY: latest.to_json()}}
        try:
            view.kube.merge(summary.PATH, body)
        except ApiError as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise
            view.kube.request("POST", summary.PATH.rpartition("/")[0], body)
        published = latest

    return step


def summarise(
    settings: Settings, teams: set[str], nodes: list[Json], pods: list[Json], workloads: list[Json], now: float
) -> Summary:
    """The state of every pool."""
    in_pool = _grouped(nodes, lambda node: node["metadata"]["labels"][POOL_LABEL])
    on_node = _grouped(pods, lambda pod: pod["spec"].get("nodeName", ""))
    admitted = (each for each in workloads if "admission" in each["status"] and each["metadata"]["namespace"] in teams)
    # A LocalQueue has its pool's name.
    in_queue = _grouped(admitted, lambda workload: workload["spec"].get("queueName", ""))
    pools = {
        name: _pool(shape, teams, in_pool[name], on_node, in_queue[name], now) for name, shape in settings.pools.items()
    }
    return Summary(at=now, pools=pools)


def _grouped(items: Iterable[Json], key: Callable[[Json], str]) -> defaultdict[str, list[Json]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def _pool(
    shape: PoolShape,
    teams: set[str],
    nodes: list[Json],
    on_node: defaultdict[str, list[Json]],
    admitted: list[Json],
    now: float,
) -> PoolSummary:
    resources, states = list(shape.per_node), Counter[str]()
    running, quota = defaultdict[str, Counter[str]](Counter), defaultdict[str, Counter[str]](Counter)
    offered: list[dict[str, int]] = []
    left: list[dict[str, int]] = []
    ending = Counter[str]()
    for node in nodes:
        pods = on_node[node["metadata"]["name"]]
        requests = [requested(pod["spec"], resources) for pod in pods]
        for pod, request in zip(pods, requests, strict=True):
            running[pod["metadata"]["namespace"]].update(request)
        devices = _offered(node, shape)
        states[state := _state(node, any(devices.values()), now)] += 1
        if state == "serving":
            taken = total(requests)
            ending.update(total(requested(p["spec"], resources) for p in pods if "deletionTimestamp" in p["metadata"]))
            offered.append(devices)
            left.append({each: max(math.floor(devices[each] - taken[each]), 0) for each in resources})
    for workload in admitted:
        quota[workload["metadata"]["namespace"]].update(reserved(workload, resources))

    def devices_of(resource: str) -> Devices:
        # Pods that Kueue has admitted may not be on a node yet, and those of Volcano have no Workload.
        held = {team: math.ceil(max(running[team][resource], quota[team][resource])) for team in sorted(teams)}
        promised = sum(max(quota[team][resource] - running[team][resource], 0) for team in teams)
        unheld = sum(each[resource] for each in left)
        return Devices(
            total=sum(each[resource] for each in offered),
            free=max(math.floor(unheld - promised), 0),
            unheld=unheld,
            ending=math.ceil(ending[resource]),
            most_on_one_node=None if resource == DRA_GPU else max((each[resource] for each in left), default=0),
            held={team: count for team, count in held.items() if count},
        )

    devices_by_resource = {resource: devices_of(resource) for resource in resources}
    return PoolSummary(shape=shape, nodes=Nodes(**states), devices=devices_by_resource)


def _offered(node: Json, shape: PoolShape) -> dict[str, int]:
    """The node's devices. Its status has no DRA devices, and its CPUs include what DaemonSets take."""
    counts = {each: int(amount(node["status"]["allocatable"], each)) for each in shape.per_node}
    if (vcpus := shape.vcpus.get(node["metadata"]["labels"].get(INSTANCE_TYPE_LABEL, ""))) is not None:
        return {"cpu": vcpus}
    return counts | {each: count for each, count in shape.per_node.items() if each in (DRA_GPU, "cpu")}


def _state(node: Json, has_devices: bool, now: float) -> str:
    taints = {each["key"] for each in node["spec"].get("taints", [])}
    if taints & {QUARANTINE_TAINT, FAULTY_TAINT, CONFLICT_TAINT}:
        return "quarantined"
    if node["spec"].get("unschedulable") or "deletionTimestamp" in node["metadata"]:
        return "maintenance"
    if is_true(node, "Ready") and has_devices:
        return "starting" if GATE_TAINT in taints else "serving"
    age = now - datetime.fromisoformat(node["metadata"]["creationTimestamp"]).timestamp()
    # A kubelet that has fallen silent makes Ready Unknown. One that is starting says False.
    silent = any(each["status"] == "Unknown" for each in node["status"]["conditions"])
    return "starting" if age < _STARTING_SECONDS and not silent else "down"
