"""Parses the values of sbatch's options. Each function raises ValueError with a message for the user."""

import math
import os
import re
import signal
from decimal import Decimal

from gpuyard.operations.slurm.pod.options import count

MOST_ARRAY_TASKS = 2_500
"""The indexes are part of one argument of the pods' command, which Linux limits to 128 KiB."""
_CONDITIONS = {"afterok": "success", "afternotok": "failure", "afterany": "end"}


def job_name(text: str) -> str | None:
    """The nearest name that Kubernetes takes."""
    return re.sub("[^a-z0-9]+", "-", text.lower()).strip("-")[:30].rstrip("-") or None


def mebibytes(text: str) -> int:
    """Slurm's units are powers of 1024, and the default is M."""
    if not (match := re.fullmatch(r"([0-9]{1,15}(?:\.[0-9]+)?)(?:([KMGT])(?:i?B)?)?", text, re.IGNORECASE)):
        raise ValueError(f"{text!r} is not an amount of memory, such as 64G or 500M.")
    return math.ceil(Decimal(match[1]) * Decimal(1024) ** ("KMGT".index((match[2] or "M").upper()) - 1))


def node_range(text: str) -> tuple[int, int]:
    """The least and the most in `N`, `MIN-MAX`, `MIN-MAX:STEP` or a list of these."""
    counts = [count(each) for part in text.split(",") for each in part.partition(":")[0].split("-", 1)]
    return min(counts), max(counts)


def array(text: str) -> tuple[list[int], int | None]:
    """The indexes in a form such as `0-15:4,20%2`, and how many may run at once."""
    listed, limited, limit = text.partition("%")
    indexes: set[int] = set()
    for part in listed.strip("[]").split(","):
        match = re.fullmatch(r"([0-9]{1,7})(?:-([0-9]{1,7})(?::0*([1-9][0-9]*))?)?", part)
        if not match or not (span := range(int(match[1]), int(match[2] or match[1]) + 1, int(match[3] or 1))):
            raise ValueError(f"{text!r} is not a list of indexes, such as 0-15, 1,3,5 or 0-15:4%2.")
        indexes.update(span[: MOST_ARRAY_TASKS + 1])
        if len(indexes) > MOST_ARRAY_TASKS:
            raise ValueError(f"An array has at most {MOST_ARRAY_TASKS:,} tasks. Let each do more, or submit several.")
    return sorted(indexes), (count(limit, 0) or None) if limited else None


def dependencies(text: str) -> list[dict[str, str]]:
    """The job's key `after`."""
    if "?" in text:
        raise ValueError("A job waits for all of its dependencies, and cannot wait for any one of them.")
    found = []
    for part in filter(None, text.split(",")):
        condition, *jobs = part.split(":") if ":" in part or not part.isdigit() else ("afterany", part)
        if condition.lower() not in _CONDITIONS or not jobs:
            raise ValueError(f"{part!r} is not supported. Use afterok:NAME, afternotok:NAME or afterany:NAME.")
        for job in jobs:
            if re.fullmatch(r"[0-9_+]*|.*\$.*", job) or not job_name(job):
                raise ValueError(f"Jobs have names here, and {job!r} is none. Write {condition}:NAME, or give --after.")
            found.append({"job": str(job_name(job)), "on": _CONDITIONS[condition.lower()]})
    return found


def exported(text: str) -> tuple[dict[str, str], list[str]]:
    """The variables that `--export` sets or takes from this shell by name, and the named ones that this shell lacks."""
    found, unset = {}, []
    for each in filter(None, text.split(",")):
        name, equals, value = each.partition("=")
        if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
            raise ValueError(f"{name!r} is not a variable's name. Set a value with a comma in the script itself.")
        if equals or name in os.environ:
            found[name] = value if equals else os.environ[name]
        elif name.upper() not in ("ALL", "NONE", "NIL"):
            unset.append(name)
    return found, unset


def warning_signal(text: str) -> tuple[int, int, bool]:
    """The signal in `[B:]SIGNAL[@SECONDS]`, the seconds, and whether only the script's shell gets it."""
    match = re.fullmatch(r"(?:([BR]{1,2}):)?(?:SIG)?(\w+)(?:@([0-9]{1,5}))?", text.upper())
    known = {key: each.value for each in signal.Signals for key in (each.name[3:], str(each.value))}
    if not match or match[2] not in known:
        raise ValueError(f"{text!r} is not a signal and a time, such as USR1@90 or B:TERM@120.")
    # The number is for the pods' Linux, whatever this machine is.
    linux = {"USR1": 10, "USR2": 12, "CONT": 18, "URG": 23}.get(match[2], known[match[2]])
    return linux, int(match[3] or 60), "B" in (match[1] or "")


def image(text: str) -> str:
    """An image as Pyxis names it, such as `nvcr.io#team/image:1`."""
    if text.startswith(("/", ".", "$")) or text.endswith((".sqsh", ".sif")):
        raise ValueError(f"{text} is a file. Push the image to a registry, and give it with --image.")
    return text.removeprefix("docker://").replace("#", "/", 1)
