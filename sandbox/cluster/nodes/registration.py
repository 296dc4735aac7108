"""One host's Node object. It writes only what has changed on the host, and leaves alone what others have set."""

from dataclasses import replace

from gpuyard.kube.client import Json, KubeClient
from gpuyard.sandbox.cluster.fields import dig, timestamp
from gpuyard.sandbox.cluster.nodes import dra, hosts
from gpuyard.sandbox.cluster.nodes.hosts import Host
from gpuyard.sandbox.cluster.nodes.node_status import Timeline
from gpuyard.sandbox.cluster.nodes.state import Advert, Installed, Node

REASONS = "gpuyard.io/simulated-absences"


class Registration:
    def __init__(self, api: KubeClient, host: Host, missing_gpu: bool) -> None:
        self.host, self._api, self._missing_gpu = host, api, missing_gpu
        self.timeline = Timeline()
        self._path = f"/api/v1/nodes/{host.name}"
        self._labels, self._taints, self._advert = hosts.own_labels(host), host.taints, Advert()
        self.remove()
        ready = {"type": "Ready", "status": "True", "reason": "KubeletReady", "lastTransitionTime": timestamp()}
        status = {
            "capacity": hosts.capacity(host.hardware),
            "allocatable": hosts.allocatable(host.hardware),
            "conditions": [ready],
            "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
            "nodeInfo": {"architecture": host.hardware.architecture, "operatingSystem": "linux"},
        }
        body = {"metadata": {"name": host.name, "labels": self._labels}, "spec": {"taints": host.taints}}
        self.live = api.request("POST", "/api/v1/nodes", body | {"status": status})

    def remove(self) -> None:
        self._api.delete(self._path)
        self._offer_by_dra(0)

    def observe(self, live: Json) -> None:
        """Takes a watch's news, unless one of our own writes is newer."""
        if int(live["metadata"]["resourceVersion"]) > int(self.live["metadata"]["resourceVersion"]):
            self.live = live

    def update(self, now: float, installed: Installed) -> None:
        self._describe(self._advert)
        hardware = self.host.hardware
        visible = replace(hardware, gpus=hardware.gpus - 1) if self._missing_gpu and hardware.gpus else hardware
        node = Node(visible, self.live["metadata"]["labels"], dig(self.live, "spec.taints", []))
        advert = self.timeline.at(now, node, installed)
        self._describe(advert)
        if advert.resources != self._advert.resources:
            # Like a kubelet, it leaves a resource that has gone in the list, at zero.
            counts = {name: str(advert.resources.get(name, 0)) for name in self._advert.resources | advert.resources}
            self.live = self._api.merge(f"{self._path}/status", {"status": {"capacity": counts, "allocatable": counts}})
        if advert.dra_gpus != self._advert.dra_gpus:
            self._offer_by_dra(advert.dra_gpus)
        self._advert = advert

    def _describe(self, advert: Advert) -> None:
        metadata, live_taints = self.live["metadata"], dig(self.live, "spec.taints", [])
        wanted = advert.labels | hosts.own_labels(self.host)
        labels = {key: wanted.get(key) for key in self._labels | wanted if self._labels.get(key) != wanted.get(key)}
        kept = {key for key, value in (metadata["labels"] | labels).items() if value is not None}
        labels |= {key: value for key, value in advert.default_labels.items() if key not in kept}
        ours = {(taint["key"], taint["effect"]) for taint in (*self._taints, *self.host.taints)}
        taints = live_taints
        if self._taints != self.host.taints:
            taints = [taint for taint in taints if (taint["key"], taint["effect"]) not in ours] + [*self.host.taints]
        reasons = "; ".join(advert.reasons) or None
        if labels or taints != live_taints or reasons != metadata.get("annotations", {}).get(REASONS):
            patch = {
                "resourceVersion": metadata["resourceVersion"],
                "labels": labels,
                "annotations": {REASONS: reasons},
            }
            self.live = self._api.merge(self._path, {"metadata": patch, "spec": {"taints": taints}})
        self._labels, self._taints = wanted, self.host.taints

    def _offer_by_dra(self, count: int) -> None:
        if gpu := self.host.hardware.gpu:
            offer = dra.resource_slice(self.host.name, gpu, count)
            if count:
                self._api.apply(offer, dra.DRIVER)
            else:
                self._api.delete(self._api.path(offer))
