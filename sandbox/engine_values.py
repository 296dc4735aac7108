"""The values that Pulumi's engine exchanges with a provider: secrets, a preview's unknowns, and URNs."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from typing import Any

from google.protobuf import json_format, struct_pb2

SIGNATURE_KEY = "4dabf18193072939515e22adb298388d"
SECRET_SIGNATURE = "1b47061264138c4ac30d75fd1eb44270"
# The engine has one placeholder for each type: string, bool, number, array, asset, archive and object.
UNKNOWN_PLACEHOLDERS = (
    "04da6b54-80e4-46f7-96ec-b56ff0331ba9",
    "1c4a061d-8072-4f0a-a4cb-0ff528b18fe7",
    "3eeb2bf0-c639-47a8-9e75-3b44932eb421",
    "6a19a0b0-7e62-4c92-b797-7f8e31da9cc2",
    "030794c1-ac77-496b-92df-f27374a8bd58",
    "e48ece36-62e2-4504-bad9-02848725956a",
    "dd056dcd-154b-4c76-9bd3-c8f88648b5ff",
)


class Unknown(Enum):
    """A value that a preview cannot know yet."""

    UNKNOWN = "unknown"


UNKNOWN = Unknown.UNKNOWN


@dataclass(frozen=True, repr=False)
class Secret:
    """A value that Pulumi marks as secret."""

    value: Any


def from_struct(struct: struct_pb2.Struct) -> dict[str, Any]:
    """The engine's values as Python's, with `UNKNOWN` and `Secret` in place of its markers. Whole numbers are ints."""
    return {key: _decode(value) for key, value in json_format.MessageToDict(struct).items()}


def to_struct(values: Mapping[str, Any]) -> struct_pb2.Struct:
    """Python's values as the engine's. It is the inverse of `from_struct`."""
    struct = struct_pb2.Struct()
    struct.update(_encode(values))
    return struct


def reveal(value: Any) -> Any:
    """The value with every `Secret` unwrapped."""
    match value:
        case Secret():
            return reveal(value.value)
        case dict():
            return {key: reveal(item) for key, item in value.items()}
        case list():
            return [reveal(item) for item in value]
    return value


def conceal(outputs: Any, inputs: Any) -> Any:
    """`outputs`, with each value wrapped in `Secret` whose place in `inputs` holds a secret."""
    if isinstance(outputs, Secret) or outputs is None:
        return outputs
    if isinstance(outputs, dict) and isinstance(inputs, dict):
        return {key: conceal(item, inputs.get(key)) for key, item in outputs.items()}
    # A list may come back in another order, so one secret item makes all of it secret.
    return Secret(outputs) if _contains(inputs, Secret) else outputs


def has_unknowns(value: Any) -> bool:
    """Whether any part of the value is unknown in a preview."""
    return _contains(reveal(value), Unknown)


def urn_type(urn: str) -> str:
    """The resource's own type token in a URN, without its parents' types."""
    return urn.split("::", 3)[2].rpartition("$")[2]


def urn_name(urn: str) -> str:
    """The resource's name in a URN."""
    return urn.split("::", 3)[3]


def _decode(value: Any) -> Any:
    match value:
        case dict() if value.get(SIGNATURE_KEY) == SECRET_SIGNATURE:
            return Secret(_decode(value.get("value")))
        case dict():
            return {key: _decode(item) for key, item in value.items()}
        case list():
            return [_decode(item) for item in value]
        case float() if value.is_integer():
            return int(value)
        case str() if value in UNKNOWN_PLACEHOLDERS:
            return UNKNOWN
    return value


def _encode(value: Any) -> Any:
    match value:
        case Unknown():
            return UNKNOWN_PLACEHOLDERS[0]
        case Secret():
            return {SIGNATURE_KEY: SECRET_SIGNATURE, "value": _encode(value.value)}
        case Mapping():
            return {key: _encode(item) for key, item in value.items()}
        case list() | tuple():
            return [_encode(item) for item in value]
    return value


def _contains(value: Any, kind: type) -> bool:
    match value:
        case dict():
            return any(_contains(item, kind) for item in value.values())
        case list():
            return any(_contains(item, kind) for item in value)
    return isinstance(value, kind)
