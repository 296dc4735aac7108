"""A control plane whose audit log counts requests, and gpuyard's controllers as processes beside it."""

import json
import os
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from gpuyard.components.python_controller import SETTINGS
from gpuyard.health.bundle import ENTRY
from gpuyard.kube.client import Json, KubeClient
from gpuyard.sandbox.control_plane import ControlPlane
from gpuyard.sandbox.environment import prepare_folder
from gpuyard.sandbox.layout import Layout, Ports
from gpuyard.sandbox.processes import Processes, free_port
from gpuyard.sandbox.runtime import Sandbox


class _AuditedControlPlane(ControlPlane):
    """Logs the requests that match `rule` as they arrive, and has the watch cache on, as a real cluster does."""

    rule: Json

    def _start(self, name: str, flags: dict[str, object], **environment: str) -> None:
        if name == "kube-apiserver":
            policy = {"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": [{"level": "Metadata", **self.rule}]}
            file = self._layout.folder / "audit-policy.json"
            file.write_text(json.dumps(policy | {"omitStages": ["ResponseStarted", "ResponseComplete"]}))
            flags |= {"audit-policy-file": file, "audit-log-path": self._layout.log("audit"), "watch-cache": "true"}
        super()._start(name, flags, **environment)


@contextmanager
def audited_control_plane(**rule: list[str]) -> Iterator[Sandbox]:
    """`rule` holds the fields of an audit policy's rule, such as `users`."""
    folder = Path(tempfile.mkdtemp(prefix="gpuyard-"))
    with Processes(folder) as processes:
        layout = Layout(folder=folder, ports=Ports(**{name: free_port() for name in Ports.model_fields}), aws=False)
        prepare_folder(layout)
        control_plane = _AuditedControlPlane(layout, processes)
        control_plane.rule = rule
        control_plane.start()
        yield Sandbox(layout, processes)


def audited_calls(layout: Layout) -> Counter[str]:
    """The logged requests for objects so far, by verb and resource."""
    events = map(json.loads, layout.log("audit").read_text().split("\n")[:-1])
    targets = ((event["verb"], event["objectRef"]) for event in events if "objectRef" in event)
    return Counter(f"{verb} {target.get('subresource', target['resource'])}" for verb, target in targets)


class ControllerProcess:
    """A controller as its pod runs it: its files, with only the standard library and its ServiceAccount's token."""

    def __init__(self, sandbox: Sandbox, api: KubeClient, name: str, files: Mapping[str, str], *arguments: str) -> None:
        self.layout = layout = sandbox.layout
        token = api.request("POST", f"/api/v1/namespaces/{name}/serviceaccounts/{name}/token", {"spec": {}})
        folder = layout.folder / name
        for path, text in {**files, "token": token["status"]["token"]}.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text, encoding="utf-8")
        shutil.copy(layout.ca_certificate, folder / "ca.crt")
        # This is -I -S, except that the script's folder stays on the path.
        command = [sys.executable, "-E", "-s", "-S", "-B", folder / ENTRY]
        command += [f"--settings={folder / SETTINGS}", f"--account={folder}", *arguments]
        environment = dict.fromkeys(("POD_IP", "KUBERNETES_SERVICE_HOST"), "127.0.0.1")
        environment |= {"KUBERNETES_SERVICE_PORT": str(layout.ports.api_server), "MALLOC_ARENA_MAX": "2"}
        sandbox.processes.start(command, log := layout.log(name), environment)
        self._proc = Path(f"/proc/{sandbox.processes.services[log].pid}")

    def peak_megabytes(self) -> float:
        """The most resident memory that the process has had since it started."""
        return int((self._proc / "status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6

    def cpu_seconds(self) -> float:
        user, system = (self._proc / "stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")
