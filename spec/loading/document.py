"""Parses a YAML document as Pulumi does, and records the line of every key and value."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NoReturn

import yaml

from gpuyard.spec.findings import Finding, Refused
from gpuyard.spec.loading.scalars import Scalar, as_text, read_plain

DEEPEST = 64
MOST_VALUES = 300_000
# Pulumi itself gives up when aliases make a document about 100 times larger.
_MOST_GROWTH = 50
# Typos that are hard to see in a line, each with its pattern, message and fix.
_TYPOS = (
    (rb" *\t", "This line is indented with a tab, which YAML forbids.", "Indent with spaces."),
    (rb"( *|[^#]*[:,-])\xc2\xa0", "This line has a no-break space, which YAML takes for text.", "Type a plain space."),
    (rb"```", "This is the fence of a Markdown block, not YAML.", "Remove the lines that start with ```."),
    (
        rb" *(?!arn:|https?:|aws:\w+: |gpuyard:\w+:(\s|$))[\w.-]+:([^\s:]+\s*$|[^\s:]+ [^:]*$|[\[{\"'])",
        "This line has no space after its key's colon, so YAML does not take it for a key.",
        "To make it one, add a space after the colon.",
    ),
)


@dataclass(slots=True)
class Node:
    """A YAML value with its line."""

    value: "Scalar | list[Node] | dict[str, Entry]"
    line: int
    typed: str | None = None
    """The value's text as it was typed, if it has no quotes."""
    size: int = 1
    """How many values it holds with its aliases expanded, counted without expanding them."""
    depth: int = 0

    @property
    def entries(self) -> "dict[str, Entry]":
        """The keys and values of a map, by key. Empty for any other value."""
        return self.value if isinstance(self.value, dict) else {}

    def plain(self) -> Any:
        """The value as plain dicts, lists and scalars."""
        if isinstance(self.value, dict):
            return {name: node.plain() for name, (_, node) in self.value.items()}
        return [node.plain() for node in self.value] if isinstance(self.value, list) else self.value


Entry = tuple[Node, Node]
"""A key and its value."""


def unreadable(rule: str, line: int | None, message: str, fix: str) -> NoReturn:
    """Raises `Refused` with one finding about the file as a whole."""
    raise Refused([Finding(rule, "error", "", message, fix, line)]) from None


def read_document(data: bytes) -> Node:
    """Parses the first YAML document in `data`, since Pulumi ignores any other. Raises `Refused` if it is invalid."""
    events = yaml.parse(data, yaml.CSafeLoader)
    try:
        first = next((event for event in events if isinstance(event, yaml.NodeEvent)), None)
        return _Reader(events).document(first) if first else Node(None, 1)
    except yaml.reader.ReaderError as error:
        line = data.count(b"\n", 0, error.position) + 1
        unreadable("encoding", line, f"This is not UTF-8 text: {error.reason}.", "Save the file as UTF-8.")
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        _report_typo(data, line)
        start = f" from line {error.context_mark.line + 1}" if error.context_mark else ""
        cause = f"{error.problem}, {error.context}{start}" if error.context else error.problem
        fix = "Check the indentation and the brackets, and quote text that holds `: ` or starts with a symbol."
        if error.problem == "found unexpected ':'":
            fix = "If the colon ends a key, add a space after it. If it is part of text, quote the text."
        unreadable("yaml", line, f"This is not YAML: {cause}.", fix)


def _report_typo(data: bytes, line: int) -> None:
    """Raises `Refused` for a known typo on `line` or the line before it, since the parser may fail a line late."""
    for number, text in reversed(list(enumerate(data.splitlines()[:line], 1))[-2:]):
        for pattern, message, fix in _TYPOS:
            if re.match(pattern, text):
                unreadable("yaml", number, message, fix)


class _Reader:
    """Builds nodes from the parser's events, so that it can stop at a size limit before anything large is built."""

    def __init__(self, events: Iterator[Any]) -> None:
        self.events = events
        self.anchors: dict[str, Node] = {}
        self.written = 0
        self.duplicates: list[Finding] = []

    def document(self, first: Any) -> Node:
        root = self.node(first, 0, in_brackets=False)
        # What is wrong after the last value shows only at the document's end.
        next(self.events)
        if self.duplicates:
            raise Refused(self.duplicates)
        return root

    def node(self, event: Any, depth: int, in_brackets: bool) -> Node:
        line = event.start_mark.line + 1
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                fix = f"Put &{event.anchor} on a value that ends before this line, or quote the text."
                unreadable("yaml", line, f"The alias *{event.anchor} has no anchor above it.", fix)
            node = self.anchors[str(event.anchor)]
        elif isinstance(event, yaml.ScalarEvent):
            node = _scalar(event, line, in_brackets)
        else:
            self.limit_depth(depth, line)
            node = self.collection(event, line, depth)
        self.written += 1
        self.limit_depth(depth + node.depth, line)
        if node.size > min(MOST_VALUES, max(1000, self.written * _MOST_GROWTH)):
            message = f"With its aliases expanded, this holds {node.size:,} values or more."
            unreadable("file-size", line, message, "Use fewer aliases of aliases.")
        if event.anchor:
            self.anchors[event.anchor] = node
        return node

    @staticmethod
    def limit_depth(depth: int, line: int) -> None:
        if depth > DEEPEST:
            unreadable("file-size", line, f"This is nested more than {DEEPEST} levels deep.", "Flatten it.")

    def collection(self, start: Any, line: int, depth: int) -> Node:
        children = []
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            children.append(self.node(event, depth + 1, bool(start.flow_style)))
        node = Node(children, line, size=1 + sum(child.size for child in children))
        node.depth = 1 + max((child.depth for child in children), default=0)
        if isinstance(start, yaml.MappingStartEvent):
            node.value = self.mapping(list(zip(children[::2], children[1::2], strict=True)))
        return node

    def mapping(self, pairs: list[Entry]) -> dict[str, Entry]:
        entries: dict[str, Entry] = {}
        for key, value in pairs:
            if isinstance(key.value, list | dict):
                unreadable("yaml", key.line, "A list or a map cannot be a key.", "Quote text that starts with { or [.")
            if (name := as_text(key.value)) in entries:
                message = f"{name!r} is a duplicate: the same map has it on line {entries[name][0].line}."
                self.duplicates.append(Finding("duplicate-key", "error", "", message, "Keep one of them.", key.line))
            entries[name] = key, value
        if "<<" in entries and entries["<<"][0].typed:
            key, merged = entries.pop("<<")
            for source in merged.value if isinstance(merged.value, list) else [merged]:
                if not isinstance(source.value, dict):
                    unreadable("yaml", key.line, "`<<` merges only maps.", "Give it the alias of a map, or several.")
                entries = source.value | entries
        return entries


def _scalar(event: Any, line: int, in_brackets: bool) -> Node:
    text, size = event.value, 1 + len(event.value) // 1000
    if in_brackets and not event.style and "?" in text:
        unreadable("yaml", line, "Between brackets, Pulumi does not take a `?` without quotes.", "Quote the text.")
    tag = (event.tag or "").removeprefix("tag:yaml.org,2002:")
    if tag == "binary":
        unreadable("yaml", line, "gpuyard takes no !!binary values.", "Write the text itself.")
    if tag not in ("int", "float", "bool", "null") and (tag or event.style):
        return Node(text, line, size=size)
    try:
        return Node(read_plain(text), line, text, size)
    except ValueError as error:
        unreadable("yaml", line, str(error), "Write a finite number, or quote it.")
