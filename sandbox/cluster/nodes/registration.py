"""Writes one simulated host's Node and ResourceSlice."""

from dataclasses import replace

from gpuyard.kube.client import Json, KubeClient
from gpuyard.sandbox.cluster.fields import dig, timestamp
from gpuyard.sandbox.cluster.nodes import hosts
from gpuyard.sandbox.cluster.nodes.hosts import Host
from gpuyard.sandbox.cluster.nodes.node_status import VENDORS, Timeline
from gpuyard.sandbox.cluster.nodes.state import Installed, Node, NodeStatus

REASONS = "gpuyard.io/simulated-absences"
FIELD_MANAGER = "gpuyard-sandbox"


class Registration:
    """One host's Node, which is created with this object.

    Like a kubelet, it patches only what has changed on the host, and leaves the labels and taints that others have set.
    """

    def __init__(self, api: KubeClient, host: Host, missing_gpu: bool) -> None:
        self.host, self._api, self._missing_gpu = host, api, missing_gpu
        self.timeline = Timeline()
        self._path = f"/api/v1/nodes/{host.name}"
        self._labels, self._taints, self._status = hosts.own_labels(host), host.taints, NodeStatus()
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
        """Deletes the Node and its ResourceSlice, if they exist."""
        self._api.delete(self._path)
        self._write_resource_slice(0)

    def observe(self, live: Json) -> None:
        """Takes the Node from the informer as the current one, unless this object has written a newer version."""
        if int(live["metadata"]["resourceVersion"]) > int(self.live["metadata"]["resourceVersion"]):
            self.live = live

    def update(self, now: float, installed: Installed) -> None:
        """Patches the Node to the labels, taints and resources that it should have at the time `now`."""
        self._patch_metadata(self._status)
        hardware = self.host.hardware
        visible = hardware
        if self._missing_gpu and hardware.gpus:
            left = tuple((name, count - count // hardware.gpus) for name, count in hardware.own_devices)
            visible = replace(hardware, gpus=hardware.gpus - 1, own_devices=left)
        node = Node(visible, self.live["metadata"]["labels"], dig(self.live, "spec.taints", []))
        status = self.timeline.at(now, node, installed)
        self._patch_metadata(status)
        if status.resources != self._status.resources:
            # A kubelet keeps a withdrawn resource in the list, with a count of zero.
            counts = {name: str(status.resources.get(name, 0)) for name in self._status.resources | status.resources}
            self.live = self._api.merge(f"{self._path}/status", {"status": {"capacity": counts, "allocatable": counts}})
        if status.dra_gpus != self._status.dra_gpus:
            self._write_resource_slice(status.dra_gpus)
        self._status = status

    def _patch_metadata(self, status: NodeStatus) -> None:
        metadata, live_taints = self.live["metadata"], dig(self.live, "spec.taints", [])
        wanted = status.labels | hosts.own_labels(self.host)
        labels = {key: wanted.get(key) for key in self._labels | wanted if self._labels.get(key) != wanted.get(key)}
        present = {key for key, value in (metadata["labels"] | labels).items() if value is not None}
        labels |= {key: value for key, value in status.default_labels.items() if key not in present}
        ours = {(taint["key"], taint["effect"]) for taint in (*self._taints, *self.host.taints)}
        taints = live_taints
        if self._taints != self.host.taints:
            taints = [taint for taint in taints if (taint["key"], taint["effect"]) not in ours] + [*self.host.taints]
        reasons = "; ".join(status.reasons) or None
        if labels or taints != live_taints or reasons != metadata.get("annotations", {}).get(REASONS):
            patch = {
                "resourceVersion": metadata["resourceVersion"],
                "labels": labels,
                "annotations": {REASONS: reasons},
            }
            self.live = self._api.merge(self._path, {"metadata": patch, "spec": {"taints": taints}})
        self._labels, self._taints = wanted, self.host.taints

    def _write_resource_slice(self, count: int) -> None:
        for offer in filter(None, (vendor.resource_slice(self.host, count) for vendor in VENDORS)):
            if count:
                self._api.apply(offer, FIELD_MANAGER)
            else:
                self._api.delete(self._api.path(offer))
