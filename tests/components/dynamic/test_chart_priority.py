"""Setting the priority of a chart's pods, on the real Helm, API server and Deployment controller."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from gpuyard.components.cluster.priority import priority_class
from gpuyard.components.dynamic.chart_priority import ChartPriorityProvider
from gpuyard.sandbox import programs
from gpuyard.sandbox.environment import environment
from support.sandbox_fixtures import eventually, kubectl

pytestmark = pytest.mark.full

CLASS = "gpuyard-platform-widgets"


def workload(kind, name, version, **pod):
    pod["containers"] = [{"name": "main", "image": f"widgets:{version}"}]
    template = {"metadata": {"labels": {"app": name}}, "spec": pod}
    spec = {"selector": {"matchLabels": {"app": name}}, "template": template}
    return {"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": name}, "spec": spec}


def install(layout, folder, version):
    bodies = [
        workload("Deployment", "controller", version),
        workload("DaemonSet", "agent", version),
        workload("DaemonSet", "ranked", version, priorityClassName="system-node-critical"),
    ]
    (folder / "templates").mkdir(exist_ok=True)
    (folder / "templates/all.yaml").write_text("\n---\n".join(json.dumps(body, indent=1) for body in bodies))
    (folder / "Chart.yaml").write_text(json.dumps({"apiVersion": "v2", "name": "widgets", "version": version}))
    command = [programs.program("helm", "helm"), "upgrade", "--install", "widgets", folder, "--namespace=default"]
    subprocess.run(command, env=environment(layout), check=True)


def items(layout, kinds):
    return json.loads(kubectl(layout, "get", kinds, "--output=json").stdout)["items"]


def classes(layout):
    found = items(layout, "deployments,daemonsets")
    return {each["metadata"]["name"]: each["spec"]["template"]["spec"].get("priorityClassName") for each in found}


def test_a_releases_pods_get_the_class_and_keep_it_through_an_upgrade(control_plane, tmp_path):
    layout = control_plane
    kubectl(layout, "create", "--filename=-", input=priority_class("widgets"))
    kubectl(layout, "create", "--filename=-", input=workload("Deployment", "foreign", "1"))
    install(layout, tmp_path, "1.0.0")
    release = {"release": "widgets", "namespace": "default", "priorityClass": CLASS}

    with ThreadPoolExecutor() as beside:
        kubeconfig = {"kubeconfig": layout.admin_kubeconfig.read_text()}
        patched = beside.submit(ChartPriorityProvider().create, release | kubeconfig)
        (pod,) = eventually(lambda: [pod for pod in items(layout, "pods") if pod["spec"]["priority"] == 10**9])
        waited = not patched.done()
        # No kubelet runs here.
        ready = {"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}
        kubectl(layout, "patch", "pod", pod["metadata"]["name"], "--subresource=status", "--patch", json.dumps(ready))
        patched.result()
    assert waited

    expected = {"controller": CLASS, "agent": CLASS, "ranked": "system-node-critical", "foreign": None}
    assert classes(layout) == expected
    install(layout, tmp_path, "2.0.0")
    assert classes(layout) == expected
