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
# The kinds that confine a team, which its Applications may therefore not hold.
_ADMIN_KINDS = (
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
    """Argo CD's chart, and for each team an AppProject that confines its Applications to its namespace."""

    def build(self) -> None:
        values = {
            "global": self.placed,
            # With no `dex.config`, Dex's pod opens no port, and Prometheus reports it as down for ever.
            "dex": {"enabled": _configures_dex(self.cluster.spec.overrides(CHART))},
            "configs": {
                "cm": {"application.sync.impersonation.enabled": True},
                # Each AppProject accepts only its own team's Applications, so a new team changes nothing here.
                "params": {"application.namespaces": "*"},
            },
        }
        chart = self.install(CHART, values)
        for team in self.teams():
            self.add(self._project(team), chart)
            # Argo CD impersonates this account, which need not exist. It is in Argo CD's namespace, so that no pod
            # of the team can run as it.
            syncer = service_account(f"team-{team.name}", self.namespace)
            self.add(role_binding("gpuyard-argo-cd", team.name, ("ClusterRole", "gpuyard-engineer"), [syncer]))

    def _project(self, team: Team) -> Manifest:
        project, destination = team.name, {"server": _SERVER, "namespace": team.name}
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
            "destinations": [destination],
            "destinationServiceAccounts": [
                destination | {"defaultServiceAccount": f"{self.namespace}:team-{team.name}"}
            ],
            # Without a clusterResourceWhitelist, the project allows no cluster-wide kind.
            "namespaceResourceBlacklist": [{"group": group, "kind": kind} for group, kind in _ADMIN_KINDS],
            **({"roles": roles} if roles else {}),
        }
        return manifest("argoproj.io/v1alpha1", "AppProject", project, self.namespace, spec=spec)
