"""Finds a launcher in a job's command: a program that starts a node's ranks, and so must run once on each node."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

Kind = Literal["torchrun", "accelerate", "deepspeed", "mpirun"]

_PROGRAMS: dict[str, Kind] = {
    "torchrun": "torchrun",
    "accelerate-launch": "accelerate",
    "deepspeed": "deepspeed",
    "ds": "deepspeed",
    "mpirun": "mpirun",
    "mpiexec": "mpirun",
}
_MODULES: dict[str, Kind] = {
    "torch.distributed.run": "torchrun",
    "torch.distributed.launch": "torchrun",
    "accelerate.commands.launch": "accelerate",
    "deepspeed.launcher.runner": "deepspeed",
}
_SHELLS = {"sh", "bash", "dash", "ash", "zsh", "source", "."}
# Programs that run the command after their own arguments, and shell keywords that may precede a command.
_WRAPPERS = {"env", "exec", "time", "timeout", "nohup", "nice", "stdbuf", "numactl", "taskset", "nsys"}
_WRAPPERS |= {"if", "then", "else", "do", "!", "{"}
_ENVIRONMENTS = {"uv", "poetry", "pipenv", "pdm", "pixi", "conda", "mamba", "micromamba"}


class OwnLauncher(NamedTuple):
    """A launcher that the job's own command starts, such as torchrun or deepspeed."""

    kind: Kind
    options_at: int
    """Where in `words` the launcher's options begin."""
    words: Sequence[str]
    shell: str | None = None
    """The shell line or script that `words` come from. None if they are the job's command itself."""

    def option(self, *names: str) -> str | None:
        """The value of the launcher's option with one of `names`, or None. For a switch, it is the word after it."""
        words = [*self.words[self.options_at :], ""]
        for index, word in enumerate(words):
            name, equals, value = word.partition("=")
            if name.replace("-", "_").lstrip("_") in names and name.startswith("-"):
                return value if equals else words[index + 1]
            if word.endswith(".py"):
                break
        return None


def is_python(word: str) -> bool:
    """Whether a word of a command is a Python interpreter."""
    return bool(re.fullmatch(r"python(3(\.\d+)?)?", PurePosixPath(word).name))


def own_launcher(words: Sequence[str], files: Mapping[str, str]) -> OwnLauncher | None:
    """The launcher that a command starts, or None.

    A shell's `-c` line and scripts among `files` are searched too. A script inside the image cannot be seen.
    """
    wrapped = False
    for index, word in enumerate(words):
        program, rest = PurePosixPath(word).name or word, words[index + 1 :]
        # `deepspeed` may name a package and not the launcher, as in `uv run --with deepspeed python train.py`.
        only_named = (
            wrapped and _PROGRAMS.get(program) == "deepspeed" and not (rest and re.match(r"-|.*\.py$", rest[0]))
        )
        if program in _PROGRAMS and not only_named:
            return OwnLauncher(_PROGRAMS[program], index + 1, words)
        if program == "accelerate" and [*rest[:1]] == ["launch"]:
            return OwnLauncher("accelerate", index + 2, words)
        if is_python(word):
            return _module(words, index)
        if program in _SHELLS:
            script = next((each for each in rest if each[:1] not in "-+" and each != "pipefail"), "")
            inline = any(re.fullmatch("-[a-z]*c[a-z]*", each) for each in rest[: rest.index(script) if script else 0])
            return _in_shell(script, files) if inline else _in_file(script, files)
        if _file_name(word) in files:
            return _in_file(word, files)
        wrapped |= program in _WRAPPERS or (program in _ENVIRONMENTS and "run" in rest[:3])
        if not wrapped and not re.match(r"\w+=", word):
            break
    return None


def _module(words: Sequence[str], python: int) -> OwnLauncher | None:
    for index in range(python + 1, len(words) - 1):
        if words[index] == "-m" and words[index + 1] in _MODULES:
            return OwnLauncher(_MODULES[words[index + 1]], index + 2, words)
        if not words[index].startswith("-"):
            break
    return None


def _file_name(word: str) -> str:
    return word.removeprefix("./").removeprefix("/code/")


def _in_file(word: str, files: Mapping[str, str]) -> OwnLauncher | None:
    name = _file_name(word)
    if name not in files or name.endswith(".py"):
        return None
    return _in_shell(files[name], {other: text for other, text in files.items() if other != name})


def _in_shell(text: str, files: Mapping[str, str]) -> OwnLauncher | None:
    found = next(filter(None, (own_launcher(words, files) for words in _simple_commands(text))), None)
    return found and found._replace(shell=found.shell or text)


def _simple_commands(text: str) -> Iterator[list[str]]:
    for line in text.replace("\\\n", " ").splitlines():
        lexer = shlex.shlex(line, posix=True, punctuation_chars=";&|()")
        lexer.whitespace_split = True
        try:
            tokens = list(lexer)
        except ValueError:
            # shlex fails on a quoted string that goes on in the next line.
            tokens = line.split()
        words: list[str] = []
        for token in [*tokens, ";"]:
            if token and not token.strip(";&|()"):
                yield words
                words = []
            else:
                words.append(token)
