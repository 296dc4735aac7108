"""The provider's handler of `helm.v3.Release`. It creates the namespace, CRDs and release Secret, and runs no chart."""

import re
from functools import partial
from pathlib import Path, PurePosixPath

from gpuyard.kube.client import Json
from gpuyard.sandbox.cluster import helm
from gpuyard.sandbox.cluster.crds import chart_crds, is_established
from gpuyard.sandbox.cluster.fields import dig
from gpuyard.sandbox.cluster.provider import diff
from gpuyard.sandbox.cluster.provider.step import Step
from gpuyard.sandbox.engine_values import conceal, reveal
from gpuyard.sandbox.provider import ProviderError

# Inputs that would change the values or the manifests in ways that the release Secret could not show.
UNSUPPORTED = ("valueYamlFiles", "postrender", "reuseValues")
# Helm never removes what a chart's crds/ folder brought, but these charts hold their CRDs as templates.
CRDS_GO_WITH_RELEASE = {"kueue"}
MANAGER = "helm"


class Releases:
    """Answers one call of the engine about a Helm release. Its methods match those of `Objects`."""

    def __init__(self, step: Step, upstream_files: Path | None) -> None:
        self._step, self._upstream_files = step, upstream_files

    def check(self, olds: Json, news: Json, seed: bytes) -> Json:
        if refused := [key for key in UNSUPPORTED if news.get(key)]:
            raise ProviderError(f"the sandbox cannot record a release that uses {', '.join(refused)}")
        name = olds.get("name") or self._step.automatic_name(seed)
        return {"name": name, "namespace": self._step.settings.get("namespace") or "default"} | news

    def compare(self, state: Json, old_inputs: Json, news: Json) -> tuple[list[diff.Change], list[str]]:
        return list(diff.changes(old_inputs, news)), ["name", "namespace"]

    def deletes_first(self, state: Json, news: Json) -> bool:
        return False

    def create(self, inputs: Json, preview: bool) -> tuple[str, Json]:
        if preview:
            return "", inputs
        release, api = _release(reveal(inputs), revision=1), self._step.connect()
        if self._secrets(release):
            raise ProviderError(f"cannot re-use a name that is still in use: {release.namespace}/{release.name}")
        if inputs.get("createNamespace") and not api.find(f"/api/v1/namespaces/{release.namespace}"):
            api.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": release.namespace}}, MANAGER)
        self._install(release, inputs)
        return f"{release.namespace}/{release.name}", _state(inputs, release)

    def update(self, state: Json, inputs: Json, preview: bool) -> Json:
        if preview:
            return inputs
        release = _release(reveal(inputs), revision=state["status"]["revision"] + 1)
        superseded = [secret for secret in self._secrets(release) if helm.from_secret(secret) != release]
        self._install(release, inputs)
        self._delete_secrets(superseded)
        return _state(inputs, release)

    def read(self, resource_id: str, state: Json, inputs: Json) -> tuple[Json, Json] | None:
        if not inputs:
            raise ProviderError("the sandbox cannot import a release")
        found = helm.newest(map(helm.from_secret, self._secrets(_release(reveal(inputs), revision=0))))
        if not found:
            return None
        if found[0].values != reveal(inputs).get("values", {}):
            inputs = conceal(reveal(inputs) | {"values": found[0].values}, inputs)
        return _state(inputs, found[0]), inputs

    def delete(self, state: Json, seconds: float) -> None:
        release, api = _release(state, revision=0), self._step.connect()
        if release.chart in CRDS_GO_WITH_RELEASE:
            paths = [api.path(crd) for crd in self._crds(release)]
            for path in paths:
                api.delete(path)
            for path in paths:
                self._step.remove(path)
        self._delete_secrets(self._secrets(release))

    def _install(self, release: helm.Release, inputs: Json) -> None:
        api = self._step.connect()
        crds = [] if inputs.get("skipCrds") else self._crds(release)
        for crd in crds:
            if not api.find(api.path(crd)):
                api.apply(crd, MANAGER)
        for crd in crds:
            if not self._step.wait(partial(is_established, api, crd)):
                raise ProviderError(f"the API server did not establish the CRD {crd['metadata']['name']}")
        if not self._step.is_active():
            raise ProviderError("cancelled")
        api.apply(helm.to_secret(release), MANAGER)

    def _crds(self, release: helm.Release) -> list[Json]:
        # The SR-IOV operator is a subchart, which brings its CRDs only when it is switched on.
        sriov = dig(release.values, "sriovNetworkOperator.enabled", False)
        crds = chart_crds(release.chart, self._upstream_files)
        return [crd for crd in crds if sriov or not crd["spec"]["group"].startswith("sriovnetwork.")]

    def _secrets(self, release: helm.Release) -> list[Json]:
        path, selector = f"/api/v1/namespaces/{release.namespace}/secrets", f"owner=helm,name={release.name}"
        return list(self._step.connect().request("GET", path, labelSelector=selector)["items"])

    def _delete_secrets(self, secrets: list[Json]) -> None:
        for secret in secrets:
            self._step.connect().delete("/api/v1/namespaces/{namespace}/secrets/{name}".format(**secret["metadata"]))


def _release(inputs: Json, revision: int) -> helm.Release:
    # A chart is given by its name, an oci:// reference, a folder or an archive.
    chart = re.sub(r"-v?\d+\.\d+.*\.tgz$", "", PurePosixPath(inputs["chart"]).name)
    values = inputs.get("values", {})
    return helm.Release(inputs["name"], inputs["namespace"], chart, inputs.get("version", ""), values, revision)


def _state(inputs: Json, release: helm.Release) -> Json:
    status = {"name": release.name, "namespace": release.namespace, "chart": release.chart, "version": release.version}
    return inputs | {"status": status | {"revision": release.revision, "status": "deployed"}, "resourceNames": {}}
