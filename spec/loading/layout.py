"""Walks the models to find which keys a stack file may have, and where."""

from collections.abc import Iterator, Mapping
from types import NoneType, UnionType
from typing import Annotated, Any, NamedTuple, Union, get_args, get_origin

from pydantic.fields import FieldInfo

from gpuyard.spec.base import Model
from gpuyard.spec.cluster import ClusterSpec
from gpuyard.spec.deferred import ImportedOnUse
from gpuyard.spec.loading.paths import Keys


class Place(NamedTuple):
    """One key in a stack file, with its path, its value and its field in the models."""

    keys: Keys
    value: Any
    field: FieldInfo | None
    """The model's field. None for an unknown key, and for one that the user chooses, such as a pool's name."""
    unchecked: bool
    """Whether no model validates the key, as in a chart's values."""


def alternatives(annotation: Any) -> list[Any]:
    """The types that a value may have, other than None."""
    if isinstance(annotation, type) and issubclass(annotation, ImportedOnUse):
        return alternatives(annotation.actual())
    if get_origin(annotation) is Annotated:
        return alternatives(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        return [kind for each in get_args(annotation) for kind in alternatives(each) if kind is not NoneType]
    return [annotation]


def fields_of(kinds: list[Any]) -> dict[str, FieldInfo]:
    """The fields of the models among `kinds`, by their names in a stack file."""
    models = (kind for kind in kinds if isinstance(kind, type) and issubclass(kind, Model))
    return {info.alias or name: info for model in models for name, info in model.model_fields.items()}


def _field(kinds: list[Any], key: str | int) -> FieldInfo | None:
    wanted = str(key).lower().replace("_", "")
    return next((info for name, info in fields_of(kinds).items() if name.lower() == wanted), None)


def _element_types(kinds: list[Any]) -> list[Any]:
    """The types of the entries of maps and lists."""
    elements = (get_args(kind)[1 if get_origin(kind) is dict else 0] for kind in kinds if get_args(kind))
    return [kind for each in elements for kind in alternatives(each)]


def fields_at(location: Keys) -> Mapping[str, FieldInfo]:
    """The keys that are valid at `location`, which is a path such as the `loc` of a pydantic error."""
    kinds: list[Any] = [ClusterSpec]
    for part in location:
        tagged = [kind for kind in kinds if (tag := fields_of([kind]).get("kind")) and tag.default == part]
        if tagged and len(kinds) > 1:
            kinds = tagged
        else:
            kinds = alternatives(info.annotation) if (info := _field(kinds, part)) else _element_types(kinds)
    return fields_of(kinds)


def places(data: Any, root: type[Model] = ClusterSpec) -> Iterator[Place]:
    """Every key of every map in `data`, matched against the fields of the model `root`."""
    return _places(data, (), [root])


def _places(data: Any, keys: Keys, kinds: list[Any]) -> Iterator[Place]:
    unchecked = Any in kinds or (Any in _element_types(kinds))
    if isinstance(data, list):
        for index, item in enumerate(data):
            yield from _places(item, (*keys, index), [Any] if unchecked else _element_types(kinds))
    elif isinstance(data, dict):
        if kinds and all(get_origin(kind) is tuple for kind in kinds):
            # One entry may stand for a list of one.
            kinds = _element_types(kinds)
        for key, value in data.items():
            info = _field(kinds, key)
            yield Place((*keys, key), value, info, unchecked)
            below = [Any] if unchecked else alternatives(info.annotation) if info else _element_types(kinds)
            yield from _places(value, (*keys, key), below)
