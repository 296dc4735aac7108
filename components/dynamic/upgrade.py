"""Decides the control plane's Kubernetes version for an update, and refuses at preview one that it cannot reach."""

from typing import NotRequired

import pulumi
from pulumi.dynamic import CheckResult, Resource

from gpuyard.components.dynamic.aws_session import ClusterInputs, client
from gpuyard.components.dynamic.provider import Provider, checked
from gpuyard.spec.sites.eks.version_skew import step_problem
from gpuyard.spec.sites.eks.versions import EKS


class UpgradeGateInputs(ClusterInputs):
    version: str
    keepRunning: NotRequired[bool]


class UpgradeGateProvider(Provider[UpgradeGateInputs]):
    """Compares the wanted version with the one that EKS reports."""

    id_key = "cluster"
    watched = ("version",)

    def on_check(self, old: UpgradeGateInputs | None, new: UpgradeGateInputs) -> CheckResult:
        if not old or "version" not in old:
            return checked(new)
        # The state may be wrong: the last update may have failed before the upgrade, or AWS may have upgraded since.
        if new.get("keepRunning"):
            version = _running_version(new) or old["version"]
            return checked({**new, "version": version}, None if version in EKS else _unknown(version), key="version")
        running = _running_version(new) if old["version"] != new["version"] else None
        return checked(new, step_problem(running, new["version"]) if running else None, key="version")


def _unknown(version: str) -> str:
    return (
        f"The cluster runs Kubernetes {version}, for which gpuyard knows no AMI release and no EKS add-on versions. "
        f'Set eks.version to "{version}", and give eks.image and eks.addons.'
    )


def _running_version(inputs: ClusterInputs) -> str | None:
    eks = client("eks", inputs["region"])
    try:
        return str(eks.describe_cluster(name=inputs["cluster"])["cluster"]["version"])
    except eks.exceptions.ResourceNotFoundException:
        return None


class UpgradeGate(Resource, module="gpuyard", name="UpgradeGate"):
    """Gives the Kubernetes version to deploy. With `keep_running`, an existing cluster keeps the one that it runs."""

    version: pulumi.Output[str]
    """The version to deploy. A preview knows it too, since the provider's `check` decides it."""

    def __init__(
        self, name: str, region: str, cluster: str, version: str, opts: pulumi.ResourceOptions, *, keep_running: bool
    ) -> None:
        props = {"region": region, "cluster": cluster, "version": version, "keepRunning": keep_running}
        super().__init__(UpgradeGateProvider(), name, props, opts)
