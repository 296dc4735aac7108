"""The code that `gpuyard job --file` sends with a job, as the job's manifests and rules see it."""

from collections.abc import Mapping
from typing import NamedTuple

ROOT = "/code"
FILE_NAME = r"^\.?[A-Za-z0-9_-][A-Za-z0-9_.-]*$"
MOST_FILE_BYTES = 900_000
"""The most that a job's `files` may hold, which share one ConfigMap."""


class Tree(NamedTuple):
    """A tree of files that each pod unpacks into `ROOT`. It includes the job's `files`."""

    parts: tuple[str, ...]
    """The names of the ConfigMaps that hold its archive, in order."""
    working_dir: str
    python_path: tuple[str, ...]
    scripts: Mapping[str, str]
    """The text of its shell scripts, by each path that a command may call them, so that a launcher in one is found."""


class Code(NamedTuple):
    """What a job is sent beyond the text of its `files`."""

    tree: Tree | None = None
    also_at: Mapping[str, str] = {}
    """Without a tree, a second path below `ROOT` for some of the job's `files`, by name."""
