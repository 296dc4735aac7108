"""One rehearsal in a running sandbox: preview, update, charts, report and summary."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from rich.console import Console
from rich.text import Text

from gpuyard.cli import chart_report
from gpuyard.cli import rehearsal_display as display
from gpuyard.cli.rehearsal_pools import pools
from gpuyard.operations.rehearsal.charts import StackCharts
from gpuyard.policies import pack_folder
from gpuyard.sandbox.charts.check import Result
from gpuyard.sandbox.errors import SandboxError
from gpuyard.sandbox.events import Step, Update
from gpuyard.sandbox.project import Project, stack_name
from gpuyard.sandbox.runtime import Sandbox
from gpuyard.sandbox.upstream.charts import write_stand_in
from gpuyard.spec.resolved import Cluster
from gpuyard.validation.output import files, terminal
from gpuyard.validation.report import Check, Report, collect


@dataclass(frozen=True)
class Ending:
    clean: bool
    """Whether the update and its validation succeeded, and no chart failed."""
    charts_not_checked: Sequence[str] = ()


def _deploy(sandbox: Sandbox, file: Path, progress: Console) -> tuple[Update, Update]:
    """The preview, and then the update, or the preview again if it failed.

    It previews first, as `pulumi up` does: that is where policies bite and where unknown values break a program.
    """
    project, processes = Project(sandbox.layout, file.parent), sandbox.processes
    pack = ("--policy-pack", pack_folder())
    with display.stage(progress, "Previewing") as stage:
        project.create_stack(file, processes)
        preview = project.run(processes, "preview", *pack, watch=stage.show)
        stage.title = f"Previewed {len(preview.steps)} resources" if preview.ok else "The preview failed"
    if not preview.ok:
        return preview, preview
    with display.stage(progress, "Deploying and validating") as stage:
        watch = partial(stage.show, total=len(preview.steps))
        update = project.run(processes, "up", "--yes", "--skip-preview", *pack, watch=watch)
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


def _report(
    sandbox: Sandbox,
    failure: str | None,
    path: Path | None,
    with_charts: Callable[[Report], Report] | None = None,
    failed_pools: Sequence[Check] = (),
) -> Report:
    """What validation found. The file also holds `failure`, so that the checks that ran cannot make it look clean."""
    report = collect(sandbox.layout.folder / "reports").model_copy(update={"simulated": True})
    validation_failed = report.verdict == "failed"
    if failed_pools:
        report = report.model_copy(update={"verdict": "failed", "checks": [*report.checks, *failed_pools]})
    whole = report
    if failure and not validation_failed:
        checks = [*report.checks, Check(check="update", status="failed", reason=failure)]
        whole = report.model_copy(update={"verdict": "failed", "checks": checks})
    if path:
        try:
            files.write(with_charts(whole) if with_charts else whole, path)
        except OSError as error:
            raise SandboxError(f"Could not write {path}: {error.strerror}.") from error
    return report


def rehearse(sandbox: Sandbox, file: Path, cluster: Cluster, report_file: Path | None, *, check_charts: bool) -> Ending:
    progress, summary = Console(stderr=True), Console()
    charts = StackCharts(file, cluster)
    if sandbox.layout.upstream:
        for key, custom in cluster.spec.services.custom.items():
            write_stand_in(sandbox.layout, custom.chart or key, custom.version)
    try:
        preview, update = _deploy(sandbox, file, progress)
        results = _check_charts(sandbox, charts, preview.steps, progress) if check_charts and preview.ok else None
    except SandboxError as error:
        _report(sandbox, str(error), report_file)
        raise
    problems = None if update.ok else display.problems(update)
    failure = None if problems is None else problems.plain or "Pulumi failed."
    with_charts = partial(chart_report.added_to, results=results or (), place=charts.place)
    pool_table = pools(sandbox.layout)
    report = _report(sandbox, failure, report_file, with_charts, pool_table.checks())
    progress.print(display.warnings(update, stack_name(file)), soft_wrap=True, end="")
    summary.print("", pool_table, "")
    if report.checks:
        summary.print(terminal.table(report), "")
    if results is not None:
        summary.print(chart_report.text(results, charts.place), soft_wrap=True)
        summary.print()
    summary.print(display.what_was_real(sandbox.layout))
    if problems is not None:
        progress.print(Text("\nThe rehearsal failed.", "bold red"))
        progress.print(problems, soft_wrap=True)
    return Ending(
        clean=update.ok and report.verdict != "failed" and all(each.status != "failed" for each in results or ()),
        charts_not_checked=[each.release for each in results or () if each.status == "not checked"],
    )
