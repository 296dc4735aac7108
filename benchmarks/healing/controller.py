"""Runs the health controller as its pod does, against a control plane whose audit log counts its requests."""

import time
from collections import Counter

from gpuyard.components.health.access import policies, rights
from gpuyard.components.health.component import controller_settings
from gpuyard.components.kubernetes import manifest
from gpuyard.components.python_controller import SETTINGS
from gpuyard.health import bundle
from gpuyard.kube.client import KubeClient
from gpuyard.sandbox.processes import free_port
from gpuyard.sandbox.runtime import Sandbox
from gpuyard.spec.names import HEALTH, TEAM_LABEL
from gpuyard.spec.resolved import Cluster
from gpuyard.validation.kueue import KUEUE
from healing.jobs import TEAM
from healing.processes import ControllerProcess, audited_calls
from healing.timing import when

USER = f"system:serviceaccount:{HEALTH}:{HEALTH}"


def install_prerequisites(api: KubeClient, cluster: Cluster) -> None:
    """Creates the namespaces, the controller's roles and admission policies, and a CRD for Kueue's Workloads."""
    group, version = KUEUE.split("/")[2:]
    served = {"name": version, "served": True, "storage": True, "schema": {"openAPIV3Schema": {"type": "object"}}}
    crd = {"group": group, "names": {"kind": "Workload", "plural": "workloads"}, "scope": "Namespaced"}
    crd["versions"] = [served]
    for body in (
        manifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"workloads.{group}", spec=crd),
        manifest("v1", "Namespace", HEALTH),
        manifest("v1", "Namespace", TEAM) | {"metadata": {"name": TEAM, "labels": {TEAM_LABEL: TEAM}}},
        manifest("scheduling.k8s.io/v1", "PriorityClass", HEALTH, value=1, preemptionPolicy="Never"),
        *rights(cluster),
        *policies()["nodes"],
        *policies()["jobs"],
    ):
        api.apply(body, "gpuyard")
    when(lambda: api.find(f"/api/v1/namespaces/{TEAM}/serviceaccounts/default"))


class Controller(ControllerProcess):
    def __init__(self, sandbox: Sandbox, api: KubeClient, cluster: Cluster) -> None:
        files = bundle.sources() | {SETTINGS: controller_settings(cluster).to_json()}
        super().__init__(sandbox, api, HEALTH, files, f"--port={free_port()}")

    def calls(self) -> Counter[str]:
        """Its requests so far, by verb and resource."""
        time.sleep(1)  # a pass writes the list of outages after the nodes
        return audited_calls(self.layout)
