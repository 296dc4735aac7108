"""Tables as aligned text. Rich takes longer to import than a call of kubectl takes, and seconds for many rows."""

from collections.abc import Sequence
from typing import NamedTuple

import typer


class Cell(NamedTuple):
    text: str
    colour: str | None = None


class PlainTable(NamedTuple):
    headings: Sequence[str]
    rows: Sequence[list[Cell]]
    numbers: Sequence[str] = ()
    """The headings of the columns that are aligned to the right."""

    def text(self) -> str:
        rows = [[Cell(each) for each in self.headings], *self.rows]
        widths = [max(len(row[column].text) for row in rows) for column in range(len(self.headings))]
        widths[-1] *= self.headings[-1] in self.numbers
        aligns = [str.rjust if each in self.numbers else str.ljust for each in self.headings]
        lines = []
        for row in rows:
            cells = (
                (align(printable(c.text), width), c.colour) for c, align, width in zip(row, aligns, widths, strict=True)
            )
            lines.append("  ".join(typer.style(text, fg=colour) if colour else text for text, colour in cells).rstrip())
        return "\n".join([typer.style(lines[0], bold=True), *lines[1:]])


def printable(text: str) -> str:
    """`text` without the control characters by which it could take over a terminal."""
    return text if text.isprintable() else "".join(each if each.isprintable() else " " for each in text)
