"""The options of sbatch and srun, and a parser that reads them as `getopt_long` does."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

# NAME[/LETTER], then `=` if it needs a value, or `?` if it may have one.
_BOTH = """account/A= acctg-freq= bb= bbf= begin/b= chdir/D= cluster= cluster-constraint= clusters/M= comment=
consolidate-segments constraint/C= container= container-id= contiguous core-spec/S= cores-per-socket= cpu-freq=
cpus-per-gpu= cpus-per-task/c= deadline= delay-boot= dependency/d= distribution/m= error/e= exclude/x= exclusive?
export= extra= extra-node-info/B= gpu-bind= gpu-freq= gpus/G= gpus-per-node= gpus-per-socket= gpus-per-task= gres=
gres-flags= hint= hold/H input/i= job-name/J= licenses/L= mail-type= mail-user= mcs-label= mem= mem-bind= mem-per-cpu=
mem-per-gpu= mincpus= network= nice? no-kill/k? nodefile/F= nodelist/w= nodes/N= ntasks/n= ntasks-per-core=
ntasks-per-gpu= ntasks-per-node= ntasks-per-socket= oom-kill-step? open-mode= output/o= overcommit/O oversubscribe/s
partition/p= prefer= priority= profile= propagate? qos/q= quiet/Q reboot reservation= resv-ports? segment= signal=
sockets-per-node= spread-job spread-segments stepmgr switches= tasks-per-node= test-only thread-spec= threads-per-core=
time/t= time-min= tmp= tres-bind= tres-per-task= use-min-nodes verbose/v wckey=
container-image= container-mounts= container-workdir= container-name= container-env= container-save=
container-mount-home no-container-mount-home container-remap-root no-container-remap-root container-entrypoint
no-container-entrypoint container-writable container-readonly"""
SBATCH = f"""{_BOTH} array/a= batch= export-file= get-user-env? gid= ignore-pbs kill-on-invalid-dep= no-requeue
parsable requeue? uid= wait/W wait-all-nodes= wrap="""
SRUN = f"""{_BOTH} accel-bind= bcast? cpu-bind= cpu_bind= disable-status/X epilog= exact external-launcher? het-group=
immediate/I? jobid= kill-on-bad-exit/K? label/l mpi= multi-prog overlap? preserve-env/E prolog= pty? quit-on-interrupt
relative/r= slurmd-debug= task-epilog= task-prolog= unbuffered/u wait/W= whole"""
_ALIASES = {"tasks-per-node": "ntasks-per-node", "cpu_bind": "cpu-bind", "cluster": "clusters"}


class Option(NamedTuple):
    name: str
    """Its full long name, without dashes."""
    value: str
    at: int
    """The index of its word."""


class BadOption(ValueError):
    def __init__(self, message: str, at: int = 0) -> None:
        super().__init__(message)
        self.at = at


def names(table: str) -> dict[str, tuple[str, str]]:
    """For each spelling with its dashes: the long name, and `=`, `?` or nothing for its value."""
    found = {}
    for name, letter, value in re.findall(r"([\w-]+)(?:/(\w))?([=?]?)", table):
        found[f"--{name}"] = found[f"-{letter}" if letter else f"--{name}"] = (_ALIASES.get(name, name), value)
    return found


def read_option(words: Sequence[str], at: int, table: str) -> tuple[list[Option], int]:
    """The options in the word at `at`, of which `-lu` has two, and the index of the next word to read."""
    known, word = names(table), words[at]
    found: list[Option] = []
    while True:
        if word.startswith("--"):
            typed, attached, value = word.partition("=")
            like = {known[each] for each in known if each.startswith(typed)}
        else:
            typed, attached, value, like = word[:2], word[2:], word[2:], set()
        if typed not in known and len(like) != 1:
            raise BadOption(f"{typed} is {'ambiguous' if like else 'not an option that gpuyard knows'}.", at)
        name, takes = known.get(typed) or like.pop()
        if takes == "=" and not attached:
            if at + 1 == len(words):
                raise BadOption(f"{typed} needs a value.", at)
            return [*found, Option(name, words[at + 1], at)], at + 2
        if takes or not attached:
            return [*found, Option(name, value, at)], at + 1
        if word.startswith("--"):
            raise BadOption(f"{typed} takes no value.", at)
        found.append(Option(name, "", at))
        word = f"-{value}"


def srun_options(words: Sequence[str]) -> tuple[dict[str, str], list[str]]:
    """srun's options, of which the last counts, and the command after them."""
    options: dict[str, str] = {}
    at = 0
    while at < len(words) and words[at].startswith("-") and words[at] != "-":
        if words[at] == "--":
            return options, list(words[at + 1 :])
        read, at = read_option(words, at, SRUN)
        options.update({each.name: each.value for each in read})
    return options, list(words[at:])


SRUN_REFUSED = {"multi-prog", "het-group", "prolog", "epilog", "task-prolog", "task-epilog", "bcast", "nodefile"}
SRUN_REFUSED |= {"container", "container-save", "ntasks-per-socket", "gpus-per-socket", "begin", "hold", "test-only"}
"""Without these a step would do something else. Those that are neither listed nor read only tune Slurm."""


def count(text: str, least: int = 1) -> int:
    if not re.fullmatch("[0-9]{1,9}", text) or int(text) < least:
        raise ValueError(f"{text!r} is not a whole number of at least {least}.")
    return int(text)


def minutes(text: str) -> int:
    """A time limit, which Slurm rounds up to whole minutes. 0 is no limit."""
    if text.lower() in ("unlimited", "infinite", "-1"):
        return 0
    if not (match := re.fullmatch(r"(?:([0-9]+)-)?([0-9]+(?::[0-9]+){0,2})", text)):
        raise ValueError(f"{text!r} is not MINUTES, MM:SS, HH:MM:SS, D-HH, D-HH:MM or D-HH:MM:SS.")
    parts = [int(each) for each in match[2].split(":")]
    hours, whole, seconds = [*([] if match[1] or len(parts) == 3 else [0]), *parts, 0, 0][:3]
    return (int(match[1] or 0) * 24 + hours) * 60 + whole - seconds // -60


def gpu_count(text: str) -> tuple[str, int]:
    """The GPU model, which may be empty, and the count in `[MODEL:]COUNT`."""
    if "," in text:
        raise ValueError(f"{text!r} asks for several models of GPU, and a pool has one.")
    model, _, number = text.rpartition(":")
    return (model, count(number, 0)) if model or number[:1] in "-0123456789" else (number, 1)


def gres_gpus(text: str) -> tuple[str | None, list[str]]:
    """The `[MODEL:]COUNT` of GPUs in a list of generic resources, and the other resources."""
    found = [(each, re.fullmatch(r"(?:gres[/:])?gpu(?:[:=](.*))?", each)) for each in text.split(",")]
    gpus = ",".join((match[1] or "1").replace("=", ":") for _, match in found if match)
    return gpus or None, [each for each, match in found if not match and each.lower() != "none"]
