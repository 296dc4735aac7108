"""Reads a batch script's `#SBATCH` lines as sbatch does, and collects the findings about them."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

from gpuyard.operations.slurm.pod.options import SBATCH, BadOption, names, read_option
from gpuyard.spec.findings import Finding, Severity, nearest

T = TypeVar("T")

_DIRECTIVE = re.compile(r"#(?:SBATCH|SLURM(?=\s+-))(.*)")
_LOOKS_LIKE_ONE = re.compile(r"\s*#SBATCH\s+-", re.IGNORECASE)
_PIECE = r"""\\.|"((?:\\.|[^"\\])*)"|'((?:\\.|[^'\\])*)'|[^\s"'#\\]"""


class Directive(NamedTuple):
    value: str
    line: int


class Directives:
    """A script's directives by long name. The last of a name counts."""

    def __init__(self, text: str) -> None:
        self.findings: list[Finding] = []
        self._given: dict[str, Directive] = {}
        self._unread: set[str] = set()
        in_header = True
        for number, line in enumerate(text.split("\n"), 1):
            if in_header and (directive := _DIRECTIVE.match(line)):
                self._read_line(directive[1], number)
            elif _LOOKS_LIKE_ONE.match(line):
                why = "it is not `#SBATCH` at the start of the line" if in_header else "it follows the first command"
                self.at(number, "warning", "", f"This line is not read, as in Slurm: {why}.")
            elif in_header and re.match(r"#(PBS|BSUB)\s+-", line):
                self.at(number, "error", "", "This directive is another scheduler's.", "Write it as #SBATCH.")
            in_header &= line.lstrip()[:1] in ("", "#")

    def _read_line(self, text: str, line: int) -> None:
        try:
            words, at = list(_words(text)), 0
            while at < len(words):
                if words[at].lower() in ("hetjob", "packjob", ":"):
                    raise ValueError("A job cannot have parts with different resources. Submit each part as a job.")
                if not words[at].startswith("-") or words[at] in ("-", "--"):
                    raise ValueError(f"{words[at]!r} is not an option. A comment starts with #, and `=` has no spaces.")
                options, at = read_option(words, at, SBATCH)
                for name, value, _ in options:
                    self._given[name] = Directive(value, line)
                    self._unread.add(name)
        except BadOption as error:
            near = nearest(words[error.at].partition("=")[0], names(SBATCH)) if "knows" in str(error) else None
            self.at(line, "error", "", str(error), f"Did you mean {near}?" if near else "")
        except ValueError as error:
            self.at(line, "error", "", str(error))

    def __contains__(self, name: str) -> bool:
        return name in self._given

    def text(self, name: str) -> str:
        """The directive's value, which is empty if the script does not have it."""
        self._unread.discard(name)
        return self._given[name].value if name in self else ""

    def read(self, name: str, parse: Callable[[str], T]) -> T | None:
        """The parsed value. None if the script does not have it, or if `parse` raises ValueError, which is reported."""
        try:
            return parse(self.text(name)) if name in self else None
        except ValueError as error:
            variable = "$" in self.text(name)
            self.report(name, "error", str(error), "Slurm expands no variable in a directive either." * variable)
            return None

    def unread(self) -> list[str]:
        """The directives whose value nobody has asked for."""
        return sorted(self._unread)

    def report(self, name: str, severity: Severity, message: str, fix: str = "") -> None:
        self.at(self._given[name].line if name in self else None, severity, f"--{name}" * (name in self), message, fix)

    def at(self, line: int | None, severity: Severity, path: str, message: str, fix: str = "") -> None:
        self.findings.append(Finding("sbatch", severity, path, message, fix, line))


def _words(text: str) -> Iterator[str]:
    """Unlike in a shell, `#` starts a comment even inside a word, and a backslash escapes inside any quotes."""
    while (text := text.lstrip()) and text[0] != "#" and text != "\\":
        if not (word := re.match(f"(?:{_PIECE})+", text)):
            raise ValueError(f"The quote {text[0]} is not closed.")
        unquoted = re.sub(
            _PIECE, lambda piece: piece[0] if piece.lastindex is None else piece[piece.lastindex], word[0]
        )
        yield re.sub(r"\\(.)", r"\1", unquoted)
        text = text[word.end() :]
