"""Checks the Helm releases of a rehearsed update, and traces a failure to the stack file's override that causes it."""

import json
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from gpuyard.kube.client import Json
from gpuyard.sandbox.charts import releases
from gpuyard.sandbox.charts.check import ChartCheck, Result
from gpuyard.sandbox.charts.overrides import Keys, Overrides
from gpuyard.sandbox.charts.releases import Release, Source
from gpuyard.sandbox.cluster.fields import dig
from gpuyard.sandbox.errors import SandboxError
from gpuyard.sandbox.events import Step
from gpuyard.sandbox.project import Project
from gpuyard.sandbox.runtime import Sandbox
from gpuyard.spec.loading.stack_file import read_stack_file
from gpuyard.spec.resolved import Cluster


class StackCharts:
    """The Helm charts of the stack that `file` declares."""

    def __init__(self, file: Path, cluster: Cluster) -> None:
        self._file, self._cluster = file, cluster

    def check(self, sandbox: Sandbox, planned: Sequence[Step]) -> Iterator[Result]:
        """Checks each release that the update installed, and reports those in the preview, `planned`, that it did not.

        Call it after the update: only Pulumi's state has the charts' values with every output filled in.
        """
        installed = list(releases.from_state(self._state(sandbox)))
        if sandbox.layout.upstream:
            installed = [self._with_real_source(each, sandbox.layout.charts) for each in installed]
        existing = self._cluster.site.cloud is None
        yield from ChartCheck(sandbox, self._file.parent, self.overrides, existing).run(installed)
        for step in planned:
            if step.type == releases.TYPE and all(step.urn != each.urn for each in installed):
                yield Result(step.name, not_checked=["The update failed before it had installed this release."])

    def overrides(self, release: Release) -> Overrides | None:
        """The values that the stack file sets for a release, and those that gpuyard would give it without them."""
        if custom := self._cluster.spec.services.custom.get(release.name):
            return Overrides(custom.values, {})
        if values := self._cluster.spec.overrides(release.name):
            return Overrides(values, dig(self._without_overrides.get(release.name), "values", {}))
        return None

    def locate(self, release: str, keys: Keys) -> str:
        """An override's key and line, such as `charts.kueue.values.enableKueueViz (Pulumi.dev.yaml:31)`."""
        section = "services.custom" if release in self._cluster.spec.services.custom else "charts"
        path = ".".join([section, release, "values", *keys])
        return f"{path} ({self._file}:{read_stack_file(self._file).line(path)})"

    def _state(self, sandbox: Sandbox) -> list[Json]:
        project = Project(sandbox.layout, self._file.parent)
        with tempfile.NamedTemporaryFile(dir=sandbox.layout.folder / "tmp") as file:
            export = project.run(sandbox.processes, "stack", "export", "--show-secrets", "--file", file.name)
            if not export.ok:
                raise SandboxError(f"Pulumi could not export the stack, to check its charts:\n{export.output}")
            return list(dig(json.loads(Path(file.name).read_bytes()), "deployment.resources", []))

    def _with_real_source(self, release: Release, stand_ins: Path) -> Release:
        """The release with the source that the stack file gives. `--upstream` installs from a mirror of its own."""
        if not Path(release.source.chart).is_relative_to(stand_ins):
            return release
        if inputs := self._without_overrides.get(release.name):
            return replace(release, source=Source.of(inputs))
        return replace(release, unsupported=["the mirror that --upstream replaces"])

    @cached_property
    def _without_overrides(self) -> Mapping[str, Json]:
        """The inputs of each release, by its name, if the stack file had no `charts`."""
        from gpuyard.operations.render import render
        from gpuyard.stacks import AiCluster

        cluster = replace(self._cluster, spec=self._cluster.spec.model_copy(update={"charts": {}}))
        resources = render(lambda: AiCluster(cluster.name, cluster))
        return {each["inputs"]["name"]: each["inputs"] for each in resources if each["type"] == releases.TYPE}
