"""A rehearsal's progress lines, its warnings and errors, and the table of which parts were real."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.live import Live
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from gpuyard.sandbox.events import Update
from gpuyard.sandbox.layout import Layout
from gpuyard.sandbox.parts import parts

# Without a terminal, a line of progress cannot be rewritten, so a new one is printed this often.
LOG_SECONDS = 10


class Stage:
    """One line of progress. `title` is what stays on the screen afterwards."""

    def __init__(self, console: Console, title: str) -> None:
        self.title, self.spinner = title, Spinner("dots", Text(title))
        self._console = console
        self.started = self._logged = time.monotonic()

    def show(self, update: Update, total: int | None = None) -> None:
        """Shows how many resources are done, and which ones Pulumi is waiting for."""
        busy = [step for step in update.steps if not step.done and not step.component]
        text = f"{self.title}: {len(update.steps) - len(busy)}{f' of {total}' if total else ''} resources"
        if busy:
            text += f", waiting for {', '.join(step.name for step in busy[:3])}"
            text += f" and {len(busy) - 3} more" if len(busy) > 3 else ""
        self.spinner.update(text=Text(text, no_wrap=True, overflow="ellipsis"))
        if not self._console.is_terminal and time.monotonic() - self._logged > LOG_SECONDS:
            self._console.print(Text(f"  {text}"), soft_wrap=True)
            self._logged = time.monotonic()


@contextmanager
def stage(console: Console, title: str) -> Iterator[Stage]:
    """Shows a spinner while the block runs, and then the stage's title and duration."""
    current = Stage(console, title)
    with Live(current.spinner if console.is_terminal else None, console=console, transient=True):
        yield current
    console.print(Text.assemble(current.title, (f" ({time.monotonic() - current.started:.0f} s)", "dim")))


def what_was_real(layout: Layout) -> Table:
    """The table of the sandbox's real, simulated and absent parts."""
    table = Table.grid(padding=(0, 2))
    for kind, names in parts(layout).items():
        table.add_row(Text(kind, "bold"), Text("; ".join(names)))
    return table


def warnings(update: Update, stack: str) -> Text:
    """Pulumi's warnings, except the stack file's findings, which the command has shown already."""
    texts = dict.fromkeys(message.text for message in update.messages if message.severity == "warning")
    return Text("".join(f"{text}\n" for text in texts if not text.startswith(f"Pulumi.{stack}.y")), "yellow")


def problems(update: Update) -> Text:
    """The engine's errors, with the resource that each is about, and whatever the program wrote to standard error."""
    shown = [message for message in update.messages if message.severity in ("error", "info#err")]
    if not update.errors:
        return Text(update.output.strip())
    text = Text()
    for message in shown:
        if message.severity == "error" and message.urn:
            text.append(f"{message.urn.split('::', 3)[3]}: ", "bold red")
        text.append(f"{message.text}\n")
    return text
