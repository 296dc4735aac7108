"""Slurm's short forms for lists of hosts and of counts."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import groupby


def expand(text: str) -> list[str]:
    """The hosts in a list such as `a-[0-2,5],b`."""
    hosts = []
    for each in re.findall(r"(?:[^\s,\[]|\[[^\]]*\])+", text):
        if not (match := re.fullmatch(r"(.*?)\[([0-9,-]+)\](.*)", each)):
            hosts.append(each)
            continue
        for part in match[2].split(","):
            first, _, last = part.partition("-")
            for number in range(int(first), int(last or first) + 1):
                hosts += expand(f"{match[1]}{number:0{len(first)}}{match[3]}")
    return hosts


def compress(hosts: Sequence[str]) -> str:
    """`a-[0-2]` for hosts that are numbered in a row, and otherwise the hosts with commas."""
    first, last = (re.fullmatch(r"(.*?)([0-9]+)", each) for each in (hosts[0], hosts[-1]))
    short = f"{first[1]}[{first[2]}-{last[2]}]" if first and last and len(hosts) > 1 else ""
    return short if expand(short) == list(hosts) else ",".join(hosts)


def repeated(counts: Sequence[int]) -> str:
    """`2(x3),1` for 2, 2, 2, 1."""
    runs = [(number, len(list(run))) for number, run in groupby(counts)]
    return ",".join(f"{number}(x{times})" if times > 1 else str(number) for number, times in runs)


def spread(total: int, nodes: int) -> list[int]:
    """How many of `total` each node gets. The first nodes take what is left over."""
    return [total // nodes + (index < total % nodes) for index in range(nodes)]
