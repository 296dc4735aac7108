"""Turns manifests and charts into Pulumi resources. A manifest is a map in camelCase, as kubectl would take it."""

import importlib.metadata
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pulumi
from pulumi_kubernetes.apiextensions import CustomResource
from pulumi_kubernetes.helm.v3 import Release
from pydantic.alias_generators import to_snake

from gpuyard.components.pull_secrets import pull_secrets
from gpuyard.spec.addons.chart import Chart, merged
from gpuyard.spec.charts import ChartSettings
from gpuyard.spec.names import PULL_SECRET

Manifest = dict[str, Any]

_BUILT_IN = {
    "": "core",
    "admissionregistration.k8s.io": "admissionregistration",
    "apps": "apps",
    "autoscaling": "autoscaling",
    "batch": "batch",
    "networking.k8s.io": "networking",
    "policy": "policy",
    "rbac.authorization.k8s.io": "rbac",
    "resource.k8s.io": "resource",
    "scheduling.k8s.io": "scheduling",
    "storage.k8s.io": "storage",
}


def manifest(api_version: str, kind: str, name: str, namespace: str | None = None, **fields: Any) -> Manifest:
    """A Kubernetes object as a map. `labels` and `annotations` go into its metadata, and other fields beside it."""
    metadata = {"name": name, "namespace": namespace}
    metadata |= {key: fields.pop(key, None) for key in ("labels", "annotations")}
    return {"apiVersion": api_version, "kind": kind, "metadata": {k: v for k, v in metadata.items() if v}, **fields}


def declare(name: str, body: Manifest, opts: pulumi.ResourceOptions) -> pulumi.CustomResource:
    """The Pulumi resource for a manifest: the SDK's own class for a built-in kind, else a custom resource."""
    group, _, version = body["apiVersion"].rpartition("/")
    fields = {key: value for key, value in body.items() if key not in ("apiVersion", "kind")}
    if group not in _BUILT_IN and fields.keys() - {"metadata", "spec"}:
        # The SDK's CustomResource takes only `metadata` and `spec`, though the provider takes any field.
        versioned = opts.merge(pulumi.ResourceOptions(version=importlib.metadata.version("pulumi-kubernetes")))
        return pulumi.CustomResource(f"kubernetes:{body['apiVersion']}:{body['kind']}", name, body, versioned)
    if group not in _BUILT_IN:
        return CustomResource(name, api_version=body["apiVersion"], kind=body["kind"], opts=opts, **fields)
    module = importlib.import_module(f"pulumi_kubernetes.{_BUILT_IN[group]}.{version}")
    resource: pulumi.CustomResource = getattr(module, body["kind"])(
        name, opts=opts, **{to_snake(key): value for key, value in fields.items()}
    )
    return resource


def release(
    name: str,
    chart: Chart,
    values: Mapping[str, Any],
    settings: ChartSettings,
    opts: pulumi.ResourceOptions,
    *,
    create_namespace: bool = False,
) -> Release:
    """The Helm release of a chart, with the mirror and pull Secret applied, and the user's overrides merged last."""
    if settings.mirror.images:
        values = chart.with_mirror(values, settings.mirror.image)
    secret = chart_pull_secret(chart.key)
    for body in pull_secrets(settings, chart.namespace, secret) if chart.pull_secrets else ():
        values = chart.with_pull_secret(values, secret)
        opts = opts.merge(pulumi.ResourceOptions(depends_on=[declare(f"{name}-pull", body, opts)]))
    return Release(
        name,
        name=chart.key,
        namespace=chart.namespace,
        create_namespace=create_namespace,
        version=chart.version,
        values=merged(values, settings.overrides(chart.key)),
        timeout=900,
        skip_await=None if chart.awaited else True,
        opts=opts,
        **_chart_source(chart, settings.mirror.charts),
    )


def chart_pull_secret(key: str) -> str:
    """The name of a chart's pull Secret. Charts may share a namespace, so each has its own."""
    return f"{PULL_SECRET}-{key}"


def _chart_source(chart: Chart, mirror: str | None) -> dict[str, Any]:
    if mirror and "://" not in mirror:
        # The path stays relative, because the state holds it and it must not differ between checkouts.
        return {"chart": f"{'' if Path(mirror).is_absolute() else './'}{Path(mirror, chart.name)}"}
    if mirror and mirror.startswith("oci://"):
        return {"chart": f"{mirror.rstrip('/')}/{chart.name}"}
    if not mirror and chart.repository.startswith("oci://"):
        return {"chart": chart.repository}
    return {"chart": chart.name, "repository_opts": {"repo": mirror or chart.repository}}
