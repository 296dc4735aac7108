"""Declares manifests and charts. Pure functions elsewhere compute them, in camelCase, as kubectl would take them."""

import importlib.metadata
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pulumi
from pulumi_kubernetes.apiextensions import CustomResource
from pulumi_kubernetes.helm.v3 import Release
from pydantic.alias_generators import to_snake

from gpuyard.components.pull_secrets import pull_secrets
from gpuyard.spec.addons.catalog import CHARTS
from gpuyard.spec.charts import ChartSettings, merged
from gpuyard.spec.images import chart_images
from gpuyard.spec.names import PULL_SECRET
from gpuyard.spec.versions import ChartPin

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

# Helm waits for a DaemonSet's pod on every node that it tolerates, so one dead node would fail these releases. Their
# agents must run whatever a node's taints, or must not all restart at once, and no later resource needs them ready.
_NOT_AWAITED = frozenset({"aws-efa-k8s-device-plugin", "aws-fsx-csi-driver", "falco", "fluid", "istio-cni"})


def manifest(api_version: str, kind: str, name: str, namespace: str | None = None, **fields: Any) -> Manifest:
    """`labels` and `annotations` go into the metadata, and other fields beside it."""
    metadata = {"name": name, "namespace": namespace}
    metadata |= {key: fields.pop(key, None) for key in ("labels", "annotations")}
    return {"apiVersion": api_version, "kind": kind, "metadata": {k: v for k, v in metadata.items() if v}, **fields}


def declare(name: str, body: Manifest, opts: pulumi.ResourceOptions) -> pulumi.CustomResource:
    """The Pulumi resource for a manifest: the SDK's own class for a built-in kind, else a custom resource."""
    group, _, version = body["apiVersion"].rpartition("/")
    fields = {key: value for key, value in body.items() if key not in ("apiVersion", "kind")}
    if group not in _BUILT_IN and fields.keys() - {"metadata", "spec"}:
        # The SDK's class takes no other field, though the provider does.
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
    key: str,
    values: Mapping[str, Any],
    settings: ChartSettings,
    opts: pulumi.ResourceOptions,
    *,
    create_namespace: bool = False,
    timeout: int = 900,
) -> Release:
    """The pinned chart `key`, as a Helm release of that name, with the user's overrides merged last."""
    pin = CHARTS[key]
    if settings.mirror.images:
        values = chart_images()[key].mirrored(values, settings.mirror)
    for body in pull_secrets(settings, pin.namespace, chart_pull_secret(key)):
        if chart_images()[key].pull_secrets:
            values = chart_images()[key].pulled_with(values, chart_pull_secret(key))
            opts = opts.merge(pulumi.ResourceOptions(depends_on=[declare(f"{name}-pull", body, opts)]))
    return pinned_release(name, key, pin, values, settings, opts, create_namespace=create_namespace, timeout=timeout)


def pinned_release(
    name: str,
    key: str,
    pin: ChartPin,
    values: Mapping[str, Any],
    settings: ChartSettings,
    opts: pulumi.ResourceOptions,
    *,
    create_namespace: bool = False,
    timeout: int = 900,
) -> Release:
    """Any chart. Its images are left as `values` has them."""
    return Release(
        name,
        name=key,
        namespace=pin.namespace,
        create_namespace=create_namespace,
        version=pin.version,
        values=merged(values, settings.overrides(key)),
        timeout=timeout,
        skip_await=True if key in _NOT_AWAITED and pin is CHARTS[key] else None,
        opts=opts,
        **_chart_source(pin, settings.mirror.charts),
    )


def chart_pull_secret(key: str) -> str:
    """Charts may share a namespace, so each has a Secret of its own."""
    return f"{PULL_SECRET}-{key}"


def _chart_source(pin: ChartPin, mirror: str | None) -> dict[str, Any]:
    if mirror and "://" not in mirror:
        # Not made absolute: the path is kept in the state, and must not differ between checkouts.
        return {"chart": f"{'' if Path(mirror).is_absolute() else './'}{Path(mirror, pin.chart)}"}
    if mirror and mirror.startswith("oci://"):
        return {"chart": f"{mirror.rstrip('/')}/{pin.chart}"}
    if not mirror and pin.repository.startswith("oci://"):
        return {"chart": pin.repository}
    return {"chart": pin.chart, "repository_opts": {"repo": mirror or pin.repository}}
