"""External Secrets, which copies each team's secrets from the cloud's secret manager into its namespace."""

from collections.abc import Sequence
from typing import Any

import pulumi

from gpuyard.components.kubernetes import manifest
from gpuyard.components.services.cloud import CloudService
from gpuyard.spec.addons.services.external_secrets import GROUP, ExternalSecretsSpec
from gpuyard.spec.resolved import Team

CHART = "external-secrets"


class ExternalSecrets(CloudService[ExternalSecretsSpec]):
    """The chart, and a SecretStore for each team. The controller's own identity may read no secret."""

    def build(self) -> None:
        controller, association = self.identity(CHART, None)
        values = {
            "global": self.on_system,
            **self.prioritized,
            "webhook": self.prioritized,
            "certController": self.prioritized,
            "serviceAccount": {"name": CHART},
            # Deleting the CRDs would delete every ExternalSecret, and with it the Secret that it made.
            "crds": {"annotations": {"helm.sh/resource-policy": "keep"}},
            "rbac": {"aggregateToEdit": False},
        }
        chart = self.install(CHART, values, association)
        root = (self.spec.prefix or self.cluster.name).rstrip("/")
        for team in self.teams():
            provider, ready = self.store_provider(team, f"{root}/{team.name}/", controller)
            self.add(
                manifest(f"{GROUP}/v1", "SecretStore", "team", team.name, spec={"provider": provider}), chart, *ready
            )
        self.outputs["prefix"] = root

    def store_provider(
        self, team: Team, prefix: str, controller: Any
    ) -> tuple[dict[str, Any], Sequence[pulumi.Resource]]:
        """The `provider` of the team's SecretStore, and the resources after which it works.

        A cloud's own subclass overrides this, and lets the identity `controller` read only the names under `prefix`.
        """
        raise pulumi.RunError("gpuyard cannot connect External Secrets to the secret manager of this kind of cluster.")
