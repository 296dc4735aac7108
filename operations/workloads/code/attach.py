"""Turns `--file` into a job's code: a few text files become its `files`, and anything else a tree."""

import os
import posixpath
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from gpuyard.operations.errors import OperationError
from gpuyard.operations.workloads.code import layout
from gpuyard.operations.workloads.code.archive import Part, packed
from gpuyard.operations.workloads.code.listing import Entry, Listing, listed
from gpuyard.spec.workloads import JobSpec
from gpuyard.spec.workloads.code import FILE_NAME, MOST_FILE_BYTES, ROOT, Code, Tree

_SCRIPT_BYTES = 10**5


class Attached(NamedTuple):
    job: JobSpec
    parts: Sequence[Part] = ()
    """The tree's archive. It is empty if the job has only `files`."""
    listing: Listing | None = None


def attach(job: JobSpec, paths: Sequence[Path], *, shell_line: bool = False, as_tree: bool = False) -> Attached:
    """The job with the files and folders at `paths`. `shell_line` says that its command runs the user's line.

    With `as_tree`, even a few text files become a tree, and so are in the working directory.
    """
    for path in paths:
        try:
            path.stat()
        except OSError as error:
            raise OperationError(f"{path} cannot be read: {error.strerror}.") from error
    texts = None if as_tree and paths else _small_texts(paths)
    return _as_tree(job, paths) if texts is None else Attached(_as_files(job, paths, texts, shell_line))


def _small_texts(paths: Sequence[Path]) -> dict[str, str] | None:
    """The text of each file by name, or None unless all are text files that fit one ConfigMap under their names."""
    names = {path.name for path in paths if not path.is_dir() and re.fullmatch(FILE_NAME, path.name)}
    if len(names) < len(paths) or sum(path.stat().st_size for path in paths) > MOST_FILE_BYTES:
        return None
    try:
        return {path.name: path.read_text(encoding="utf-8-sig") for path in paths}
    except UnicodeDecodeError:
        return None


def _as_files(job: JobSpec, paths: Sequence[Path], texts: dict[str, str], shell_line: bool) -> JobSpec:
    names, files = {layout.absolute(path): path.name for path in paths}, job.files | texts
    given = {path: path.name for path in paths}
    command = [given.get(Path(word), word) for word in job.command]
    if shell_line:
        command[2] = layout.with_flat_paths(command[2], {Path(ROOT, name): name for name in files} | names)
    # Files from several folders are also put where they were relative to each other, so that imports find them.
    base = os.path.commonpath([path.parent for path in names]) if names else ""
    places = {name: os.path.relpath(path, base) for path, name in names.items()}
    also_at = {name: place for name, place in places.items() if place.split("/")[0] not in files}
    return job.model_copy(update={"files": files, "command": tuple(command)}).with_code(Code(also_at=also_at))


def _as_tree(job: JobSpec, paths: Sequence[Path]) -> Attached:
    placed = layout.places(paths)
    listing = listed(placed)
    parts, entries = packed(listing, job.files), listing.entries
    if all(entry.kind == "folder" for entry in entries.values()):
        raise OperationError(f"{', '.join(map(str, paths))} holds no file that is not ignored or left out.")
    named = layout.named_paths([*job.command, *(text for name, text in job.files.items() if not name.endswith(".py"))])
    start = layout.working_dir(placed, entries, named)
    tree = Tree(
        parts=tuple(part.name for part in parts),
        working_dir=posixpath.normpath(f"{ROOT}/{start}"),
        python_path=tuple(layout.python_path(placed, entries, named, start)),
        scripts=_scripts(entries, start),
    )
    command = tuple(layout.in_the_pod(job.command, placed, entries, start))
    return Attached(job.model_copy(update={"command": command}).with_code(Code(tree)), parts, listing)


def _scripts(entries: Mapping[str, Entry], start: str) -> dict[str, str]:
    """The text of each file that may be a shell script, by its path from /code and from the working directory."""
    texts = {
        path: entry.source.read_text("utf-8-sig", "replace")
        for path, entry in entries.items()
        if entry.kind == "file" and entry.size < _SCRIPT_BYTES and not path.endswith(".py")
        if entry.executable or path.endswith((".sh", ".bash"))
    }
    return texts | {posixpath.relpath(path, start): text for path, text in texts.items()}
