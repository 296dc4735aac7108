"""Records a protected resource's ID and inputs, and refuses the two kinds of update that would still delete it."""

from typing import Any, NotRequired, TypedDict

import pulumi
from pulumi.dynamic import CheckResult, Resource

from gpuyard.components.aws.immutable import forcing_inputs
from gpuyard.components.dynamic.provider import Provider, checked


class ProtectionInputs(TypedDict):
    kind: str
    """The resource's type token."""
    resource: str
    """The resource's Pulumi name."""
    protected: bool
    physicalId: NotRequired[str]
    """The AWS ID of a protected resource, or of the existing one that `.get()` reads."""
    region: NotRequired[str]
    inputs: NotRequired[dict[str, Any]]
    """The resource's inputs whose change can replace it."""


def refusal(old: ProtectionInputs | None, new: ProtectionInputs) -> str | None:
    """Why the update must not lift `protect`, or None: it would also replace the resource, or swap in another one.

    While a resource stays protected, the engine itself refuses to replace it.
    """
    if not old or not old.get("protected") or new["protected"]:
        return None
    what = f"The {new['kind'].rpartition(':')[2]} {new['resource']} ({old['physicalId']}) is protected"
    if existing := new.get("physicalId"):
        if existing == old["physicalId"]:
            return None
        return (
            f"{what}, and using {existing} in its place would delete it. To keep it, first give the store "
            f"{old['physicalId']} and run `pulumi up`. To lose it, first run `pulumi up` with protect: false alone."
        )
    forcing = forcing_inputs(new["kind"], old.get("inputs", {}), new.get("inputs", {}))
    if old.get("region") and new.get("region") not in (None, old["region"]):
        forcing.append("aws:region")
    if not forcing:
        return None
    return (
        f"{what}, and the change of its {', '.join(forcing)} would replace it with an empty one. "
        "If that is meant, first run `pulumi up` with protect: false alone."
    )


class ProtectionRecordProvider(Provider[ProtectionInputs]):
    """Compares the new inputs with the last ones."""

    id_key = "resource"
    watched = ("protected", "physicalId", "region", "inputs")

    def on_check(self, old: ProtectionInputs | None, new: ProtectionInputs) -> CheckResult:
        return checked(new, refusal(old, new))

    def has_changes(self, old: ProtectionInputs, new: ProtectionInputs) -> bool:
        # An empty value counts as a missing one.
        return any((old.get(key) or None) != (new.get(key) or None) for key in self.watched)


class ProtectionRecord(Resource, module="gpuyard", name="ProtectionRecord"):
    """The record of one guarded resource. `inputs` has the keys of `ProtectionInputs`."""

    def __init__(self, name: str, inputs: dict[str, Any], opts: pulumi.ResourceOptions) -> None:
        super().__init__(ProtectionRecordProvider(), name, inputs, opts)
