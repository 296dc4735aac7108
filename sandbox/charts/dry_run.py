"""One dry run of a chart with one set of values, in the order of `helm install`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from gpuyard.kube.client import Json
from gpuyard.kube.errors import ApiError, UnknownKind
from gpuyard.sandbox.charts import manifests, pods
from gpuyard.sandbox.charts.chart import Chart
from gpuyard.sandbox.charts.helm import HelmError
from gpuyard.sandbox.charts.prerequisites import Prerequisites, is_prerequisite
from gpuyard.sandbox.charts.server import Server
from gpuyard.sandbox.cluster.fields import dig
from gpuyard.sandbox.runtime import Sandbox

WHOLE_CHART = ""
# The API server's words for an object that another one needs.
_MISSING = {
    "Namespace": r'^namespaces "\S+" not found',
    "PriorityClass": r"no PriorityClass with name \S+ was found",
    "RuntimeClass": r'RuntimeClass "\S+" not found',
}


@dataclass(frozen=True)
class Refusal:
    """Why Helm or the API server would not create an object."""

    message: str
    missing: str = ""
    """The kind of the missing object, if the cause is one that something else could have created."""


class DryRun:
    """Renders a chart and dry-runs every object, on construction. Its attributes hold the results."""

    def __init__(self, sandbox: Sandbox, server: Server, chart: Chart, namespace: str, values: Json) -> None:
        self.refused: dict[str, Refusal] = {}
        """The refusals by object title, or under `WHOLE_CHART`. A refused Pod is listed under its workload."""
        self.accepted: set[str] = set()
        self.secrets: list[Json] = []
        """The Secrets that were rendered."""
        self.objects = self.pods = 0
        self.lacks_kinds = False
        """Whether an object's kind was not served when Helm or the API server looked for it."""
        self.prerequisites = Prerequisites(sandbox, server, namespace)
        self._server, self._namespace = server, namespace
        try:
            self._install(chart, values)
        except (HelmError, ApiError) as error:
            self.refused[WHOLE_CHART] = Refusal(str(error))

    def _install(self, chart: Chart, values: Json) -> None:
        self._create(chart.crds(values))
        rendered = chart.render(values)
        self.secrets = [body for body in rendered.objects if body.get("kind") == "Secret"]
        self.lacks_kinds = bool(rendered.unknown_kinds)
        own_kinds = [(dig(body, "spec.names.kind"), dig(body, "spec.group")) for body in rendered.objects]
        first, rest, seen = [], [], set()
        for body in rendered.objects:
            hooks, title = manifests.hooks(body), manifests.title(body)
            kind, api_version = str(body.get("kind")), str(body.get("apiVersion"))
            group = api_version.rpartition("/")[0]
            if "pre-install" in hooks:
                first.append(body)
            elif hooks:
                rest.append(body)
            elif (kind, api_version) in rendered.unknown_kinds and (kind, group) in own_kinds:
                self.refused[title] = Refusal("Helm looks up its kind before it creates a CRD from templates/.")
            elif (group, title) in seen:
                self.refused[title] = Refusal("the chart renders it twice, and Helm cannot create the second")
            else:
                seen.add((group, title))
                rest.append(body)
        # These hooks run before the release's own objects exist, so they cannot use its service accounts.
        self._create(first)
        self._create(rest)
        self.accepted -= self.refused.keys()
        if rendered.error and not self.refused:
            raise HelmError(rendered.error)

    def _create(self, objects: Sequence[Json]) -> None:
        # Helm orders hooks by their weights, so a hook's namespace need not come first.
        for body in sorted(filter(is_prerequisite, objects), key=lambda body: body["kind"] != "Namespace"):
            if self._is_admitted(body):
                self.prerequisites.add(body)
        self.prerequisites.wait()
        for body in objects:
            if not is_prerequisite(body):
                self._is_admitted(body)

    def _is_admitted(self, body: Json) -> bool:
        title, part = manifests.title(body), ""
        self.objects += 1
        try:
            self._server.dry_run(body, self._namespace)
            for created, controller in pods.created_from(body):
                part = f"its {created['kind']}: "
                self.pods += created["kind"] == "Pod"
                self._server.create(created, self._namespace, dry_run=True, controller=controller)
        except ApiError as error:
            self.refused.setdefault(title, Refusal(f"{part}{error}", self._missing(body, error)))
            return False
        self.accepted.add(title)
        return True

    def _missing(self, body: Json, error: ApiError) -> str:
        if isinstance(error, UnknownKind):
            self.lacks_kinds = True
            return "" if self._server.is_built_in(body["apiVersion"]) else "CustomResourceDefinition"
        return next((kind for kind, words in _MISSING.items() if re.search(words, str(error))), "")
