"""The base of the operators that run teams' workloads, and the one Pulumi component that holds them all."""

from collections.abc import Mapping, Sequence
from typing import Any

import pulumi

from gpuyard.components.addons.platform import Installed, Platform, after
from gpuyard.components.base import Component
from gpuyard.components.cluster.namespaces import addon_namespace
from gpuyard.components.cluster.priority import priority_class, priority_class_name
from gpuyard.components.kubernetes import declare, release
from gpuyard.spec.addons.chart import Chart
from gpuyard.spec.addons.record import Addon

_PRIORITY = "operators"


class Operators(Component):
    """The parent of every operator's resources, with the PriorityClass that they share.

    Teams' namespaces are deleted before it, because their objects hold finalizers that only these controllers remove.
    """

    def __init__(self, name: str, addons: Sequence[Addon], opts: pulumi.ResourceOptions) -> None:
        super().__init__("workloads:Operators", name, opts)
        self.priority_class = declare(name, priority_class(_PRIORITY), self.child())
        self.register_outputs({"charts": [chart.key for addon in addons for chart in addon.charts]})


class Operator:
    """The component of an add-on in the stage `operators`: its namespace, and then each of its charts in turn.

    A subclass gives the charts' `values`, and may declare more objects in `build`.
    """

    def __init__(self, addon: Addon, platform: Platform, group: Operators) -> None:
        self.addon, self.platform, self.cluster, self.group = addon, platform, platform.cluster, group

    @classmethod
    def for_addon(cls, addon: Addon, platform: Platform, opts: pulumi.ResourceOptions) -> Installed:
        if addon.key not in platform.cluster.addons:
            return Installed()
        if not isinstance(group := opts.parent, Operators):
            raise pulumi.RunError(f"The add-on {addon.key} is an Operator, so its stage must be `operators`.")
        operator, name = cls(addon, platform, group), group.component_name
        made: list[pulumi.Resource] = []
        if addon.pod_security:
            made.append(declare(f"{name}-{addon.namespace}", addon_namespace(addon), group.child()))
        for chart in addon.charts:
            values, settings = operator.values(chart), platform.cluster.spec
            if not isinstance(values, Mapping):
                raise pulumi.RunError(f"{cls.__name__}.values returned {values!r}, and not a map of Helm values.")
            made = [release(f"{name}-{chart.key}", chart, values, settings, after(opts, *made))]
        return Installed([*made, *operator.build(*made)], priority_class=priority_class_name(_PRIORITY))

    def values(self, chart: Chart) -> dict[str, Any]:
        """The Helm values of one of the record's charts, before the mirror and the stack file's overrides."""
        return {}

    def build(self, *charts: pulumi.Resource) -> Sequence[pulumi.Resource]:
        """Declares further objects as children of `group`, and returns them. `charts` is what to make them after."""
        return ()

    @property
    def on_system(self) -> dict[str, Any]:
        """The field of a pod that keeps it on the system nodes."""
        return {"nodeSelector": dict(self.platform.system_selector)}

    @property
    def placed(self) -> dict[str, Any]:
        """`on_system`, and the field that puts the pod's priority above every team's."""
        return self.on_system | {"priorityClassName": priority_class_name(_PRIORITY)}


def released_image(chart: Chart) -> dict[str, str]:
    """Values that pull the release's own image, for a chart whose source names a development image."""
    return {"tag": f"v{chart.version}", "pullPolicy": "IfNotPresent"}
