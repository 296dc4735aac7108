"""The controller that creates, updates and deletes the simulated Nodes."""

import logging
import threading
import time
from functools import cache

from botocore.exceptions import BotoCoreError, ClientError

from gpuyard.kube.client import Json, KubeClient
from gpuyard.kube.errors import ApiError
from gpuyard.kube.informer import Informer
from gpuyard.sandbox.cluster import helm
from gpuyard.sandbox.cluster.nodes import karpenter
from gpuyard.sandbox.cluster.nodes.hosts import Host, existing_hosts
from gpuyard.sandbox.cluster.nodes.instances import numbered
from gpuyard.sandbox.cluster.nodes.node_status import VENDORS
from gpuyard.sandbox.cluster.nodes.pools import EksPools
from gpuyard.sandbox.cluster.nodes.registration import FIELD_MANAGER, Registration
from gpuyard.sandbox.cluster.nodes.state import Installed
from gpuyard.sandbox.layout import Layout

TICK_SECONDS = 0.25

log = logging.getLogger(__name__)


class Fleet:
    """Keeps a Node for each simulated host, with the devices that the installed charts give it."""

    def __init__(self, api: KubeClient, layout: Layout) -> None:
        self._api, self._layout = api, layout
        self._stale, self._pools_stale = threading.Event(), threading.Event()
        self._registrations: dict[str, Registration] = {}
        self._releases: dict[str, helm.Release] = {}
        self._cluster_objects: list[Json] = []
        # Each informer starts on first use, because the CRDs of some may never be installed.
        self._watch = cache(lambda path: Informer(api, path, lambda item, gone: self._stale.set()))
        self._watch_pools = cache(lambda path: Informer(api, path, lambda item, gone: self._pools_stale.set()))
        Informer(api, "/api/v1/secrets", self._note_release, fieldSelector=f"type={helm.SECRET_TYPE}")

    def run(self) -> None:
        """Reconciles for ever. Each request in `layout.node_requests` is deleted after the pass that followed it."""
        pools = EksPools(self._api, self._layout) if self._layout.aws else None
        hosts = given = existing_hosts(self._layout.machines) if self._layout.machines or not pools else []
        self._layout.node_requests.mkdir(exist_ok=True)
        self._watch("/api/v1/nodes").listed.wait()
        self._stale.set()
        while True:
            try:
                requests = list(self._layout.node_requests.iterdir())
                if pools and (requests or pools.eks_has_changed or self._pools_stale.is_set()):
                    self._pools_stale.clear()
                    hosts = [*given, *numbered(pools.read())]
                    self._stale.set()
                if self._stale.is_set() or not all(
                    each.timeline.is_up_to_date for each in self._registrations.values()
                ):
                    self._stale.clear()
                    self._register(hosts)
                    self._advertise()
                for request in requests:
                    request.unlink()
            except (ApiError, BotoCoreError, ClientError) as error:  # mostly a race with another writer
                log.info("trying again: %s", error)
                self._pools_stale.set()
                self._stale.set()
            time.sleep(TICK_SECONDS)

    def _note_release(self, secret: Json, gone: bool) -> None:
        if gone or secret["metadata"]["labels"]["status"] in ("uninstalling", "uninstalled"):
            self._releases.pop(secret["metadata"]["uid"], None)
        else:
            self._releases[secret["metadata"]["uid"]] = release = helm.from_secret(secret)
            if release.chart == karpenter.CHART:
                self._watch_pools(karpenter.NODE_POOLS)
                self._watch_pools(karpenter.NODE_CLASSES)
        self._pools_stale.set()
        self._stale.set()

    def _register(self, hosts: list[Host]) -> None:
        wanted = {host.name: host for host in hosts}
        live = {node["metadata"]["name"]: node for node in self._watch("/api/v1/nodes").objects()}
        for name, known in list(self._registrations.items()):
            deleted = name not in live and not self._api.find(f"/api/v1/nodes/{name}")
            if deleted or name not in wanted or wanted[name].hardware != known.host.hardware:
                known.remove()
                del self._registrations[name]
            else:
                known.host = wanted[name]
                known.observe(live.get(name, known.live))
        for name in sorted(wanted.keys() - self._registrations.keys()):
            missing_gpu = self._layout.faults.get(name) == "missing-gpu"
            self._registrations[name] = Registration(self._api, wanted[name], missing_gpu)

    def _advertise(self) -> None:
        installed = self._installed()
        wanted = [body for vendor in VENDORS for body in vendor.cluster_objects(installed)]
        for body in self._cluster_objects:
            if body not in wanted:
                self._api.delete(self._api.path(body))
        for body in wanted:
            if body not in self._cluster_objects:
                self._api.apply(body, FIELD_MANAGER)
        self._cluster_objects = wanted
        for vendor in VENDORS:
            vendor.update_statuses(self._api, installed)
        for registration in self._registrations.values():
            registration.update(time.monotonic(), installed)

    def _installed(self) -> Installed:
        newest = helm.newest(list(self._releases.values()))
        paths = {chart: paths for vendor in VENDORS for chart, paths in vendor.charts.items()}
        releases = {release.chart: release for release in newest if release.chart in paths}
        readers = [
            releases[chart] for vendor in VENDORS for chart in vendor.charts_with_config_maps if chart in releases
        ]
        config_maps = {
            (release.namespace, each["metadata"]["name"]): each.get("data", {})
            for release in readers
            for each in self._watch(f"/api/v1/namespaces/{release.namespace}/configmaps").objects()
        }
        custom_resources = {path: self._watch(path).objects() for chart in releases for path in paths[chart]}
        return Installed(releases, config_maps, custom_resources)
