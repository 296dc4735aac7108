"""Reads a job's time limit as Slurm spells it, or with units."""

import re

_SPELLINGS = [
    re.compile(pattern, re.ASCII)
    for pattern in (
        r"(?P<m>\d+)(:(?P<s>\d+))?",
        r"(?P<h>\d+):(?P<m>\d+):(?P<s>\d+)",
        r"(?P<d>\d+)-(?P<h>\d+)(:(?P<m>\d+)(:(?P<s>\d+))?)?",
        " ?".join(rf"((?P<{unit}>\d+(\.\d+)?){unit})?" for unit in "dhms"),
    )
]
_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}


def hours(text: str) -> float | None:
    """The limit in hours, or None for no limit, which Slurm writes as 0, -1, UNLIMITED or INFINITE.

    Raises `ValueError`, with the spellings that are understood, for any other text.
    """
    typed = text.strip().lower()
    if typed in ("unlimited", "infinite", "-1"):
        return None
    match = next(filter(None, (each.fullmatch(typed) for each in _SPELLINGS)), None)
    if not typed or not match:
        raise ValueError(
            f"{text!r} is not a time. Write 90m, 2h, 1d or 1h30m, "
            "or as in Slurm: MINUTES, MM:SS, HH:MM:SS, D-HH, D-HH:MM or D-HH:MM:SS."
        )
    return sum(float(count) * _SECONDS[unit] for unit, count in match.groupdict().items() if count) / 3600 or None


def time_text(limit_hours: float) -> str:
    """A limit as `hours` reads it, such as 1h30m."""
    left, parts = max(1, round(limit_hours * 3600)), []
    for unit, seconds in _SECONDS.items():
        count, left = divmod(left, seconds)
        parts += [f"{count}{unit}"] * bool(count)
    return "".join(parts)
