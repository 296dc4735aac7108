"""Tables as aligned text. Rich takes as long to import as a call of kubectl, and seconds to draw many rows."""

import os
import sys
from collections.abc import Sequence
from typing import NamedTuple

_CODES = {"bold": 1, "red": 31, "green": 32, "yellow": 33, "cyan": 36}


class Cell(NamedTuple):
    text: str
    colour: str | None = None


class PlainTable(NamedTuple):
    headings: Sequence[str]
    rows: Sequence[list[Cell]]
    numbers: Sequence[str] = ()
    """The headings of the columns that are aligned to the right."""

    def text(self, *, coloured: bool = False) -> str:
        """It is always coloured for a terminal, unless NO_COLOR is set."""
        coloured = coloured or (sys.stdout.isatty() and not os.environ.get("NO_COLOR"))
        rows = [[Cell(each, "bold") for each in self.headings], *self.rows]
        widths = [max(len(row[column].text) for row in rows) for column in range(len(self.headings))]
        if self.headings[-1] not in self.numbers:
            widths[-1] = 0
        aligns = [str.rjust if each in self.numbers else str.ljust for each in self.headings]

        def drawn(cell: Cell, column: int) -> str:
            text = aligns[column](printable(cell.text), widths[column])
            return f"\x1b[{_CODES[cell.colour]}m{text}\x1b[0m" if coloured and cell.colour else text

        return "\n".join("  ".join(map(drawn, row, range(len(row)))).rstrip() for row in rows)


def number(value: float | None, otherwise: str = "-") -> Cell:
    return Cell(otherwise if value is None else f"{value:g}")


def printable(text: str) -> str:
    """`text` without the control characters by which it could take over a terminal."""
    return text if text.isprintable() else "".join(each if each.isprintable() else " " for each in text)
