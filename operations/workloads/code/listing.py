"""Lists what `--file` would send, and refuses too much, without reading any of it."""

import os
import re
import stat
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple

from gpuyard.operations.errors import OperationError
from gpuyard.operations.workloads.code.ignore import OWN_FILE, Rule, is_ignored, rules_above, rules_in

MOST_BYTES, MOST_PATHS = 64 * 10**6, 20_000
SECRET = "it looks like a secret"

_NEVER = (".git", "__pycache__")
_SECRET_NAMES = re.compile(
    r".*\.env|\.env\.(?!(example|sample|template|dist)$).*|\.envrc|[._]netrc|\.git-credentials|\.pypirc|\.npmrc|\.pgpass"
    r"|\.s3cfg|\.ssh|\.aws|\.kube|\.gnupg|(.*\.)?kubeconfig|id_(rsa|dsa|ecdsa|ed25519)|.*\.(p12|pfx)"
)


class Entry(NamedTuple):
    """One path to send."""

    source: Path
    kind: Literal["file", "folder", "link"]
    size: int = 0
    executable: bool = False
    target: str = ""
    named: bool = False
    """Whether the user named this very file, which is then sent whatever it holds."""


@dataclass
class Listing:
    entries: dict[str, Entry] = field(default_factory=dict)
    """By path below /code."""
    left_out: dict[str, str] = field(default_factory=dict)
    """The reason, by path, for each that is not sent although no ignore file says so."""


def listed(places: Mapping[Path, str]) -> Listing:
    """The contents of each file or folder, which goes to the given place below /code."""
    listing = Listing()
    for source, place in places.items():
        if source.is_dir():
            top = source.resolve()
            listing.entries |= {place: Entry(top, "folder")} if place != "." else {}
            for path, entry in _walk(top, top, PurePosixPath(place), rules_above(top), listing.left_out):
                listing.entries.setdefault(path, entry)
                if len(listing.entries) > MOST_PATHS:
                    _refuse(listing, places, f"more than {MOST_PATHS:,} files and folders", by_size=False)
        else:
            listing.entries[place] = _file(source, source.stat())._replace(named=True)
    listing.left_out = {path: why for path, why in listing.left_out.items() if path not in listing.entries}
    if (size := sum(each.size for each in listing.entries.values())) > MOST_BYTES:
        _refuse(listing, places, megabytes(size), by_size=True)
    return listing


def megabytes(size: int) -> str:
    return f"{size / 10**6:,.1f} MB" if size >= 10**5 else f"{-(-size // 1000)} kB"


def _file(source: Path, status: os.stat_result) -> Entry:
    return Entry(source, "file", status.st_size, bool(status.st_mode & stat.S_IXUSR))


def _walk(
    top: Path, folder: Path, place: PurePosixPath, inherited: list[Rule], left_out: dict[str, str]
) -> Iterator[tuple[str, Entry]]:
    rules = [*inherited, *rules_in(folder)]
    for source in sorted(folder.iterdir()):
        name, status = source.name, source.lstat()
        path = str(place / name)
        if name in _NEVER or is_ignored(rules, str(source), stat.S_ISDIR(status.st_mode)):
            continue
        if _SECRET_NAMES.fullmatch(name):
            left_out[path] = SECRET
        elif stat.S_ISDIR(status.st_mode):
            yield path, Entry(source, "folder")
            yield from _walk(top, source, place / name, rules, left_out)
        elif stat.S_ISREG(status.st_mode):
            yield path, _file(source, status)
        elif not stat.S_ISLNK(status.st_mode):
            left_out[path] = "it is not a regular file"
        elif (target := Path(os.path.realpath(source))).is_relative_to(top):
            yield path, Entry(source, "link", target=os.path.relpath(target, folder))
        else:
            left_out[path] = "it is a link that leads out of the folder"


def _refuse(listing: Listing, places: Mapping[Path, str], amount: str, *, by_size: bool) -> None:
    weights = {path: entry.size if by_size else 1 for path, entry in listing.entries.items()}
    heaviest = _largest(weights, places.values())
    largest = [f"  {megabytes(weight) if by_size else f'{weight:,} so far':>14}  {path}" for path, weight in heaviest]
    limit = f"{MOST_BYTES // 10**6} MB in {MOST_PATHS:,} files and folders"
    fix = f"List what the job does not need in .gitignore or {OWN_FILE}. Data belongs on a volume."
    raise OperationError(
        "\n".join([f"--file would send {amount}, and the limit is {limit}. The largest:", *largest, fix])
    )


def _largest(weights: Mapping[str, int], named: Collection[str]) -> list[tuple[str, int]]:
    """The heaviest files and folders. A folder gives way to its contents if it was named, or one has nearly all."""
    below: dict[str, Counter[str]] = {}
    for path, weight in weights.items():
        while path:
            parent = path.rpartition("/")[0]
            below.setdefault(parent, Counter())[path] += weight
            path = parent

    def heavy(folder: str) -> Iterator[tuple[str, int]]:
        for path, weight in below[folder].items():
            if path in below and (path in named or max(below[path].values()) > 0.9 * weight):
                yield from heavy(path)
            else:
                yield path + "/" * (path in below), weight

    return Counter(dict(heavy(""))).most_common(5)
