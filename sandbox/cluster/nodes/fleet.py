"""Keeps the cluster's nodes in step with the hosts, and with the charts that have been sent."""

import logging
import threading
import time
from functools import cache

from botocore.exceptions import BotoCoreError, ClientError

from gpuyard.kube.client import Json, KubeClient
from gpuyard.kube.errors import ApiError
from gpuyard.sandbox.cluster import helm
from gpuyard.sandbox.cluster.fields import dig
from gpuyard.sandbox.cluster.informer import Informer
from gpuyard.sandbox.cluster.nodes import dra, fabric, gpus, karpenter
from gpuyard.sandbox.cluster.nodes.hosts import Host, existing_hosts
from gpuyard.sandbox.cluster.nodes.instances import numbered
from gpuyard.sandbox.cluster.nodes.node_status import CHARTS
from gpuyard.sandbox.cluster.nodes.pools import EksPools
from gpuyard.sandbox.cluster.nodes.registration import Registration
from gpuyard.sandbox.cluster.nodes.state import Installed
from gpuyard.sandbox.layout import Layout

TICK_SECONDS = 0.25
NIC_POLICIES = "/apis/mellanox.com/v1alpha1/nicclusterpolicies"
SRIOV_POLICIES = "/apis/sriovnetwork.openshift.io/v1/sriovnetworknodepolicies"

log = logging.getLogger(__name__)


class Fleet:
    def __init__(self, api: KubeClient, layout: Layout) -> None:
        self._api, self._layout = api, layout
        self._stale, self._pools_stale = threading.Event(), threading.Event()
        self._registrations: dict[str, Registration] = {}
        self._releases: dict[str, helm.Release] = {}
        self._has_device_class = False
        # Watches begin when first asked for, since the CRDs of some may never come.
        self._watch = cache(lambda path: Informer(api, path, lambda item, gone: self._stale.set()))
        self._watch_pools = cache(lambda path: Informer(api, path, lambda item, gone: self._pools_stale.set()))
        Informer(api, "/api/v1/secrets", self._note_release, fieldSelector=f"type={helm.SECRET_TYPE}")

    def run(self) -> None:
        on_eks = self._layout.aws and not self._layout.machines
        pools = EksPools(self._api, self._layout) if on_eks else None
        hosts = [] if on_eks else existing_hosts(self._layout.machines)
        self._layout.node_requests.mkdir(exist_ok=True)
        self._watch("/api/v1/nodes").listed.wait()
        self._stale.set()
        while True:
            try:
                requests = list(self._layout.node_requests.iterdir())
                if pools and (requests or pools.eks_has_changed or self._pools_stale.is_set()):
                    self._pools_stale.clear()
                    hosts = numbered(pools.read())
                    self._stale.set()
                if self._stale.is_set() or not all(each.timeline.is_settled for each in self._registrations.values()):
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
        driver = installed.releases.get(gpus.DRA_DRIVER)
        if (wanted := bool(driver and gpus.serves_dra_gpus(driver))) != self._has_device_class:
            if wanted:
                self._api.apply(dra.device_class(), dra.DRIVER)
            else:
                self._api.delete(self._api.path(dra.device_class()))
            self._has_device_class = wanted
        for policy in installed.nic_policies:
            # A program may wait for this, which the operator says once its pods run.
            state = "ready" if policy["metadata"]["name"] == fabric.NIC_POLICY else "ignore"
            if dig(policy, "status.state") != state:
                self._api.merge(f"{NIC_POLICIES}/{policy['metadata']['name']}/status", {"status": {"state": state}})
        for registration in self._registrations.values():
            registration.update(time.monotonic(), installed)

    def _installed(self) -> Installed:
        newest = helm.newest(list(self._releases.values()))
        releases = {release.chart: release for release in newest if release.chart in CHARTS}
        operator, network = releases.get(gpus.OPERATOR), releases.get(gpus.NETWORK_OPERATOR)
        maps = self._watch(f"/api/v1/namespaces/{operator.namespace}/configmaps").objects() if operator else []
        return Installed(
            releases,
            {(each["metadata"]["namespace"], each["metadata"]["name"]): each.get("data", {}) for each in maps},
            self._watch(NIC_POLICIES).objects() if network else [],
            self._watch(SRIOV_POLICIES).objects() if network else [],
        )
