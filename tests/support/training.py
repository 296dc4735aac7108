"""The training example in a sandbox, as a scientist runs it."""

import json
import subprocess
import sys
from pathlib import Path

import yaml

from gpuyard.kube.client import KubeClient
from gpuyard.sandbox.cluster.fields import dig
from gpuyard.sandbox.environment import environment
from support.sandbox_fixtures import ROOT, eventually, kubectl

LAB = ROOT / "examples/training/Pulumi.lab.yaml"
TEAM = "/namespaces/research"
STEPS = 300


def kubeconfig_of(layout, role):
    """The kubeconfig of a new ServiceAccount that has only the team's `role`."""
    kubectl(layout, "create", "serviceaccount", role, "--namespace=research")
    binding = [f"--clusterrole=gpuyard-{role}", f"--serviceaccount=research:{role}", "--namespace=research"]
    kubectl(layout, "create", "rolebinding", f"test-{role}", *binding)
    token = kubectl(layout, "create", "token", role, "--namespace=research", "--duration=2h").stdout.strip()
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [
            {"name": "lab", "cluster": yaml.safe_load(layout.admin_kubeconfig.read_text())["clusters"][0]["cluster"]}
        ],
        "users": [{"name": role, "user": {"token": token}}],
        "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": role}}],
    }
    path = layout.folder / f"{role}.kubeconfig"
    path.write_text(yaml.safe_dump(config))
    return path


class Scientist:
    """Submits jobs with a scientist's rights, and reads them with the administrator's."""

    def __init__(self, layout):
        self.layout, self.api = layout, KubeClient.local(layout.admin_kubeconfig)
        self.environment = environment(layout) | {"KUBECONFIG": str(kubeconfig_of(layout, "scientist"))}

    def job(self, name, *arguments, check=True):
        command = [
            Path(sys.executable).with_name("gpuyard"),
            "job",
            name,
            "--team=research",
            "--context=lab",
            "--submit",
        ]
        result = subprocess.run([*command, *arguments], env=self.environment, capture_output=True, text=True)
        assert not (check and result.returncode), result.stderr
        return result

    def train(self, name, pool, *options, pause=0):
        script = str(LAB.with_name("train.py"))
        what = [
            "--image=nvcr.io/nvidia/pytorch:25.12-py3",
            "--file",
            script,
            "--",
            "python",
            script,
            f"--pause={pause}",
        ]
        self.job(name, f"--pool={pool}", "--nodes=2", *options, *what)

    def find(self, name):
        return self.api.find(f"/apis/batch/v1{TEAM}/jobs/{name}")

    def running(self, name):
        """The node of each of the job's running pods, by pod name."""
        pods = self.api.request("GET", f"/api/v1{TEAM}/pods", labelSelector=f"gpuyard.io/workload={name}")["items"]
        return {pod["metadata"]["name"]: pod["spec"]["nodeName"] for pod in pods if pod["status"]["phase"] == "Running"}

    def file(self, name, file):
        return next(self.layout.folder.glob(f"stores/*/checkpoints/research/{name}/{file}"), None)

    def result(self, name):
        """Waits for the job to complete, and returns the result that it wrote."""

        def ended():
            return {each["type"] for each in dig(self.find(name), "status.conditions", [])} & {"Complete", "Failed"}

        logs = self.layout.folder.glob(f"pods/research_{name}-*/main.log")
        assert eventually(ended, timeout=600) == {"Complete"}, [log.read_text()[-2000:] for log in logs]
        return json.loads(self.file(name, "result.json").read_text())


def evictions(api, name):
    """Kueue's reasons for evicting the job of this name."""
    workloads = api.request("GET", "/apis/kueue.x-k8s.io/v1beta2/workloads")["items"]
    (workload,) = (each for each in workloads if each["metadata"]["ownerReferences"][0]["name"] == name)
    return [each["reason"] for each in dig(workload, "status.schedulingStats.evictions", [])]


def assert_resumed(evicted, undisturbed):
    assert undisturbed["loss"] < 0.1, "chance is 1.1"
    assert (undisturbed["ranks"], undisturbed["resumedAt"]) == (2, 0)
    assert 0 < evicted["resumedAt"] < STEPS
    assert evicted["loss"] == undisturbed["loss"]
