"""Joins a Terraform schema with Pulumi's names for it, and converts values between the two."""

import difflib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from gpuyard.sandbox.aws.sdk import SdkClass
from gpuyard.sandbox.engine_values import UNKNOWN, Secret, has_unknowns
from gpuyard.sandbox.provider import ProviderError

NESTING = {1: "object", 2: "list", 3: "set", 4: "map", 5: "object"}


@dataclass(frozen=True)
class Shape:
    """The type of a Terraform value. `kind` is `object`, `list`, `set`, `map` or the name of a primitive type."""

    kind: str
    element: "Shape | None" = None
    fields: Mapping[str, "Shape"] = field(default_factory=dict)
    # The attributes below apply when the shape is a field of an object.
    name: str = ""
    unwrapped: bool = False  # A list in Terraform, of which Pulumi shows the only item.
    block: bool = False
    computed: bool = False
    settable: bool = True
    sensitive: bool = False

    @property
    def item(self) -> "Shape":
        """The shape of a collection's elements."""
        assert self.element
        return self.element


def block_shape(block: Any) -> Shape:
    """The shape of a block in Terraform's schema, still without Pulumi's names."""
    fields = {
        attribute.name: replace(
            _type_shape(json.loads(attribute.type)),
            computed=attribute.computed,
            settable=attribute.required or attribute.optional,
            sensitive=attribute.sensitive,
        )
        for attribute in block.attributes
    }
    for nested in block.block_types:
        kind, inner = NESTING[nested.nesting], block_shape(nested.block)
        fields[nested.type_name] = replace(inner if kind == "object" else Shape(kind, inner), block=True)
    return Shape("object", fields=fields)


def named(shape: Shape, sdk_class: SdkClass | None) -> Shape:
    """The shape with each field's Pulumi name: the SDK's, or the camelCase form where the SDK has none."""
    if shape.element:
        return replace(shape, element=named(shape.element, sdk_class))
    properties = sdk_class.properties() if sdk_class else {}
    exact = {_camel(name) for name in shape.fields}
    fields = {}
    for terraform_name, inner in shape.fields.items():
        name = _camel(terraform_name)
        if name not in properties:
            plurals = (f"{name}s", f"{name}es", f"{name[:-1]}ies")
            name = next((plural for plural in plurals if plural in properties and plural not in exact), name)
        known = properties.get(name)
        unwrapped = known is not None and inner.kind in ("list", "set") and not known.is_list
        fields[terraform_name] = replace(named(inner, known.nested if known else None), name=name, unwrapped=unwrapped)
    return replace(shape, fields=fields)


def to_terraform(shape: Shape, value: Any, path: str = "") -> Any:
    """A Pulumi value in Terraform's form. Raises `ProviderError` for a key or a type that the schema lacks."""
    if value is None:
        return [] if shape.block and shape.element else None
    if value is UNKNOWN:
        return [UNKNOWN] if shape.unwrapped and not shape.block else UNKNOWN
    if shape.unwrapped:
        return [to_terraform(shape.item, value, path)]
    match shape.kind, value:
        case "object", dict():
            _refuse_unknown_keys(shape, value, path)
            return {
                name: to_terraform(inner, value.get(inner.name), f"{path}.{inner.name}".lstrip("."))
                for name, inner in shape.fields.items()
            }
        case "map", dict():
            return {key: to_terraform(shape.item, item, f"{path}.{key}") for key, item in value.items()}
        case "list" | "set", list():
            return [to_terraform(shape.item, item, f"{path}[{index}]") for index, item in enumerate(value)]
        case ("string", str()) | ("bool", bool()):
            return value
        case "number", int() | float() if not isinstance(value, bool):
            return value
        case "string", bool() | int() | float():
            return json.dumps(value)
        case "string", dict() if shape.name.lower().endswith("policy"):
            return UNKNOWN if has_unknowns(value) else json.dumps(value)
    raise ProviderError(f"{path} must be of type {shape.kind}, not {type(value).__name__}")


def to_pulumi(shape: Shape, value: Any) -> Any:
    """A Terraform value in Pulumi's form, with sensitive fields as secrets."""
    if value is None or value is UNKNOWN:
        return value
    if shape.unwrapped:
        result = to_pulumi(shape.item, value[0]) if value else None
    elif shape.kind == "object":
        items = ((inner.name, to_pulumi(inner, value[name])) for name, inner in shape.fields.items())
        result = {name: item for name, item in items if item is not None}
    elif shape.kind == "map":
        result = {key: to_pulumi(shape.item, item) for key, item in value.items()}
    elif shape.element:
        result = [to_pulumi(shape.element, item) for item in value]
    else:
        result = value
    return Secret(result) if shape.sensitive and result else result


def proposed(shape: Shape, prior: Any, config: Any) -> Any:
    """Terraform's proposed new state: the configuration, with the prior values of the computed fields that it omits."""
    if config is None:
        return prior if shape.computed else None
    if config is UNKNOWN or not prior:
        return config
    if shape.kind == "object":
        return {name: proposed(inner, prior[name], config[name]) for name, inner in shape.fields.items()}
    if shape.block and shape.kind == "list":
        return [
            proposed(shape.item, prior[index] if index < len(prior) else None, item)
            for index, item in enumerate(config)
        ]
    if shape.block and shape.kind == "set":
        return [next((old for old in prior if proposed(shape.item, old, item) == old), item) for item in config]
    return config


def same(shape: Shape, one: Any, other: Any) -> bool:
    """Whether two Terraform values are equal to the provider."""
    return bool(_canonical(shape, one) == _canonical(shape, other))


def _canonical(shape: Shape, value: Any) -> Any:
    """A form for comparing, in which sets are sorted and an empty value equals an absent one, as for the provider."""
    if value is UNKNOWN or not value:
        return value or None
    if shape.kind == "object":
        return [_canonical(inner, value[name]) for name, inner in shape.fields.items()]
    if shape.kind in ("list", "set"):
        items = [_canonical(shape.item, item) for item in value]
        return sorted(items, key=repr) if shape.kind == "set" else items
    return value


def _type_shape(declared: Any) -> Shape:
    match declared:
        case ["object", fields, *_]:
            return Shape("object", fields={name: _type_shape(inner) for name, inner in fields.items()})
        case [kind, element]:
            return Shape(kind, _type_shape(element))
    return Shape(declared)


def _refuse_unknown_keys(shape: Shape, value: Mapping[str, Any], path: str) -> None:
    names = [inner.name for inner in shape.fields.values()]
    for key in sorted(value.keys() - set(names)):
        if not key.startswith("__"):
            hint = "".join(f" (the nearest is {near})" for near in difflib.get_close_matches(key, names, 1))
            raise ProviderError(
                f"{path}.{key} maps to nothing in the sandbox's terraform-provider-aws{hint}".lstrip(".")
            )


def _camel(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word[:1].upper() + word[1:] for word in rest)
