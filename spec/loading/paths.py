"""Paths in a stack file. Findings show them dotted. Code keeps them as tuples of keys, since a key may hold dots."""

from typing import Any

Keys = tuple[str | int, ...]


def dotted(keys: Keys) -> str:
    """A path as findings show it, such as `pools.train.nodes`."""
    return ".".join(map(str, keys))


def _loosely(text: str) -> str:
    return text.lower().replace("_", "") + "."


def within(path: str, parent: str) -> bool:
    """Whether `path` is `parent` or below it, in camelCase or in snake_case."""
    return _loosely(path).startswith(_loosely(parent))


def locate(data: Any, path: str) -> tuple[Keys, Any]:
    """The keys of the longest part of a dotted path that exists in `data`, and the value there."""
    keys: Keys = ()
    parts = path.split(".")
    while parts and isinstance(data, dict | list):
        children = data if isinstance(data, dict) else {str(index): item for index, item in enumerate(data)}
        prefixes = (".".join(parts[:count]) for count in range(len(parts), 0, -1))
        key = next((prefix for prefix in prefixes if prefix in children), None)
        key = key or next((each for each in children if within(".".join(parts), str(each))), None)
        if key is None:
            break
        keys += (key if isinstance(data, dict) else int(key),)
        data, parts = children[key], parts[str(key).count(".") + 1 :]
    return keys, data
