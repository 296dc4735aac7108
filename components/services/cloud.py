"""A service that may have a bucket, a database or an identity in AWS."""

import re
from collections.abc import Sequence
from typing import Any

import pulumi
import pulumi_aws as aws

from gpuyard.components.aws import iam
from gpuyard.components.aws.bucket import lifecycle, private_bucket, versioning
from gpuyard.components.aws.protection import guarded
from gpuyard.components.aws.security_groups import admit, security_group
from gpuyard.components.aws.target import EksTarget
from gpuyard.components.services.service import Service, Spec
from gpuyard.spec.addons.data_stores import FIRST_DATABASE_GIB, KeepsData
from gpuyard.spec.sites.eks.network import partition_of
from gpuyard.spec.versions import POSTGRES

POSTGRES_PORT = 5432


class CloudService(Service[Spec]):
    @property
    def eks(self) -> EksTarget:
        if not self.platform.eks:
            raise pulumi.RunError(f"{self.component_name} needs AWS, and its platform has no `eks`.")
        return self.platform.eks

    @property
    def region(self) -> str:
        return self.eks.account.region

    def arn(self, service: str, account: pulumi.Input[str], resource: str, region: str = "") -> pulumi.Output[str]:
        prefix = f"arn:{partition_of(self.region)}:{service}:{region or self.region}:"
        return pulumi.Output.concat(prefix, account, ":", resource)

    def bucket(self, data: KeepsData) -> aws.s3.Bucket:
        """It outlives the service, unless `data` asks otherwise."""
        bucket = self._bare_bucket(self.component_name, data, None)
        lifecycle(self.component_name, self, bucket)
        return bucket

    def versioned_bucket(
        self, data: KeepsData, old_version_days: int, suffix: str = "", region: str | None = None
    ) -> tuple[aws.s3.Bucket, pulumi.Resource]:
        """Like `bucket`, with the resource after which it keeps versions."""
        name = self.component_name + suffix
        bucket = self._bare_bucket(name, data, region)
        versions = versioning(name, self, bucket, region=region)
        lifecycle(name, self, bucket, versions, old_version_days=old_version_days, region=region)
        return bucket, versions

    def _bare_bucket(self, name: str, data: KeepsData, region: str | None) -> aws.s3.Bucket:
        tags = self.eks.account.tagged(name)
        return private_bucket(name, self, tags, protect=self.protects(data), retain=not data.delete_data, region=region)

    def identity(
        self, account: str, statements: Sequence[iam.Statement] | None, namespace: str | None = None
    ) -> tuple[iam.Role, pulumi.Resource]:
        """A role for a service account, and what its pods must be created after."""
        name = ".".join(filter(None, (self.component_name, namespace)))
        role = iam.role(name, iam.PODS, self.eks.account, self.child(), statements=statements)
        return role, iam.pod_identity(name, role, self.eks, namespace or self.namespace, account, self.child())

    def postgres(self, data: KeepsData, owner: str, password: pulumi.Input[str], **settings: Any) -> aws.rds.Instance:
        """In the private subnets, open to the cluster alone. `owner` names the database and its user."""
        name, tags = self.component_name, self.eks.account.tagged(self.component_name)
        # RDS's names start with a letter, and have no two hyphens in a row.
        prefix = re.sub("[^a-z0-9]+", "-", f"db-{name.lower()[:24]}-")
        subnets = aws.rds.SubnetGroup(
            name, name_prefix=prefix, subnet_ids=self.eks.subnets_in(None), tags=tags, opts=self.child()
        )
        group = security_group(name, "PostgreSQL from the cluster", self.eks, self.child())
        ports, protect = (POSTGRES_PORT, POSTGRES_PORT), self.protects(data)
        rules = admit(name, group, {"cluster": self.eks.security_group_id}, ports, self.eks, self.child())
        return aws.rds.Instance(
            name,
            identifier_prefix=prefix,
            engine="postgres",
            engine_version=POSTGRES,
            db_name=owner,
            username=owner,
            password=password,
            port=POSTGRES_PORT,
            db_subnet_group_name=subnets.name,
            vpc_security_group_ids=[group.id],
            publicly_accessible=False,
            storage_type="gp3",
            allocated_storage=FIRST_DATABASE_GIB,
            max_allocated_storage=1000,
            storage_encrypted=True,
            backup_retention_period=14,
            copy_tags_to_snapshot=True,
            deletion_protection=protect,
            skip_final_snapshot=data.delete_data,
            # The group's name is new each time, so a second removal does not meet the first one's snapshot.
            final_snapshot_identifier=pulumi.Output.concat(subnets.name, "-last"),
            tags=tags,
            opts=guarded(self.child(*rules, protect=protect)),
            **settings,
        )


def account_of(arn: pulumi.Output[str]) -> pulumi.Output[str]:
    """While the ARN is only a placeholder, so is its account."""
    return arn.apply(lambda text: text.split(":")[4] if text.startswith("arn:") else text.replace(".arn}", ".account}"))
