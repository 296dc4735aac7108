"""Velero on EKS: snapshots of EBS volumes, and a versioned bucket with an optional replica in another region."""

import math
from typing import Any

import pulumi
import pulumi_aws as aws

from gpuyard.components.addons import velero
from gpuyard.components.aws import iam
from gpuyard.components.aws.bucket import lifecycle, private_bucket, versioning
from gpuyard.components.aws.cloud import aws_of, target_of
from gpuyard.spec.names import CLUSTER_TAG

_DAY = 86400


class Velero(velero.Velero):
    """Velero with an IAM role for snapshots, and with its own bucket unless the user gives an object store."""

    def cloud_locations(self) -> velero.CloudLocations:
        in_region = {"provider": "aws", "config": {"region": self.region}}
        rights, storage = self._snapshot_rights(), None
        if not self.spec.object_store:
            bucket = self._buckets()
            rights += self.cloud.bucket_rights(bucket)
            storage = {**in_region, "objectStorage": {"bucket": bucket.bucket}}
        _, association = self.identity(velero.CHART, rights)
        return velero.CloudLocations(storage, in_region, [association])

    def _snapshot_rights(self) -> list[iam.Statement]:
        """The rights to snapshot and restore only volumes with the cluster's tag, which Velero copies both ways."""
        arn = aws_of(self.platform).arn
        volumes, snapshots = arn("ec2", "*", "volume/*"), arn("ec2", "", "snapshot/*")
        at_creation = {"StringEquals": {"ec2:CreateAction": ["CreateSnapshot", "CreateVolume"]}}

        def of_cluster(key: str) -> dict[str, Any]:
            return {"StringEquals": {f"aws:{key}/{CLUSTER_TAG}": self.cluster.name}}

        return [
            iam.allow(["ec2:DescribeSnapshots", "ec2:DescribeVolumes"]),
            iam.allow(["ec2:CreateSnapshot"], volumes, of_cluster("ResourceTag")),
            iam.allow(["ec2:CreateSnapshot"], snapshots, of_cluster("RequestTag")),
            iam.allow(["ec2:CreateVolume"], volumes, of_cluster("RequestTag")),
            iam.allow(["ec2:CreateVolume", "ec2:DeleteSnapshot"], snapshots, of_cluster("ResourceTag")),
            iam.allow(["ec2:CreateTags"], [volumes, snapshots], at_creation),
        ]

    def _versioned_bucket(self, name: str, region: str | None = None) -> tuple[aws.s3.Bucket, pulumi.Resource]:
        """Declares a bucket, and returns it with the resource after which it keeps versions."""
        tags, retain = target_of(self.platform).account.tagged(name), not self.spec.delete_data
        bucket = private_bucket(name, self, tags, protect=self.protects(self.spec), retain=retain, region=region)
        versions = versioning(name, self, bucket, region=region)
        # Velero may not delete versions, so a deleted backup can be recovered for as long again as `keep`.
        lifecycle(name, self, bucket, versions, old_version_days=math.ceil(self.spec.keep / _DAY), region=region)
        return bucket, versions

    def _buckets(self) -> aws.s3.Bucket:
        """Declares the backups' bucket and any replica of it, and returns the first."""
        bucket, versioned = self._versioned_bucket(self.component_name)
        if self.spec.replica_region:
            replica, replica_versioned = self._versioned_bucket(
                f"{self.component_name}-replica", self.spec.replica_region
            )
            reading = ["s3:GetObjectVersionForReplication", "s3:GetObjectVersionAcl", "s3:GetObjectVersionTagging"]
            writing = ["s3:ReplicateObject", "s3:ReplicateDelete", "s3:ReplicateTags"]
            rights = [
                iam.allow(["s3:GetReplicationConfiguration", "s3:ListBucket"], bucket.arn),
                iam.allow(reading, pulumi.Output.concat(bucket.arn, "/*")),
                iam.allow(writing, pulumi.Output.concat(replica.arn, "/*")),
            ]
            name = f"{self.component_name}-replication"
            role = iam.role(name, "s3.amazonaws.com", target_of(self.platform).account, self.child(), statements=rights)
            copy_all = aws.s3.BucketReplicationConfigRuleArgsDict(
                id="all",
                status="Enabled",
                filter={},
                # Deletions are copied so that the replica does not grow for ever. There too, they only hide a version.
                delete_marker_replication={"status": "Enabled"},
                destination={"bucket": replica.arn},
            )
            after = self.child(versioned, replica_versioned, *role.ready)
            aws.s3.BucketReplicationConfig(name, bucket=bucket.id, role=role.arn, rules=[copy_all], opts=after)
            self.outputs["replicaBucket"] = replica.bucket
        return bucket
