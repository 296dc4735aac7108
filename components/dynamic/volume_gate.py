"""Runs before an update touches any PersistentVolume, and refuses a change that could not finish.

Kubernetes keeps a volume while a PersistentVolumeClaim is bound to it, and a claim while a pod mounts it. Pulumi would
wait for both. So this gate refuses while pods mount such a claim, and otherwise deletes the claims that are in the way.
"""

from collections.abc import Mapping, Sequence

import pulumi
from pulumi.dynamic import CheckResult

from gpuyard.components.base import KubeAccess
from gpuyard.components.dynamic.kube_api import connect, try_query
from gpuyard.components.dynamic.provider import KubeInputs, Outputs, checked
from gpuyard.components.dynamic.replacement_gate import ReplacementGate, ReplacementGateProvider
from gpuyard.components.dynamic.volume_api import claims_path, reserve, wait
from gpuyard.components.dynamic.volume_conflicts import Conflicts
from gpuyard.kube.client import Json, KubeClient


class VolumeGateInputs(KubeInputs):
    volumes: dict[str, Json]
    """The spec of each wanted PersistentVolume, by name."""
    teams: dict[str, list[str]]
    """The names of the workloads that the stack file declares, by team."""
    replaced: list[str]


class VolumeGateProvider(ReplacementGateProvider[VolumeGateInputs]):
    """Compares the wanted volumes with the live ones, deletes outdated claims, and makes Released volumes bindable."""

    fixed_id = "volumes"

    def on_check(self, old: VolumeGateInputs | None, new: VolumeGateInputs) -> CheckResult:
        old_volumes, old_teams = (old.get("volumes", {}), old.get("teams", {})) if old else ({}, {})

        def compare(api: KubeClient) -> CheckResult:
            found = Conflicts(api, new["volumes"])
            refusals = found.refusals(old_volumes, old_teams, new["teams"])
            return self.replacing(new, [*found.replaced, *found.outdated_claims], *refusals)

        return try_query(new, compare, checked(new)) if new["volumes"] or old_volumes else checked(new)

    def has_changes(self, old: VolumeGateInputs, new: VolumeGateInputs) -> bool:
        def has_work(api: KubeClient) -> bool:
            found = Conflicts(api, new["volumes"])
            return bool(found.replaced or found.outdated_claims or found.released)

        return bool(new["volumes"]) and try_query(new, has_work, False)

    def on_update(self, old: VolumeGateInputs | None, new: VolumeGateInputs) -> Outputs:
        if new["volumes"]:
            api = connect(new)
            _delete(api, Conflicts(api, new["volumes"]).outdated_claims)
            for volume in Conflicts(api, new["volumes"]).released:
                reserve(api, volume, None)
        return super().on_update(old, new)


def _delete(api: KubeClient, claims: Sequence[str]) -> None:
    paths = [claims_path(*claim.split("/")) for claim in claims]
    for path in paths:
        api.delete(path)
    failure = f"A pod has begun to mount one of {', '.join(claims)}. Delete it, and run `pulumi up` again."
    wait(lambda: not any(map(api.find, paths)), failure)


class VolumeGate(ReplacementGate, module="gpuyard", name="VolumeGate"):
    """The gate for PersistentVolumes and their claims. `VolumeGateInputs` describes `volumes` and `teams`."""

    def __init__(
        self,
        name: str,
        volumes: Mapping[str, Json],
        teams: Mapping[str, Sequence[str]],
        access: KubeAccess,
        opts: pulumi.ResourceOptions,
    ) -> None:
        super().__init__(VolumeGateProvider(), name, {"volumes": volumes, "teams": teams}, access, opts)
