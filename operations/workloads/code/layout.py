"""Works out where sent paths go below /code, and where the command runs, so that it reads as on the user's machine."""

import os
import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from gpuyard.operations.workloads.code.listing import Entry
from gpuyard.spec.workloads.code import ROOT

_PATH = re.compile(r"""[^\s=;&|'"`()<>,:]+""")


def absolute(path: str | Path) -> Path:
    """The absolute path, with links left as the user named them."""
    return Path(os.path.normpath(Path.cwd() / path))


def places(paths: Iterable[Path]) -> dict[Path, str]:
    """Each path's place below /code, which stands for the current folder if that holds them all."""
    sources = sorted(set(map(absolute, paths)))
    inside = all(each.is_relative_to(Path.cwd()) for each in sources)
    base = Path.cwd() if inside else Path(os.path.commonpath([each.parent for each in sources]))
    return {each: each.relative_to(base).as_posix() for each in sources}


def place_of(word: str, placed: Mapping[Path, str]) -> str | None:
    """The place below /code of a path on this machine. None if no file or folder that is sent holds it."""
    path = absolute(word)
    within = (f"{place}/{path.relative_to(top)}" for top, place in placed.items() if path.is_relative_to(top))
    return next(map(posixpath.normpath, within), None)


def named_paths(texts: Iterable[str]) -> set[str]:
    """All in a command's words, or in scripts, that may be a path. The module `a.b` counts as `a/b.py` and `a/b`."""
    words = {word for text in texts for word in (text, *_PATH.findall(text))}
    modules = {word.replace(".", "/") for word in words if re.fullmatch(r"\w+(\.\w+)+", word)}
    return words | modules | {f"{each}.py" for each in modules}


def working_dir(placed: Mapping[Path, str], entries: Mapping[str, Entry], named: set[str]) -> str:
    """The folder from which most of the `named` paths lead to something that is sent.

    It is the current folder's place if that does as well as any. If no path is named, it is the only folder, if any.
    """
    here, folders = place_of(".", placed), [place for top, place in placed.items() if top.is_dir()]
    counts = {
        each: sum(_join(each, word) in entries for word in named if word.strip("./"))
        for each in (here or ".", *folders)
    }
    best = max(counts, key=counts.__getitem__)
    return folders[0] if not counts[best] and not here and len(placed) == len(folders) == 1 else best


def python_path(placed: Mapping[Path, str], entries: Mapping[str, Entry], named: set[str], start: str) -> list[str]:
    """The folders to import from: the project's, its `src`, and /code.

    A package's own folder is left out, since a module of it such as `types.py` would hide Python's.
    """
    run = [path for word in named if (path := place_of(word, placed)) and path in entries and word.endswith(".py")]
    folders = [place for top, place in placed.items() if top.is_dir()]
    projects = [each for each in folders if len(placed) == 1 or any(path.startswith(f"{each}/") for path in run)]
    roots = [each for each in dict.fromkeys([start, *projects]) if _join(each, "__init__.py") not in entries]
    with_modules = {posixpath.dirname(path) for path in entries if path.endswith(".py")}
    sources = [src for each in roots if (src := _join(each, "src")) in entries and src not in with_modules]
    return list(dict.fromkeys(_join(ROOT, each) for each in (*roots, *sources, ".")))


def in_the_pod(
    command: Sequence[str], placed: Mapping[Path, str], entries: Mapping[str, Entry], start: str
) -> list[str]:
    """`command`, with the pod's path for each sent file that it names by a path that leads elsewhere in the pod.

    A folder is replaced only after `cd`: elsewhere it may be where results go, on a volume that both machines mount.
    """

    def moved(word: str, kinds: Sequence[str] = ("file", "link")) -> str | None:
        place = place_of(word, placed)
        stays = not place or place not in entries or entries[place].kind not in kinds or _join(start, word) in entries
        return None if stays else f"{ROOT}/{place}"

    def replaced(match: re.Match[str]) -> str:
        after_cd = match.string[: match.start()].split()[-1:] == ["cd"]
        path = moved(match[0], ["folder"]) if after_cd else moved(match[0])
        return path or match[0]

    return [moved(word) or _PATH.sub(replaced, word) for word in command]


def with_flat_paths(line: str, names: Mapping[Path, str]) -> str:
    """A shell line in which each of a job's `files`, named as on this machine or by name alone, has the pod's path."""

    def replaced(match: re.Match[str]) -> str:
        name = names.get(absolute(match[0]), match[0].removeprefix("./"))
        return f"{ROOT}/{name}" if name in names.values() else match[0]

    return _PATH.sub(replaced, line)


def _join(folder: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(folder, path))
