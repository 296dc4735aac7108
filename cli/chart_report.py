"""What the check of the charts found, for the terminal and for `--report`."""

from collections.abc import Callable, Iterator, Sequence

from rich.text import Text

from gpuyard.sandbox.charts.check import Result, Status
from gpuyard.sandbox.charts.overrides import Keys
from gpuyard.validation import report
from gpuyard.validation.report import Check, Report

Place = Callable[[str, Keys], str]
"""Where the stack file has an override of a release."""

_COLOURS: dict[Status, str] = {"passed": "green", "failed": "bold red", "not checked": "yellow"}
_IN_REPORT: dict[Status, report.Status] = {"passed": "passed", "failed": "failed", "not checked": "skipped"}


def text(results: Sequence[Result], place: Place) -> Text:
    """A line for each chart, with its failures below it, and a line of totals."""
    shown = Text()
    width = max((len(_name(result)) for result in results), default=0)
    for result in sorted(results, key=lambda result: (list(_COLOURS).index(result.status), result.release)):
        shown.append(f"{result.status:13}", _COLOURS[result.status])
        shown.append(f"{_name(result):{width}}  {_size(result) if result.objects else ''}".rstrip() + "\n")
        for line in "\n".join(_details(result, place)).splitlines():
            shown.append("  " + "".join(each if each.isprintable() else " " for each in line) + "\n")
    statuses = [result.status for result in results]
    totals = ", ".join(f"{statuses.count(status)} {status}" for status in _COLOURS if status in statuses)
    shown.append(f"Charts: {totals or 'the stack has none'}.", "bold")
    return shown


def added_to(validation: Report, results: Sequence[Result], place: Place) -> Report:
    """A check for each chart. One that was not checked is `skipped`, and makes the verdict `incomplete`."""
    checks = [
        Check(
            check=f"chart-{result.release}",
            status=_IN_REPORT[result.status],
            reason="\n".join(_details(result, place, "Not checked: ")) or _size(result),
        )
        for result in results
    ]
    statuses, verdict = {result.status for result in results}, validation.verdict
    if verdict != "failed" and statuses - {"passed"}:
        verdict = "failed" if "failed" in statuses else "incomplete"
    return validation.model_copy(update={"verdict": verdict, "checks": [*validation.checks, *checks]})


def _name(result: Result) -> str:
    return f"{result.release} {result.version}".strip()


def _size(result: Result) -> str:
    counts = {"object": result.objects, "pod template": result.pods}
    return ", ".join(f"{count} {noun}{'s' * (count != 1)}" for noun, count in counts.items())


def _details(result: Result, place: Place, not_checked: str = "") -> Iterator[str]:
    for failure in result.failures:
        yield f"{failure.object}: {failure.message}" if failure.object else failure.message
        for keys in failure.overrides:
            yield f"  Caused by {place(result.release, keys)}"
    for reason in result.not_checked:
        yield f"{'Not checked: ' if result.failures else not_checked}{reason}"
