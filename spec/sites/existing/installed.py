"""`existing.installed`: the operators that a cluster has already, as a list of names or a map with their settings."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from gpuyard.spec.addons.catalog import ADDONS
from gpuyard.spec.base import Model, refuse, shaped, spelled
from gpuyard.spec.deferred import imported_on_use
from gpuyard.spec.sites.existing.distributions import DEVICE_PLUGIN, GPU_OPERATOR

_NAMESPACE = shaped("value", "the name of a namespace", r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?", "kueue-system")


class InstalledSpec(Model):
    """An operator that the cluster has already."""

    namespace: Annotated[str, _NAMESPACE] | None = Field(
        None, description="Where it runs. By default, where the distribution's own build or gpuyard would install it."
    )


def _names() -> tuple[str, ...]:
    return (*(key for key, addon in ADDONS.items() if addon.adoptable), DEVICE_PLUGIN)


def _as_map(value: Any) -> Any:
    """Reads a name, a map by name, or a list of either."""
    found: dict[str, Any] = {}
    for entry in value if isinstance(value, list | tuple) else [value]:
        for typed, settings in entry.items() if isinstance(entry, dict) else [(entry, True)]:
            if typed in ("name", "namespace") or not isinstance(typed, str):
                fix = "Write `[kueue, keda]`, or `{kueue: {namespace: NAME}, keda: true}`."
                refuse("value", f"{typed!r} is not the name of an operator.", fix)
            name = spelled(typed, _names(), "value", "operator that a cluster can bring")
            if isinstance(settings, str):
                fix = f"Write `{name}: true`, or `{name}: {{namespace: NAME}}`."
                refuse("value", f"{settings!r} does not say how {name} is installed.", fix)
            if settings is not False:
                found[name] = found.get(name, {}) if settings is True else settings
    if {GPU_OPERATOR, DEVICE_PLUGIN} <= found.keys():
        message = f"`{DEVICE_PLUGIN}` means that the cluster has no GPU Operator, but `{GPU_OPERATOR}` is listed too."
        refuse("value", message, f"If it has one, list only `{GPU_OPERATOR}`.")
    return found


def _annotation() -> Any:
    name: Any = Literal[_names()]
    by_name: Any = dict[name, InstalledSpec | bool | None]
    shapes = name | by_name | list[name | by_name]
    return Annotated[dict[str, InstalledSpec], BeforeValidator(_as_map, json_schema_input_type=shapes)]


if TYPE_CHECKING:
    Installed = dict[str, InstalledSpec]
else:
    Installed = imported_on_use(_annotation)
