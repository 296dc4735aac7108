"""What goes with the stack file's values: comments on its keys, and the list of what it could not express."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable
from dataclasses import dataclass, field

_MOST_NAMED = 5
_LONGEST_NAME = 30

Keys = tuple[str, ...]


@dataclass(frozen=True)
class Gap:
    """Something in the cluster that the stack file does not express."""

    topic: str
    """`access`, `nodes`, `fabric`, `installed`, `teams`, `groups`, `quota` or `storage`."""
    objects: tuple[str, ...]
    """The names of all the objects that it is about."""
    message: str
    fix: str
    command: str
    """A command line that carries out `fix`, or nothing."""

    @property
    def text(self) -> str:
        return " ".join(filter(None, (f"{some(self.objects)}:", self.message, self.fix)))


@dataclass
class Notes:
    comments: dict[Keys, list[str]] = field(default_factory=lambda: defaultdict(list))
    """By the path of their key, below `gpuyard:cluster`."""
    _gaps: dict[tuple[str, str, str, str], list[str]] = field(default_factory=dict)

    def comment(self, keys: Keys, text: str) -> None:
        if text not in self.comments[keys]:
            self.comments[keys].append(text)

    def gap(self, topic: str, objects: Iterable[str], message: str, fix: str = "", command: str = "") -> None:
        """Adds to the list, unless `objects` is empty. Objects of which the same is said become one entry."""
        if names := list(objects):
            self._gaps.setdefault((topic, message, fix, command), []).extend(names)

    @property
    def gaps(self) -> list[Gap]:
        return [
            Gap(topic, tuple(sorted(set(objects))), *said)
            for (topic, *said), objects in sorted(self._gaps.items(), key=lambda entry: entry[0][0])
        ]


def some(names: Iterable[str]) -> str:
    """The first few names, and how many more there are."""
    listed = sorted(set(names))
    more = len(listed) - _MOST_NAMED
    return ", ".join(listed[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")


def free_name(text: str, taken: Container[str], otherwise: str) -> str:
    """A name for a stack file that is made from `text`, and is not among `taken`."""
    stem = "-".join(re.findall(r"[a-z0-9]+", text.lower())) or otherwise
    name, number = stem[:_LONGEST_NAME].rstrip("-"), 1
    while name in taken:
        number += 1
        name = f"{stem[: _LONGEST_NAME - len(str(number)) - 1].rstrip('-')}-{number}"
    return name
