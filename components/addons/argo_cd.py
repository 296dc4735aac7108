"""Argo CD. A team keeps its Applications in its own namespace, and they are synced with an engineer's rights there."""

from collections.abc import Mapping
from typing import Any

from gpuyard.components.kubernetes import Manifest, manifest
from gpuyard.components.services.manifests import RBAC, groups_of, role_binding, service_account
from gpuyard.components.services.service import Service
from gpuyard.spec.addons.services.argo_cd import ArgoCdSpec
from gpuyard.spec.resolved import Team

CHART = "argo-cd"
_SERVER = "https://kubernetes.default.svc"
_GUARDS = (
    ("", "ResourceQuota"),
    ("", "LimitRange"),
    ("networking.k8s.io", "NetworkPolicy"),
    (RBAC, "*"),
    ("kueue.x-k8s.io", "*"),
)


def _configures_dex(overrides: Mapping[str, Any]) -> bool:
    configs = overrides.get("configs")
    settings = configs.get("cm") if isinstance(configs, Mapping) else None
    return isinstance(settings, Mapping) and bool(settings.get("dex.config"))


class ArgoCd(Service[ArgoCdSpec]):
    def build(self) -> None:
        values = {
            "global": self.placed,
            # With no `dex.config`, Dex's pod opens no port, and Prometheus reports it as down for ever.
            "dex": {"enabled": _configures_dex(self.cluster.spec.overrides(CHART))},
            "configs": {
                "cm": {"application.sync.impersonation.enabled": True},
                # Each project accepts one namespace's, so a new team changes nothing here.
                "params": {"application.namespaces": "*"},
            },
        }
        chart = self.install(CHART, values)
        for team in self.teams():
            self.add(self._project(team), chart)
            # It need not exist to be impersonated, and being of another namespace, no pod of the team can run as it.
            syncer = service_account(f"team-{team.name}", self.namespace)
            self.add(role_binding("gpuyard-argo-cd", team.name, ("ClusterRole", "gpuyard-engineer"), [syncer]))

    def _project(self, team: Team) -> Manifest:
        project, home = team.name, {"server": _SERVER, "namespace": team.name}
        roles = [
            {
                "name": name,
                "groups": groups,
                "policies": [f"p, proj:{project}:{name}, applications, {action}, {project}/*, allow"],
            }
            for name, action, groups in (
                ("engineer", "sync", groups_of(team, "engineer")),
                ("viewer", "get", groups_of(team, "engineer", "scientist", "viewer")),
            )
            if groups
        ]
        spec = {
            "sourceNamespaces": [team.name],
            "sourceRepos": list(self.spec.repositories.get(team.name, ["*"])),
            "destinations": [home],
            "destinationServiceAccounts": [home | {"defaultServiceAccount": f"{self.namespace}:team-{team.name}"}],
            # With no list of cluster-wide kinds, it allows none.
            "namespaceResourceBlacklist": [{"group": group, "kind": kind} for group, kind in _GUARDS],
            **({"roles": roles} if roles else {}),
        }
        return manifest("argoproj.io/v1alpha1", "AppProject", project, self.namespace, spec=spec)
