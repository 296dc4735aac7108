"""Installs a rendered program in an upstream sandbox without Pulumi, for tests that need only a running Kueue."""

import json
import subprocess
from collections.abc import Sequence
from graphlib import TopologicalSorter

from gpuyard.kube.client import Json, KubeClient
from gpuyard.sandbox import programs
from gpuyard.sandbox.cluster.fields import dig
from gpuyard.sandbox.environment import environment
from gpuyard.sandbox.errors import SandboxError
from gpuyard.sandbox.runtime import Sandbox


def install(sandbox: Sandbox, resources: Sequence[Json]) -> None:
    """Installs the charts, objects and node taints among the resources of `gpuyard render`. The rest is left out."""
    api = KubeClient.local(sandbox.layout.admin_kubeconfig)
    by_id = {resource["id"]: resource for resource in resources}
    nodes = {f"/api/v1/nodes/{machine.name}" for machine in sandbox.layout.machines}
    sandbox.processes.wait_until(lambda: all(map(api.find, nodes)), sandbox.layout.log("cluster"))
    for urn in TopologicalSorter({urn: each["dependsOn"] for urn, each in by_id.items()}).static_order():
        kind, inputs = by_id[urn]["type"], by_id[urn]["inputs"]
        if kind.endswith(":Release"):
            _install_chart(sandbox, inputs["name"], inputs["namespace"], inputs["chart"], inputs["values"])
        elif kind.startswith("kubernetes:"):
            api.apply(inputs, "gpuyard", force="true")
        elif kind.startswith("pulumi-python:") and "taints" in inputs:
            api.merge(f"/api/v1/nodes/{inputs['node']}", {"spec": {"taints": inputs["taints"]}})


def _install_chart(sandbox: Sandbox, name: str, namespace: str, chart: str, values: Json) -> None:
    """Installs the sandbox's copy of `chart` with Helm, and waits for its Deployments."""
    layout = sandbox.layout
    command = [str(programs.program("helm", "helm")), "install", name]
    command += [str(layout.charts / chart.rpartition("/")[2]), f"--namespace={namespace}", "--create-namespace"]
    command += ["--values=-", "--disable-openapi-validation"]
    helm = subprocess.run(command, env=environment(layout), input=json.dumps(values), capture_output=True, text=True)
    if helm.returncode:
        raise SandboxError(f"Helm could not install {name}: {helm.stderr}")
    api = KubeClient.local(layout.admin_kubeconfig)
    sandbox.processes.wait_until(lambda: _rolled_out(api, namespace), layout.log("upstream"))


def _rolled_out(api: KubeClient, namespace: str) -> bool:
    deployments = api.request("GET", f"/apis/apps/v1/namespaces/{namespace}/deployments")["items"]
    return all(dig(each, "status.readyReplicas") == each["spec"]["replicas"] for each in deployments)
