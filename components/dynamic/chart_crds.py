"""Upgrades the CRDs in a chart's `crds/` folder, which Helm installs once and then never touches.

Helm records a release, with the chart's files, before it changes anything. So this runs beside the release and not
after it: a new controller that needs a new kind would never become ready.
"""

import gzip
import json
import time
from base64 import b64decode
from collections.abc import Iterator
from typing import Any

import pulumi
import yaml
from pulumi.dynamic import CreateResult, DiffResult, Resource, ResourceProvider, UpdateResult

from gpuyard.components.base import KubeAccess
from gpuyard.components.dynamic.nodes import Props, node_api
from gpuyard.spec.addons.chart import Chart

_WAIT_SECONDS = 900


class ChartCrdsProvider(ResourceProvider):
    serialize_as_secret_always = False

    def create(self, props: Props) -> CreateResult:
        return CreateResult(props["release"], props)

    def diff(self, _id: str, _olds: Props, _news: Props) -> DiffResult:
        return DiffResult(changes=any(_olds.get(key) != _news.get(key) for key in ("version", "kubeconfig", "context")))

    def update(self, _id: str, _olds: Props, _news: Props) -> UpdateResult:
        from kubernetes.client import ApiextensionsV1Api

        core = node_api(_news)
        for crd in _crds(_chart(core, _news)):
            ApiextensionsV1Api(core.api_client).patch_custom_resource_definition(
                crd["metadata"]["name"],
                crd,
                field_manager="gpuyard",
                force=True,
                _content_type="application/apply-patch+yaml",
            )
        return UpdateResult(_news)


def _chart(core: Any, props: Props) -> Props:
    deadline = time.monotonic() + _WAIT_SECONDS
    while time.monotonic() < deadline:
        selector = f"owner=helm,name={props['release']}"
        for record in core.list_namespaced_secret(props["namespace"], label_selector=selector).items:
            chart: Props = json.loads(gzip.decompress(b64decode(b64decode(record.data["release"]))))["chart"]
            if chart["metadata"]["version"].removeprefix("v") == props["version"].removeprefix("v"):
                return chart
        time.sleep(1)
    raise TimeoutError(f"Helm did not begin to upgrade {props['release']} to {props['version']}.")


def _crds(chart: Props) -> Iterator[Props]:
    for file in chart.get("files") or ():
        if file["name"].startswith("crds/") and file["name"].endswith((".yaml", ".yml", ".json")):
            yield from filter(None, yaml.safe_load_all(b64decode(file["data"])))


class ChartCrds(Resource, module="gpuyard", name="ChartCrds"):
    """For the release of `chart`. It must not depend on that release."""

    def __init__(self, name: str, chart: Chart, access: KubeAccess, opts: pulumi.ResourceOptions) -> None:
        release = {"release": chart.key, "namespace": chart.namespace, "version": chart.version}
        props = {**release, **access.inputs}
        super().__init__(ChartCrdsProvider(), name, props, opts)
