"""Compares folders on a node, however their paths are written."""

import posixpath
from pathlib import PurePosixPath


def folder(path: str) -> PurePosixPath:
    """A normalized absolute path, without `..`, `.` or repeated slashes.

    Symbolic links on the node are not resolved.
    """
    return PurePosixPath(posixpath.normpath(f"/{path.lstrip('/')}"))


def overlap(one: str, other: str) -> bool:
    """Whether two paths are the same folder, or one contains the other."""
    return folder(one).is_relative_to(folder(other)) or folder(other).is_relative_to(folder(one))
