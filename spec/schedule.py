"""Schedules in cron's notation."""

import re
from typing import Annotated

from pydantic import AfterValidator

from gpuyard.spec.base import refuse


def _schedule(text: str) -> str:
    fields = text.split()
    ranges = ((0, 59), (0, 23), (1, 31), (1, 12), (0, 6))
    names = {3: "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", 4: "sun|mon|tue|wed|thu|fri|sat"}

    def valid(index: int, field: str) -> bool:
        (low, high), value = ranges[index], rf"([0-9]{{1,4}}|{names.get(index, '(?!)')})"
        item = rf"([*?]|{value}(-{value})?)(/0{{0,3}}[1-9][0-9]{{0,3}})?"
        numbers = re.findall(r"(?<![/\d])\d+", field)
        return bool(re.fullmatch(rf"{item}(,{item})*", field, re.I)) and all(low <= int(n) <= high for n in numbers)

    if len(fields) != 5 or not all(map(valid, range(5), fields)):
        fix = 'Write minute, hour, day, month and weekday (Sunday is 0), such as "0 2 * * 1-5".'
        refuse("schedule", f"{text!r} is not a schedule.", fix)
    return " ".join(fields)


Schedule = Annotated[str, AfterValidator(_schedule)]
