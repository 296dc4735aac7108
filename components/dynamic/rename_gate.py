"""Refuses an update that drops one protected resource and adds another, before it creates the new one."""

from collections.abc import Mapping
from typing import NotRequired, TypedDict

import pulumi
from pulumi.dynamic import CheckResult, Resource

from gpuyard.components.dynamic.provider import Outputs, Provider, checked


class RenameGateInputs(TypedDict):
    resources: NotRequired[dict[str, bool]]
    """Whether each resource is protected, by its description. Missing if the program has failed."""


def protected_only_in(these: Mapping[str, bool], others: Mapping[str, bool]) -> list[str]:
    """The sorted names that are protected in `these` and absent from `others`. Both map a name to its `protect`."""
    return sorted(name for name, protected in these.items() if protected and name not in others)


def _refusal(old: Mapping[str, bool], new: Mapping[str, bool]) -> str | None:
    dropped, added = ", ".join(protected_only_in(old, new)), ", ".join(protected_only_in(new, old))
    if not (dropped and added):
        return None
    return (
        f"This update would delete what is protected ({dropped}), and create {added} empty: a new name moves no data. "
        "To lose the data, first run `pulumi up` with protect: false on the old name."
    )


class RenameGateProvider(Provider[RenameGateInputs]):
    """Compares the new inputs with the last ones, which the engine saves even though this resource never updates."""

    fixed_id = "renames"

    def on_check(self, old: RenameGateInputs | None, new: RenameGateInputs) -> CheckResult:
        before = old.get("resources", {}) if old else {}
        if "resources" not in new:
            return checked({**new, "resources": before})
        return checked(new, _refusal(before, new["resources"]))

    def on_create(self, new: RenameGateInputs) -> Outputs:
        return {}


class RenameGate(Resource, module="gpuyard", name="RenameGate"):
    """The check that each resource in `resources` depends on. `RenameGuard` declares it."""

    def __init__(
        self, name: str, resources: pulumi.Input[dict[str, bool] | None], opts: pulumi.ResourceOptions
    ) -> None:
        super().__init__(RenameGateProvider(), name, {"resources": resources}, opts)
