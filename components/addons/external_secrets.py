"""External Secrets. The controller's own role reads nothing: each team's store names a role for that team's prefix."""

from gpuyard.components.aws import iam
from gpuyard.components.kubernetes import manifest
from gpuyard.components.services.cloud import CloudService, account_of
from gpuyard.spec.addons.services.external_secrets import GROUP, ExternalSecretsSpec

CHART = "external-secrets"
_READ = ["secretsmanager:GetSecretValue", "secretsmanager:DescribeSecret", "secretsmanager:ListSecretVersionIds"]


class ExternalSecrets(CloudService[ExternalSecretsSpec]):
    def build(self) -> None:
        controller, association = self.identity(CHART, None)
        values = {
            "global": self.on_system,
            **self.ranked,
            "webhook": self.ranked,
            "certController": self.ranked,
            "serviceAccount": {"name": CHART},
            # Deleting the CRDs would delete every ExternalSecret, and each of those its Secret.
            "crds": {"annotations": {"helm.sh/resource-policy": "keep"}},
            "rbac": {"aggregateToEdit": False},
        }
        chart = self.install(CHART, values, association)
        # Pod Identity's session tags pass on to every role that it assumes.
        trust = {
            "Effect": "Allow",
            "Principal": {"AWS": controller.arn},
            "Action": ["sts:AssumeRole", "sts:TagSession"],
        }
        root = (self.spec.prefix or self.cluster.name).rstrip("/")
        for team in self.teams():
            prefix = f"{root}/{team.name}/"
            secrets = self.arn("secretsmanager", account_of(controller.arn), f"secret:{prefix}*")
            name, rights = f"{self.component_name}.{team.name}", [iam.allow(_READ, secrets)]
            reader = iam.role(name, trust, self.eks.account, self.child(), statements=rights)
            provider = {"service": "SecretsManager", "region": self.region, "role": reader.arn, "prefix": prefix}
            store = manifest(f"{GROUP}/v1", "SecretStore", "team", team.name, spec={"provider": {"aws": provider}})
            self.add(store, chart, *reader.ready)
        self.outputs["prefix"] = root
