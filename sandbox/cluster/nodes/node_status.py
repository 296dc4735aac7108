"""All that the charts add to one node, and when it shows."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from gpuyard.sandbox.cluster.nodes import fabric, gpus
from gpuyard.sandbox.cluster.nodes.state import Absent, Advert, Installed, Node

CHARTS = (gpus.OPERATOR, gpus.NETWORK_OPERATOR, gpus.DRA_DRIVER, fabric.EFA_PLUGIN)
# In life these take minutes. They need only be long enough to catch a program that does not wait.
DEVICES_SECONDS = 1.5
SLICES_SECONDS = 3.0
# An operator's pods are all in place after this long, and a taint that comes later does not evict them.
PLACED_SECONDS = 15.0


def advertise(node: Node, installed: Installed, partitioned: bool = True) -> Advert:
    advert = Advert()
    rules: list[Callable[[Advert, Node, Installed], None]] = [
        partial(gpus.add_gpus, partitioned=partitioned),
        gpus.add_dra_gpus,
        fabric.add_efa,
        fabric.add_rdma,
    ]
    for rule in rules:
        try:
            rule(advert, node, installed)
        except Absent as reason:
            advert.reasons.append(str(reason))
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            advert.reasons.append(f"a chart's values or configuration have the wrong shape: {error!r}")
    return advert


class Timeline:
    """One node's adverts over time. What is no longer true goes at once; what is new takes a moment."""

    def __init__(self) -> None:
        self._shown = self._target = Advert()
        self._since = 0.0
        self._installed = Installed()
        self._rolled = 0.0
        self._taints: list[dict[str, str]] = []
        self._choice: object = None
        self._files: Mapping[str, str] = {}

    @property
    def is_settled(self) -> bool:
        return self._shown == self._target

    def at(self, now: float, node: Node, installed: Installed) -> Advert:
        node, installed = self._as_placed(now, node, installed), self._as_read(node, installed)
        target = advertise(node, installed)
        if target != self._target:
            self._target, self._since = target, now
        age, shown = now - self._since, self._shown
        if age < DEVICES_SECONDS:
            self._shown = replace(
                target,
                resources=dict(shown.resources.items() & target.resources.items()),
                labels=dict(shown.labels.items() & target.labels.items()),
                default_labels=dict(shown.default_labels.items() & target.default_labels.items()),
                dra_gpus=min(shown.dra_gpus, target.dra_gpus),
            )
        elif age < SLICES_SECONDS and not any("/mig-" in name for name in shown.resources):
            self._shown = advertise(node, installed, partitioned=False)
        else:
            self._shown = target
        return self._shown

    def _as_placed(self, now: float, node: Node, installed: Installed) -> Node:
        pods = replace(installed, config_maps={})
        if pods != self._installed:
            self._installed, self._rolled = pods, now
        if now - self._rolled < PLACED_SECONDS:
            self._taints = list(node.taints)
        return replace(node, taints=[t for t in node.taints if t in self._taints or t["effect"] == "NoExecute"])

    def _as_read(self, node: Node, installed: Installed) -> Installed:
        """The device plugin reads its file when it starts or is pointed at another, and never sees an edit."""
        name, files = (
            gpus.config_map(installed, "devicePlugin") if gpus.OPERATOR in installed.releases else (None, None)
        )
        if name is None or files is None:
            return installed
        choice = (name, node.labels.get(gpus.PLUGIN_CONFIG))
        # One that could not start keeps trying.
        if choice != self._choice or not any(key.startswith("nvidia.com/") for key in self._shown.resources):
            self._choice, self._files = choice, files
        return replace(installed, config_maps={**installed.config_maps, name: self._files})
