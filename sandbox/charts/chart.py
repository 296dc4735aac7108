"""One release's chart, rendered by Helm as `helm install` would render it on the sandbox's cluster."""

import json
import re
import shutil
import tarfile
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from gpuyard.kube.client import Json, KubeClient
from gpuyard.sandbox.charts import helm, manifests
from gpuyard.sandbox.charts.releases import Release
from gpuyard.sandbox.environment import environment
from gpuyard.sandbox.runtime import Sandbox

_CANNOT_BUILD = "unable to build kubernetes objects from release manifest"
_UNKNOWN_KIND = re.compile(r'no matches for kind "([^"]*)" in version "([^"]*)"')


@dataclass(frozen=True)
class Rendered:
    """The objects that a chart renders to."""

    objects: list[Json] = field(repr=False)
    error: str = ""
    """Helm's error, if it would install none of the objects."""

    @property
    def unknown_kinds(self) -> set[tuple[str, str]]:
        """Each kind and API version that the cluster did not serve when Helm asked."""
        return set(_UNKNOWN_KIND.findall(self.error))


class Chart:
    """One release's chart on disk. Its methods raise `HelmError` if the chart cannot be loaded or rendered."""

    def __init__(self, sandbox: Sandbox, api: KubeClient, release: Release, path: Path) -> None:
        self._sandbox, self._api, self._release, self._path = sandbox, api, release, path
        self._folder = Path(tempfile.mkdtemp(prefix="chart-", dir=sandbox.layout.folder / "tmp"))

    def version(self) -> str:
        """The version in the chart's Chart.yaml."""
        return str(yaml.load(self._helm("show", "chart", self._path), yaml.CBaseLoader)["version"])

    def crds(self, values: Json) -> list[Json]:
        """The CRDs in the `crds/` folders of the chart and of the subcharts that `values` switch on.

        Helm installs them before it renders any template, so they are read from a copy that has no templates.
        """
        if self._release.skip_crds:
            return []
        if not (copy := self._folder / "without-templates").exists():
            try:
                _copy_without_templates(self._path, copy)
            except (OSError, EOFError, tarfile.TarError) as error:
                raise helm.HelmError(f"The chart cannot be read: {error}") from error
        return self._template(copy, values, "--include-crds", "--skip-schema-validation", self._kube_version())

    def render(self, values: Json) -> Rendered:
        """Renders the templates, with all hooks but tests. The API server answers `Capabilities` and `lookup`."""
        options = ["--dry-run=server", "--no-hooks" if self._release.skip_hooks else "--skip-tests"]
        # The dry run validates each object afterwards. Helm may adopt objects that the sandbox made in the chart's
        # place.
        connected = ["--validate", "--disable-openapi-validation", "--take-ownership"]
        try:
            return Rendered(self._template(self._path, values, *options, *connected))
        except helm.HelmError as error:
            if _CANNOT_BUILD not in str(error):
                raise
            # Helm prints no objects after this error. Without --validate it does, so each can be checked and named.
            capabilities = [self._kube_version(), f"--api-versions={','.join(self._api_versions())}"]
            return Rendered(self._template(self._path, values, *options, *capabilities), str(error))

    def _template(self, path: Path, values: Json, *options: str) -> list[Json]:
        file = self._folder / "values.json"
        file.write_text(json.dumps(values, ensure_ascii=False), encoding="utf-8")
        placed = [f"--namespace={self._release.namespace}", f"--values={file}", "--qps=1000", "--burst-limit=1000"]
        try:
            return manifests.parse(self._helm("template", self._release.name, path, *placed, *options))
        except yaml.YAMLError as error:
            raise helm.HelmError(f"The chart's output is not valid: {error}") from error

    def _helm(self, *arguments: str | Path) -> str:
        return helm.run(self._sandbox.processes, *arguments, environment=environment(self._sandbox.layout))

    def _kube_version(self) -> str:
        return f"--kube-version={self._api.request('GET', '/version')['gitVersion']}"

    def _api_versions(self) -> list[str]:
        groups = self._api.request("GET", "/apis")["groups"]
        paths = ["/api/v1", *(f"/apis/{each['groupVersion']}" for group in groups for each in group["versions"])]
        found = []
        for served in filter(None, map(self._api.find, paths)):
            version = served["groupVersion"]
            found += [version, *(f"{version}/{resource['kind']}" for resource in served["resources"])]
        return found


def _copy_without_templates(source: Path, target: Path) -> None:
    if source.is_dir():
        shutil.copytree(source, target, ignore=_not_copied, copy_function=shutil.copyfile)
        # A mirror may be read-only, and its copy has to be changed and removed.
        for folder in (target, *(path for path in target.rglob("*") if path.is_dir())):
            folder.chmod(0o755)
        for archive in list(target.glob("**/charts/*.tgz")):
            _copy_without_templates(archive, archive.with_suffix(""))
            archive.unlink()
        return
    with tempfile.TemporaryDirectory(dir=target.parent) as unpacked, tarfile.open(source) as tar:
        tar.extractall(unpacked, filter="data")
        for metadata in Path(unpacked).glob("*/Chart.yaml"):
            _copy_without_templates(metadata.parent, target)


def _not_copied(_folder: str, names: list[str]) -> list[str]:
    return ["templates", ".git"] if "Chart.yaml" in names else []
