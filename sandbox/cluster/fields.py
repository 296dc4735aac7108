"""Helpers for reading and writing the fields of Kubernetes objects and of charts' values."""

from datetime import UTC, datetime
from typing import Any


def dig(value: Any, path: str, default: Any = None) -> Any:
    """The value at a dotted path, as in `dig(values, "driver.enabled", True)`. As in Helm, null counts as absent."""
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return default if value is None else value


def timestamp() -> str:
    """The current time, in the format of Kubernetes' timestamps."""
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
