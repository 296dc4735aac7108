"""Validates a cluster's keys. It keeps the valid parts of a faulty cluster, so that the rules can still check those."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError
from pydantic.alias_generators import to_snake
from pydantic_core import ErrorDetails

from gpuyard.spec.cluster import ClusterSpec
from gpuyard.spec.findings import Finding
from gpuyard.spec.loading.document import DEEPEST
from gpuyard.spec.loading.empty_keys import empty_key, lacks_space, missing_space, split_at_colon
from gpuyard.spec.loading.layout import fields_at, places
from gpuyard.spec.loading.messages import explain, meant_key
from gpuyard.spec.loading.paths import Keys, dotted, within
from gpuyard.spec.loading.scalars import as_text, read_plain
from gpuyard.spec.loading.stack_file import StackFile, misread

MOST_FINDINGS = 500
# Values for required keys that affect no other key, so that parsing can go on when one of them is wrong.
_PLACEHOLDERS: dict[Keys, str] = {
    ("name",): "cluster",
    ("existing", "context"): "any",
    ("existing", "distribution"): "k3s",
}
# Keys that are required only without another. If that one is dropped, its finding is enough.
_STAND_INS = {"nodes": "limits"}


@dataclass
class Parsed:
    """The result of `parse`."""

    spec: ClusterSpec | None = None
    """The cluster. If there are errors it is incomplete, and fit only for finding more of them."""
    findings: list[Finding] = field(default_factory=list)
    dropped: list[Keys] = field(default_factory=list)
    """The keys that were left out of `spec` because they are invalid."""


def parse(raw: Any, file: StackFile | None = None) -> Parsed:
    """Validates the value of `gpuyard:cluster`. `file` is the stack file that `raw` was read from, if there is one."""
    if _is_too_deep(raw):
        message = f"The cluster is nested more than {DEEPEST} levels deep."
        return Parsed(findings=[Finding("file-size", "error", "", message, "Flatten it.")])
    parsed, data, retyped = Parsed(), _copy(raw), file.retyped if file else {}
    # Paths that have a finding already. Another error there only follows from the first.
    reported = _check_empty_keys(data, file, parsed)
    most = len(parsed.findings) + MOST_FINDINGS
    while len(parsed.findings) < most:
        try:
            parsed.spec = ClusterSpec.model_validate(data)
            break
        except ValidationError as failure:
            errors = sorted(failure.errors(include_url=False), key=lambda error: error["type"] != "extra_forbidden")
        dropped: list[Keys] = []
        repaired: list[Keys] = []
        for error, keys in [(error, _keys(data, error)) for error in errors]:
            if _as_text(data, keys, error):
                if keys in retyped:
                    parsed.findings.append(misread(keys, retyped[keys], as_text(error["input"])))
                continue
            if len(parsed.findings) >= most:
                return parsed
            if keys in repaired:
                continue
            if not _follows(keys, error, reported):
                parsed.findings.append(explain(error, keys))
            if error["type"] == "extra_forbidden" and isinstance(_at(data, keys[:-1]), dict) and keys:
                repaired += _respell(data, keys, error)
            elif keys in _PLACEHOLDERS and isinstance(section := _at(data, keys[:-1]), dict):
                on_eks = keys[-1] == "distribution" and "eks" in section
                section[keys[-1]] = "eks" if on_eks else _PLACEHOLDERS[keys]
                repaired.append(keys)
            else:
                dropped.append(_whole_value(keys[:-1] if error["type"] == "missing" else keys))
        if () in dropped:
            break
        for keys in dropped:
            if isinstance(section := _at(data, keys[:-1]), dict):
                section.pop(keys[-1], None)
        parsed.dropped += dropped
        reported += map(dotted, dropped + repaired)
    return parsed


def _follows(keys: Keys, error: ErrorDetails, reported: list[str]) -> bool:
    """Whether an error only follows from one of those that have been reported."""
    paths = [dotted(keys)]
    if error["type"] == "missing" and keys[-1] in _STAND_INS:
        paths.append(dotted((*keys[:-1], _STAND_INS[str(keys[-1])])))
    return any(within(path, other) or within(other, path) for path in paths for other in reported)


def _check_empty_keys(data: Any, file: StackFile | None, parsed: Parsed) -> list[str]:
    """Reports keys without a value. It repairs each `key:value` in `data`, and returns the repaired keys' paths."""
    repaired = []
    for place in [each for each in places(data) if each.value is None]:
        if lacks_space(place, file.quoted if file else ()):
            parsed.findings.append(missing_space(place.keys))
            section, (key, text) = _at(data, place.keys[:-1]), split_at_colon(str(place.keys[-1]))
            del section[place.keys[-1]]
            with suppress(ValueError):
                section.setdefault(key, read_plain(text))
            repaired.append(dotted((*place.keys[:-1], key)))
        else:
            parsed.findings += empty_key(place, is_blank=bool(file and place.keys in file.blank))
    return repaired


def _is_too_deep(value: Any, depth: int = 0) -> bool:
    """Whether a value is nested deeper than a file may be. JSON text and Python maps have not been checked for that."""
    items = value.values() if isinstance(value, Mapping) else value if isinstance(value, list | tuple) else ()
    return depth > DEEPEST or any(_is_too_deep(item, depth + 1) for item in items)


def _copy(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _copy(item) for key, item in value.items()}
    return [_copy(item) for item in value] if isinstance(value, list | tuple) else value


def _has(data: Any, key: str | int) -> bool:
    return key in data if isinstance(data, dict) else isinstance(data, list) and key in range(len(data))


def _at(data: Any, keys: Keys) -> Any:
    for key in keys:
        data = data[key] if _has(data, key) else None
    return data


def _keys(data: Any, error: ErrorDetails) -> Keys:
    """An error's path in the file. Its `loc` also names union members and expanded shorthands, which the file lacks."""
    keys: Keys = ()
    for part in error["loc"][:-1] if error["type"] == "missing" else error["loc"]:
        if _has(data, part):
            keys, data = (*keys, part), data[part]
    return (*keys, error["loc"][-1]) if error["type"] == "missing" else keys


def _whole_value(keys: Keys) -> Keys:
    """The path to drop for an error at `keys`. A list is dropped whole, so that other errors' indexes stay right."""
    return next((keys[:index] for index, key in enumerate(keys) if isinstance(key, int)), keys)


def _as_text(data: Any, keys: Keys, error: ErrorDetails) -> bool:
    """Converts a number or a boolean where text is wanted, since `pulumi config set --path` never quotes one."""
    if error["type"] != "string_type" or not isinstance(error["input"], int | float):
        return False
    if not keys or _at(data, keys) is not error["input"]:
        return False
    _at(data, keys[:-1])[keys[-1]] = as_text(error["input"])
    return True


def _respell(data: Any, keys: Keys, error: ErrorDetails) -> list[Keys]:
    """Renames an unknown key to the one that was probably meant, whose absence would cause findings of its own."""
    section = _at(data, keys[:-1])
    value, meant = section.pop(keys[-1], None), meant_key(str(keys[-1]), fields_at(error["loc"][:-1]))
    if not meant or section.get(meant) is not None or section.get(to_snake(meant)) is not None:
        return []
    section[meant] = value
    return [(*keys[:-1], meant)]
