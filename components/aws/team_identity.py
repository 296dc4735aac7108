"""The IAM role of a team's pods."""

from collections.abc import Mapping

import pulumi

from gpuyard.components.aws import iam
from gpuyard.components.aws.storage.s3 import S3Store
from gpuyard.components.aws.target import EksTarget
from gpuyard.components.base import Component
from gpuyard.components.cluster.tenancy.roles import SERVICE_ACCOUNTS
from gpuyard.components.preflight import require
from gpuyard.spec.resolved import Team


class TeamIdentity(Component):
    """A role for the team's service accounts, with its `aws_policies` and its access to the `buckets` that it mounts.

    If the team names a `pod_role`, that role is used as it is.
    """

    def __init__(
        self,
        name: str,
        team: Team,
        buckets: Mapping[str, S3Store],
        target: EksTarget,
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        require(team)
        super().__init__("aws:TeamIdentity", name, opts)
        if team.spec.pod_role:
            role = iam.existing(team.spec.pod_role)
        else:
            rights = [
                statement
                for store, access in sorted(team.spec.volumes.items())
                if store in buckets
                for statement in buckets[store].rights(write=access == "write")
            ]
            role = iam.role(
                name, iam.PODS, target.account, self.child(), managed=team.spec.aws_policies, statements=rights or None
            )
        self.role_arn = role.arn
        for account in ("default", *SERVICE_ACCOUNTS):
            iam.pod_identity(f"{name}.{account}", role, target, team.name, account, self.child())
        self.register_outputs({"roleArn": role.arn})
