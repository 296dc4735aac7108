"""In a rehearsal, the operators that the stack file says the cluster already has."""

import json
from functools import partial
from pathlib import Path
from typing import Any

from gpuyard.components.cluster import kueue
from gpuyard.components.nvidia import gpu_operator
from gpuyard.components.workloads import operators
from gpuyard.kube.client import KubeClient
from gpuyard.sandbox.cluster.crds import chart_crds, is_established
from gpuyard.sandbox.errors import SandboxError
from gpuyard.sandbox.project import Project
from gpuyard.sandbox.runtime import Sandbox
from gpuyard.spec.resolved import Cluster
from gpuyard.spec.sites.existing.settings import ExistingSpec

_PROGRAM = """\
import json
from pathlib import Path

import pulumi
from pulumi_kubernetes import Provider

from gpuyard.components.kubernetes import release
from gpuyard.spec.charts import ChartSettings

given = json.loads(Path("given.json").read_bytes())
opts = pulumi.ResourceOptions(provider=Provider("cluster", context=given["context"]))
for key, values in given["charts"].items():
    release(key, key, values, ChartSettings(mirror=given["mirror"]), opts, create_namespace=True)
"""


def add_prometheus_operator(sandbox: Sandbox, namespace: str) -> None:
    """What `monitoring.existing` counts on: the operator's CRDs, and the namespace of its Prometheus."""
    api = KubeClient.local(sandbox.layout.admin_kubeconfig)
    crds = chart_crds("kube-prometheus-stack", sandbox.layout.upstream_files)
    for body in ({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}}, *crds):
        api.apply(body, "prometheus-operator")
    for crd in crds:
        sandbox.processes.wait_until(partial(is_established, api, crd), sandbox.layout.log("kube-apiserver"))


def install(sandbox: Sandbox, cluster: Cluster, existing: ExistingSpec) -> None:
    """As a stack of their own. Nothing says how yours are set up, so they get the values that gpuyard's would."""
    values: dict[str, Any] = {
        "gpu-operator": gpu_operator.operator_values(list(cluster.pools.values()), existing, {}),
        "kueue": kueue.chart_values(cluster.spec, {}),
        **{key: operators.chart_values(key, {}) for key in ("cert-manager", "keda")},
    }
    given = {
        "context": existing.context,
        "charts": {key: values[key] for key in existing.installed},
        "mirror": {"charts": str(sandbox.layout.charts)} if sandbox.layout.upstream else {},
    }
    folder = Path(sandbox.layout.folder, "tmp", "installed")
    folder.mkdir()
    files = {"Pulumi.yaml": "name: installed\nruntime: python\n", "Pulumi.given.yaml": "config: {}\n"}
    for name, text in (files | {"__main__.py": _PROGRAM, "given.json": json.dumps(given)}).items():
        (folder / name).write_text(text, encoding="utf-8")
    project = Project(sandbox.layout, folder)
    project.create_stack(folder / "Pulumi.given.yaml", sandbox.processes)
    if not (update := project.run(sandbox.processes, "up", "--yes", "--skip-preview")).ok:
        raise SandboxError(f"Could not install {', '.join(existing.installed)} in the sandbox:\n{update.output}")
