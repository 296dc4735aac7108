"""Reads the numbers of a config.json, and says which one is missing or wrong."""

import reprlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any


class UnknownShape(ValueError):
    """The config does not say enough for a number that can be relied on."""


@dataclass(frozen=True)
class Config:
    """A config.json, or a section of one. Where a method takes several keys, they are spellings of one setting."""

    values: Mapping[str, Any]

    def get(self, key: str) -> Any:
        return self.values.get(key)

    def number(self, *keys: str, default: int | None = None, most: int = 10**8) -> int:
        """The positive integer under the first of `keys` that has a value. Null and 0 stand for `default`."""
        key = next((key for key in keys if self.get(key) not in (None, 0)), None)
        if key is None and default is not None:
            return default
        value = self.get(key) if key else None
        if not isinstance(value, int | float) or isinstance(value, bool) or not value >= 1 or value % 1:
            raise UnknownShape(f"The config has no positive number under {key or keys[0]}.")
        if value > most:
            raise UnknownShape(f"The config's {key} is above {most:,}, which no model's is.")
        return int(value)

    def stated(self, key: str, default: int) -> int:
        """Like `number`, for a key that must be present: to `transformers`, its absence differs from null or 0."""
        if key not in self.values:
            raise UnknownShape(f"The config has no {key}.")
        return self.number(key, default=default)

    def section(self, key: str) -> "Config":
        """The nested config under `key`. Empty if the key is left out."""
        if not isinstance(value := self.get(key) or {}, Mapping):
            raise UnknownShape(f"The config's {key} is not a map.")
        return Config(value)

    def items(self, key: str) -> list[Any]:
        """The list under `key`. Empty if the key is left out."""
        if not isinstance(value := self.get(key) or [], list | tuple):
            raise UnknownShape(f"The config's {key} is not a list.")
        return list(value)

    def per_layer(self, key: str, layers: int, known: Collection[str]) -> list[str]:
        """The list under `key`, which must hold one of `known` for each layer. Empty if the key is left out."""
        kinds = self.items(key)
        if kinds and len(kinds) != layers:
            raise UnknownShape(f"The config's {key} lists {len(kinds)} layers, and the model has {layers}.")
        for kind in kinds:
            if not isinstance(kind, str) or kind not in known:
                raise UnknownShape(f"The config's {key} has a kind of layer that is not known: {reprlib.repr(kind)}.")
        return kinds

    def over(self, defaults: Mapping[str, Any]) -> "Config":
        """This config, with `defaults` for the keys that it leaves out."""
        return Config({**defaults, **self.values})
