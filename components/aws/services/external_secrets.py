"""External Secrets on EKS, where it reads AWS Secrets Manager."""

from collections.abc import Sequence
from typing import Any

import pulumi

from gpuyard.components.addons import external_secrets
from gpuyard.components.aws import iam
from gpuyard.components.aws.cloud import aws_of
from gpuyard.spec.resolved import Team

_READ = ["secretsmanager:GetSecretValue", "secretsmanager:DescribeSecret", "secretsmanager:ListSecretVersionIds"]


class ExternalSecrets(external_secrets.ExternalSecrets):
    """External Secrets with an IAM role for each team's prefix, which the controller assumes for that team's store."""

    def store_provider(
        self, team: Team, prefix: str, controller: iam.Role
    ) -> tuple[dict[str, Any], Sequence[pulumi.Resource]]:
        cloud = aws_of(self.platform)
        # Pod Identity's session tags pass on to every role that the controller assumes, which takes sts:TagSession.
        trust = {
            "Effect": "Allow",
            "Principal": {"AWS": controller.arn},
            "Action": ["sts:AssumeRole", "sts:TagSession"],
        }
        secrets = cloud.arn("secretsmanager", controller.arn.apply(_account_of), f"secret:{prefix}*")
        name, rights = f"{self.component_name}.{team.name}", [iam.allow(_READ, secrets)]
        reader = iam.role(name, trust, cloud.target.account, self.child(), statements=rights)
        provider = {"service": "SecretsManager", "region": self.region, "role": reader.arn, "prefix": prefix}
        return {"aws": provider}, reader.ready


def _account_of(arn: str) -> str:
    """The account ID in an ARN. In `gpuyard render` the ARN is a placeholder, and so is the result."""
    return arn.split(":")[4] if arn.startswith("arn:") else arn.replace(".arn}", ".account}")
