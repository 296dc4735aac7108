"""Turns a command that was quoted as one word into one that a container can run."""

import re
import shlex
from collections.abc import Sequence
from contextlib import suppress

_SYNTAX = re.compile(r"[&|;<>()$`*?\[\]{}~#!\n]|^\s*(\w+=|(cd|source|\.|export|exec|exit|set|time|ulimit) )")
_NEEDS_BASH = re.compile(r"(^|[\s;&|(])source\s|\[\[|[<>]\(|<<<|&>|\|&|pipefail|\{\w+\.\.\w+\}|\{\w+(,\w+)+\}")
_PATH_WITH_SPACES = re.compile(r"/[\w./-]*( \w[\w.-]*)+(/[\w.-]+)+")
# A shell that is a container's first process ignores SIGTERM, and tells no child. A preempted job would save no
# checkpoint, and hold its GPUs for the whole grace period. Under torchrun, the process group gets the signal already.
_FORWARDING = """trap 'trap "" TERM; [ $$ != 1 ] || kill -TERM 0; wait; exit 143' TERM
(trap 'exit 143' TERM
{line}
) & wait $!"""


def container_command(words: Sequence[str]) -> tuple[list[str], bool]:
    """The command for the words after `--`, and whether it runs them as a shell's line, which is then its third word.

    A line without a shell's syntax is only split, so that it runs exactly as it would without the quotes.
    """
    if len(words) != 1 or not words[0].strip() or _is_one_path(words[0]):
        return list(words), False
    line = words[0].replace("\r\n", "\n").strip()
    with suppress(ValueError):
        if not _SYNTAX.search(line):
            return shlex.split(line), False
    shell = "bash" if _NEEDS_BASH.search(line) else "sh"
    return [shell, "-c", _FORWARDING.format(line=line), shell], True


def _is_one_path(word: str) -> bool:
    """Whether a word such as `/opt/my app/run` is a program's path, unlike `/usr/bin/python jobs/train.py`."""
    return bool(_PATH_WITH_SPACES.fullmatch(word)) and not re.search(r"(python[\d.]*|sh|torchrun|\.py) |\.py$", word)
