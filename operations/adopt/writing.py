"""Writes the stack file's text. PyYAML writes no comments, and leaves bare some text that Pulumi reads as a number."""

import math
import re
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

import yaml

from gpuyard.operations.adopt.notes import Keys, Notes
from gpuyard.spec.loading.stack_file import KEY

_WIDTH = 120
_PLAIN = re.compile(r"[A-Za-z][\w./+-]*|\d+[KMGT]i|\d+g\.\d+gb", re.ASCII)
_NOT_TEXT = ("true", "false", "null", "yes", "no", "on", "off", "y", "n")
_HEAD = (
    "Written by `gpuyard adopt`, which changed nothing. Read the comments, run `gpuyard check` on this file, and then "
    "`pulumi preview`, which names every conflict with what is running."
)


def stack_text(cluster: Mapping[str, Any], notes: Notes) -> str:
    """A stack file with `cluster` and its comments, and at its end the list of what it does not express."""
    lines = [*_comment(_HEAD, ""), "config:", f"  {KEY}:", *_block(cluster, (), notes)]
    topic = None
    if gaps := notes.gaps:
        lines += ["", "# Not expressed in this file"]
    for gap in gaps:
        if gap.topic != topic:
            lines += ["#", f"# {(topic := gap.topic)}:"]
        lines += _comment(gap.text, "", "- ")
        lines += [f"#     {_shown(gap.command)}"] if gap.command else []
    return "\n".join(lines) + "\n"


def _block(values: Mapping[str, Any], at: Keys, notes: Notes) -> Iterator[str]:
    indent = "  " * (len(at) + 2)
    for key, value in values.items():
        keys, start = (*at, key), f"{indent}{_flow(key)}:"
        for comment in notes.comments.get(keys, ()):
            yield from _comment(comment, indent)
        # Sections, pools and teams are always blocks, and so may have comments inside.
        is_section = isinstance(value, Mapping) and value and len(keys) <= (2 if keys[0] in ("pools", "teams") else 1)
        line = "" if is_section else f"{start} {_flow(value)}"
        if line and (len(line) <= _WIDTH or not isinstance(value, Mapping | list)):
            yield line
        elif isinstance(value, Mapping):
            yield start
            yield from _block(value, keys, notes)
        else:
            yield start
            yield from (f"{indent}  - {_flow(item)}" for item in value)


def _flow(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_flow(key)}: {_flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_flow, value))}]"
    if not isinstance(value, str):
        return str(value).lower()
    if _PLAIN.fullmatch(value) and value.lower() not in _NOT_TEXT:
        return value
    return yaml.safe_dump(value, default_style='"', width=math.inf).rstrip("\n")


def _shown(text: str) -> str:
    """`text` with nothing in it that could end a comment, or reach a terminal as a control code."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def _comment(text: str, indent: str, bullet: str = "") -> list[str]:
    return textwrap.wrap(
        _shown(text),
        _WIDTH,
        initial_indent=f"{indent}# {bullet}",
        subsequent_indent=f"{indent}# {' ' * len(bullet)}",
        break_long_words=False,
        break_on_hyphens=False,
    )
