"""Decides which paths of a folder git would ignore. It needs neither git nor a repository."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

OWN_FILE = ".gpuyardignore"


class Rule(NamedTuple):
    folder: str
    """The absolute path of the folder that the pattern is relative to, with a closing slash."""
    pattern: GitIgnoreSpecPattern
    only_folders: bool

    def matches(self, path: str, is_folder: bool) -> bool:
        """Whether the pattern matches `path` itself. pathspec alone would also match all that is below a match."""
        found = self.pattern.match_file(path.removeprefix(self.folder))
        return bool(found and not found.match.groupdict().get("ps_d") and (is_folder or not self.only_folders))


def is_ignored(rules: list[Rule], path: str, is_folder: bool) -> bool:
    """Whether an absolute path is ignored, given that its folder is not. The last rule that matches decides."""
    return next((bool(rule.pattern.include) for rule in reversed(rules) if rule.matches(path, is_folder)), False)


def rules_in(folder: Path) -> list[Rule]:
    """The rules of a folder's own ignore files. As in git, one that is a symbolic link is not read."""
    files = [folder / name for name in (".gitignore", OWN_FILE)]
    return [rule for file in files if not file.is_symlink() for rule in _read(file, folder)]


def rules_above(folder: Path) -> list[Rule]:
    """The rules that a folder inherits from the git repository that it is in, if any."""
    top = next((each for each in (folder, *folder.parents) if (each / ".git").exists()), None)
    if not top:
        return []
    above = [each for each in reversed(folder.parents) if each.is_relative_to(top)]
    return [*_read(top / ".git/info/exclude", top), *(rule for each in above for rule in rules_in(each))]


def _read(file: Path, folder: Path) -> list[Rule]:
    rules = []
    for line in file.read_text("utf-8-sig", "surrogateescape").split("\n") if file.is_file() else ():
        text = line if line.endswith("\\ ") else line.rstrip(" ")
        # git skips a pattern that is not valid.
        with suppress(ValueError):
            pattern = GitIgnoreSpecPattern(text.removesuffix("/"))
            if pattern.include is not None:
                rules.append(Rule(f"{folder}/".replace("//", "/"), pattern, text.endswith("/")))
    return rules
