"""Shows each stage of a rehearsal as it runs: the preview, the update, the charts, the summary and the drill."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from rich.console import Console
from rich.text import Text

from gpuyard.cli import chart_report
from gpuyard.cli import rehearsal_display as display
from gpuyard.cli.rehearsal_drill import show_drill
from gpuyard.cli.rehearsal_pools import PoolTable
from gpuyard.operations.rehearsal.charts import StackCharts
from gpuyard.operations.rehearsal.deployment import Deployment
from gpuyard.operations.rehearsal.drill.choice import Drill
from gpuyard.operations.rehearsal.pools import launch_failures, read_pools
from gpuyard.operations.rehearsal.report import with_charts, with_checks, write_report
from gpuyard.sandbox.charts.check import Result
from gpuyard.sandbox.errors import SandboxError
from gpuyard.sandbox.events import Step, Update
from gpuyard.sandbox.project import stack_name
from gpuyard.sandbox.runtime import Sandbox
from gpuyard.spec.resolved import Cluster
from gpuyard.validation.output import terminal
from gpuyard.validation.report import Check, Report

_NO_DRILL = Check(check="drill", status="skipped", reason="the rehearsal failed or was interrupted")


@dataclass(frozen=True)
class Outcome:
    """How a rehearsal ended."""

    clean: bool
    """Whether the update and its validation succeeded, and neither a chart nor the drill failed."""
    charts_not_checked: Sequence[str] = ()


def _deploy(deployment: Deployment, progress: Console) -> tuple[Update, Update]:
    """Returns the preview and the update. If the preview fails there is no update, and both are the preview."""
    with display.stage(progress, "Previewing") as stage:
        preview = deployment.preview(stage.show)
        stage.title = f"Previewed {len(preview.steps)} resources" if preview.ok else "The preview failed"
    if not preview.ok:
        return preview, preview
    with display.stage(progress, "Deploying and validating") as stage:
        update = deployment.update(partial(stage.show, total=len(preview.steps)))
        stage.title = f"Deployed {len(update.steps)} resources" if update.ok else "The update failed"
    return preview, update


def _check_charts(sandbox: Sandbox, charts: StackCharts, planned: Sequence[Step], progress: Console) -> list[Result]:
    results = []
    with display.stage(progress, "Checking the charts") as stage:
        for result in charts.check(sandbox, planned):
            results.append(result)
            stage.spinner.update(text=Text(f"{stage.title}: {len(results)} done"))
        stage.title = f"Checked {sum(each.status != 'not checked' for each in results)} of {len(results)} charts"
    return results


def rehearse(
    sandbox: Sandbox, file: Path, cluster: Cluster, report_file: Path | None, *, check_charts: bool, drill: Drill | None
) -> Outcome:
    """Deploys the stack in `sandbox`. Progress goes to standard error, and the summary to standard output."""
    progress, summary = Console(stderr=True), Console()
    charts = StackCharts(file, cluster)
    try:
        preview, update = _deploy(Deployment(sandbox, file, cluster), progress)
        results = _check_charts(sandbox, charts, preview.steps, progress) if check_charts and preview.ok else None
    except SandboxError as error:
        write_report(sandbox, str(error), report_file)
        raise
    problems = None if update.ok else display.problems(update)
    failure = None if problems is None else problems.plain or "Pulumi failed."
    pools = read_pools(sandbox.layout, cluster)

    def write(drilled: Sequence[Check]) -> Report:
        def add_checks(report: Report) -> Report:
            return with_checks(with_charts(report, results or (), charts.locate), drilled)

        return write_report(sandbox, failure, report_file, add_checks, launch_failures(pools))

    report = write([_NO_DRILL] if drill else [])
    progress.print(display.warnings(update, stack_name(file)), soft_wrap=True, end="")
    summary.print("", PoolTable(pools), "")
    if report.checks:
        summary.print(terminal.table(report), "")
    if results is not None:
        summary.print(chart_report.text(results, charts.locate), soft_wrap=True)
        summary.print()
    summary.print(display.what_was_real(sandbox.layout))
    if problems is not None:
        progress.print(Text("\nThe rehearsal failed.", "bold red"))
        progress.print(problems, soft_wrap=True)
    clean = update.ok and report.verdict != "failed" and all(each.status != "failed" for each in results or ())
    if drill and clean:
        write([check := show_drill(sandbox.layout, cluster, drill)])
        clean = check.status == "passed"
    elif drill:
        progress.print("\nThe drill did not run, because the rehearsal failed.")
    return Outcome(clean, [each.release for each in results or () if each.status == "not checked"])
