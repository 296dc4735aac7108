"""The table of pools that ends a rehearsal."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich import box
from rich.console import Console, ConsoleOptions, RenderResult
from rich.table import Table
from rich.text import Text

from gpuyard.operations.rehearsal.pools import PoolState

FROM_ZERO = "* The pool starts with no nodes. These were started for the rehearsal."
_WITHOUT_QUEUES = {"open": "open to all", "nobody": "no team"}


def _nodes(row: PoolState) -> str:
    types = row.instance_types
    described = f"({len(types)} types)" if len(types) > 1 else "".join(types)
    return f"{len(row.nodes)}{'*' if row.pool.from_zero else ''} {described}"


@dataclass
class PoolTable:
    """Each pool's nodes, devices and queues, as a table that rich can print."""

    rows: Sequence[PoolState]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        """Leaves out the domains of the devices' names if the screen is too narrow for them."""
        table = self._table(domains=True)
        too_wide = console.measure(table, options=options.update_width(1000)).maximum > options.max_width
        yield self._table(domains=False) if too_wide else table
        if any(row.pool.from_zero for row in self.rows):
            yield Text(FROM_ZERO, "dim")
        if unused := [row.pool.name for row in self.rows if row.access == "nobody"]:
            fix = "Give a team quota there, or write `queued: false`."
            yield Text(f"Nobody can use {', '.join(unused)}: no team has a queue. {fix}", "yellow")
        for row in self.rows:
            if row.pool.problem:
                yield Text(f"{row.pool.name} can start no node: {row.pool.problem}.", "yellow")

    def _table(self, *, domains: bool) -> Table:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=not domains)
        for column in ("Pool", "Nodes", "Devices advertised" if domains else "Devices", "Queues (guarantee)"):
            table.add_column(column, overflow="fold")
        for row in self.rows:
            devices = (f"{n} {name if domains else name.rpartition('/')[2]}" for name, n in sorted(row.devices.items()))
            queues = _WITHOUT_QUEUES.get(row.access) or "\n".join(row.guarantees)
            table.add_row(*map(Text, (row.pool.name, _nodes(row), "\n".join(devices), queues)))
        return table
