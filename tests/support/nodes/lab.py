"""gpuyard's stack on the real nodes, as its administrator and its scientist use it."""

import json
import subprocess
import sys
from pathlib import Path

from gpuyard.kube.client import KubeClient
from gpuyard.sandbox.cluster.fields import dig
from gpuyard.sandbox.environment import environment
from gpuyard.sandbox.upstream import builds
from gpuyard.spec.accelerators.nvidia.images import NVIDIA_TORCH_IMAGE
from gpuyard.validation.report import collect
from support.nodes import preinstalled
from support.nodes.cluster import CONTEXT
from support.nodes.programs import jobset
from support.sandbox_fixtures import ROOT, eventually, kubectl, project

STACK_FILE = ROOT / "tests/nodes/Pulumi.lab.yaml"
TEAM = "physics"
KUEUE = "/apis/kueue.x-k8s.io/v1beta2"


class Lab:
    def __init__(self, cluster):
        self.cluster, self.layout = cluster, cluster.layout
        self.api = KubeClient.local(self.layout.admin_kubeconfig)
        self.store = self.layout.folder / "exports/nas.lab.example/shared"
        self.store.mkdir(parents=True)
        self.store.chmod(0o777)
        self.layout.charts.mkdir()
        for name, folder in {"kueue": builds.kueue(), "jobset": jobset()}.items():
            (self.layout.charts / name).symlink_to(folder / "chart")
        preinstalled.start_monitoring(cluster)
        self.stack = project(cluster, STACK_FILE)
        self.report = None
        """The validation report of the update that deployed the stack. None while it is not deployed."""

    def pulumi(self, *arguments):
        """Runs `pulumi` as a user would: with its preview, and saving its state at each step."""
        options = {"cwd": self.stack.file.parent, "env": environment(self.layout), "stdout": subprocess.PIPE}
        with self.cluster.processes.running(["pulumi", *arguments], stderr=subprocess.STDOUT, **options) as pulumi:
            output = pulumi.communicate()[0].decode()
        assert pulumi.returncode == 0, output[-6000:]
        return output

    def deploy(self):
        if not self.report:
            preinstalled.offer_disk(self.layout)
            self.pulumi("up", "--yes")
            self.report = collect(self.layout.folder / "reports")

    def destroy(self):
        self.report = None
        self.pulumi("destroy", "--yes")

    def items(self, path, **query):
        return self.api.request("GET", path, **query)["items"]

    def submit(self, name, *arguments):
        """Runs `gpuyard job --submit` as a member of the team's group of scientists."""
        command = [Path(sys.executable).with_name("gpuyard"), "job", name, f"--team={TEAM}", f"--context={CONTEXT}"]
        variables = environment(self.layout) | {"KUBECONFIG": str(self.layout.folder / "scientist.kubeconfig")}
        result = subprocess.run([*command, "--submit", *arguments], env=variables, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr

    def train(self, name, *options, **arguments):
        script = str(ROOT / "examples/training/train.py")
        what = [f"--image={NVIDIA_TORCH_IMAGE}", "--file", script, "--", "python", script]
        what += [f"--{key}={value}" for key, value in arguments.items()]
        self.submit(name, "--pool=gpu", *options, *what)

    def pods(self, name):
        return self.items(f"/api/v1/namespaces/{TEAM}/pods", labelSelector=f"gpuyard.io/workload={name}")

    def checkpoint(self, name):
        return self.store / "checkpoints" / TEAM / name / "checkpoint.pt"

    def result(self, name, kind="job"):
        """Waits for a training job to succeed, and gives what it wrote."""

        def ended():
            found = json.loads(kubectl(self.layout, "get", kind, name, f"--namespace={TEAM}", "--output=json").stdout)
            conditions = {each["type"] for each in dig(found, "status.conditions", []) if each["status"] == "True"}
            return conditions & {"SuccessCriteriaMet", "Completed", "Failed"}

        assert "Failed" not in eventually(ended, timeout=600)
        return json.loads(self.checkpoint(name).with_name("result.json").read_text())

    def remove_jobs(self):
        kubectl(self.layout, "delete", "jobsets,jobs", "--all", f"--namespace={TEAM}")
        eventually(lambda: not self.items(f"/api/v1/namespaces/{TEAM}/pods"))
        eventually(lambda: not self.items(f"{KUEUE}/workloads"))
        # Kueue writes a queue's counts a second or more after its workloads have gone.
        counts = ("pendingWorkloads", "reservingWorkloads", "admittedWorkloads")
        eventually(lambda: not any(q["status"][n] for q in self.items(f"{KUEUE}/clusterqueues") for n in counts))
