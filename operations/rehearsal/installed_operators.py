"""Gives the sandbox the operators that the stack file says an existing cluster already has."""

import json
from functools import partial
from pathlib import Path
from typing import Any

from gpuyard.components.preflight import accept
from gpuyard.kube.client import KubeClient
from gpuyard.operations.render import render
from gpuyard.sandbox.cluster.crds import chart_crds, is_established
from gpuyard.sandbox.errors import SandboxError
from gpuyard.sandbox.project import Project
from gpuyard.sandbox.runtime import Sandbox
from gpuyard.spec.addons.catalog import ADDONS
from gpuyard.spec.charts import ChartSettings
from gpuyard.spec.resolved import Cluster, resolve
from gpuyard.spec.sites.existing.distributions import GPU_OPERATOR
from gpuyard.spec.sites.existing.settings import ExistingSpec
from gpuyard.stacks import AiCluster

_PROGRAM = """\
import json
from dataclasses import replace
from pathlib import Path

import pulumi
from pulumi_kubernetes import Provider

from gpuyard.components.kubernetes import release
from gpuyard.spec.addons.catalog import CHARTS
from gpuyard.spec.charts import ChartSettings

inputs = json.loads(Path("inputs.json").read_bytes())
opts = pulumi.ResourceOptions(provider=Provider("cluster", context=inputs["context"]))
for key, (namespace, values) in inputs["charts"].items():
    chart = replace(CHARTS[key], namespace=namespace)
    release(key, chart, values, ChartSettings(mirror=inputs["mirror"]), opts, create_namespace=True)
"""


def add_prometheus_operator(sandbox: Sandbox, namespace: str) -> None:
    """Creates what `monitoring.existing` needs: the Prometheus Operator's CRDs, and its Prometheus's namespace."""
    api = KubeClient.local(sandbox.layout.admin_kubeconfig)
    crds = chart_crds("kube-prometheus-stack", sandbox.layout.upstream_files)
    for body in ({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}}, *crds):
        api.apply(body, "prometheus-operator")
    for crd in crds:
        sandbox.processes.wait_until(partial(is_established, api, crd), sandbox.layout.log("kube-apiserver"))


def install(sandbox: Sandbox, cluster: Cluster, existing: ExistingSpec) -> None:
    """Installs the operators of `existing.installed` and the distribution's, as a Pulumi stack of their own.

    The stack file does not say how they are configured, so they get the values that gpuyard would give them.
    """
    if existing.defaults.has_prometheus_operator:
        add_prometheus_operator(sandbox, "openshift-monitoring")
    # A cluster's own device plugin is no chart: the sandbox's nodes advertise what the stack file says that it does.
    used = (ADDONS[key] for key in existing.brought if key in cluster.addons_in_use)
    namespaces = {
        chart.key: existing.namespace_of(each.key) or each.namespace for each in used for chart in each.charts
    }
    if existing.has_only_device_plugin and any(pool.instance_types for pool in cluster.gpu_pools):
        # The sandbox is not told of nodes that the program creates, so there the operator stands in for the plugin.
        namespaces[GPU_OPERATOR] = ADDONS[GPU_OPERATOR].namespace
    if not namespaces:
        return
    values = _chart_values(cluster, existing)
    if sandbox.layout.machines and "kueue" in values:
        # The pools' nodes have no taints yet. A Kueue that landed on one would be a conflict of the sandbox's making.
        values["kueue"]["controllerManager"]["nodeSelector"] = {"kubernetes.io/hostname": "system-0"}
    inputs = {
        "context": existing.context,
        "charts": {key: (namespace, values[key]) for key, namespace in namespaces.items() if key in values},
        "mirror": {"charts": str(sandbox.layout.charts)} if sandbox.layout.upstream else {},
    }
    folder = Path(sandbox.layout.folder, "tmp", "installed")
    folder.mkdir()
    files = {"Pulumi.yaml": "name: installed\nruntime: python\n", "Pulumi.installed.yaml": "config: {}\n"}
    for name, text in (files | {"__main__.py": _PROGRAM, "inputs.json": json.dumps(inputs)}).items():
        (folder / name).write_text(text, encoding="utf-8")
    project = Project(sandbox.layout, folder)
    project.create_stack(folder / "Pulumi.installed.yaml", sandbox.processes)
    if not (update := project.run(sandbox.processes, "up", "--yes", "--skip-preview")).ok:
        raise SandboxError(f"Could not install {', '.join(namespaces)} in the sandbox:\n{update.output}")


def _chart_values(cluster: Cluster, existing: ExistingSpec) -> dict[str, Any]:
    """The values that gpuyard would give its charts if nothing were installed, by chart, before any override."""
    plain = {"distribution": "kubeadm"} if existing.defaults.gpu_software else {}
    without = {"existing": existing.model_copy(update={"installed": {}, **plain}), **dict(ChartSettings())}
    ours = resolve(cluster.spec.model_copy(update=without), cluster.region)
    # The rules have checked the user's file. This variant of it is only rendered.
    accept(ours)
    resources = render(lambda: AiCluster(ours.name, ours))
    releases = (each["inputs"] for each in resources if each["type"] == "kubernetes:helm.sh/v3:Release")
    return {release["name"]: release.get("values", {}) for release in releases}
