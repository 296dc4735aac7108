"""What VolumeGate and ClassGate share: they tell a preview which objects the update will replace under the same name.

In a preview, a dynamic resource's outputs are its checked inputs, so `check` lists the objects in the input `replaced`.
In an update, the outputs are what `create` or `update` returned, and there the list is empty.
"""

from collections.abc import Iterable
from typing import Any

import pulumi
from pulumi.dynamic import CheckResult, Resource

from gpuyard.components.base import KubeAccess
from gpuyard.components.dynamic.provider import Inputs, Outputs, Provider, checked


class ReplacementGateProvider(Provider[Inputs]):
    """A provider whose only output is `replaced`."""

    def replacing(self, new: Inputs, names: Iterable[str], *problems: str) -> CheckResult:
        """The result of `on_check` for an update that replaces the objects `names`."""
        return checked({**new, "replaced": list(names)}, *problems)

    def on_update(self, old: Inputs | None, new: Inputs) -> Outputs:
        return {"replaced": []}


class ReplacementGate(Resource):
    """A resource that tells a preview which objects will be replaced. Each object that it guards depends on it."""

    replaced: pulumi.Output[list[str]]
    """In a preview, the objects that will be replaced. A namespaced one is listed as `NAMESPACE/NAME`."""

    def __init__(
        self,
        provider: ReplacementGateProvider[Any],
        name: str,
        inputs: dict[str, Any],
        access: KubeAccess,
        opts: pulumi.ResourceOptions,
    ) -> None:
        super().__init__(provider, name, {**inputs, "replaced": [], **access.inputs}, opts)
