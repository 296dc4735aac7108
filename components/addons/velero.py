"""Velero: scheduled backups of teams' namespaces, and on EKS snapshots of their EBS volumes."""

import math
from typing import Any

import pulumi
import pulumi_aws as aws

from gpuyard.components.aws import iam
from gpuyard.components.aws.bucket import bucket_rights
from gpuyard.components.kubernetes import manifest
from gpuyard.components.services.cloud import CloudService
from gpuyard.spec.addons.catalog import ADDONS
from gpuyard.spec.addons.services.velero import VeleroSpec
from gpuyard.spec.names import CLUSTER_TAG
from gpuyard.spec.versions import VELERO_PLUGIN

CHART = "velero"
_API = "velero.io/v1"
_DAY = 86400
# Controllers make these again, and a restored Workload would claim an admission that no longer holds.
_DERIVED = ["pods", "replicasets.apps", "events", "events.events.k8s.io", "workloads.kueue.x-k8s.io"]


class Velero(CloudService[VeleroSpec]):
    def build(self) -> None:
        needed, rights = [], self._snapshot_rights() if self.platform.eks else []
        location: dict[str, Any] = {"provider": "aws", "default": True}
        if own := self.spec.object_store:
            keys = f"aws_access_key_id={own.access_key}\naws_secret_access_key={own.secret_key.get_secret_value()}\n"
            needed.append(self.secret("object-store", self.namespace, {"cloud": f"[default]\n{keys}"}))
            # Few stores other than S3 accept the checksums that AWS's SDK sends.
            config = {"region": own.region, "s3Url": own.endpoint, "s3ForcePathStyle": "true", "checksumAlgorithm": ""}
            location |= {"credential": {"name": "object-store", "key": "cloud"}, "config": config}
            location["objectStorage"] = {"bucket": own.bucket, "prefix": self.cluster.name}
        else:
            bucket = self._buckets()
            rights += bucket_rights(bucket.arn, write=True)
            location |= {"objectStorage": {"bucket": bucket.bucket}, "config": {"region": self.region}}
        if rights:
            needed.append(self.identity(CHART, rights)[1])
        chart = self.install(CHART, self._values(), *needed)

        places = [self.add(manifest(_API, "BackupStorageLocation", "default", self.namespace, spec=location), chart)]
        if self.platform.eks:
            snapshots = {"provider": "aws", "config": {"region": self.region}}
            places.append(
                self.add(manifest(_API, "VolumeSnapshotLocation", "default", self.namespace, spec=snapshots), chart)
            )
        template = {
            "includedNamespaces": list(self.cluster.teams),
            "excludedResources": _DERIVED + self._job_kinds(),
            "snapshotVolumes": bool(self.platform.eks),
            "ttl": f"{math.ceil(self.spec.keep / 3600)}h0m0s",
        }
        # To Velero, no namespace means all of them.
        if self.cluster.teams:
            schedule = {"schedule": self.spec.schedule, "template": template}
            self.add(manifest(_API, "Schedule", "teams", self.namespace, spec=schedule), *places)
        self.outputs["bucket"] = location["objectStorage"]["bucket"]

    def _job_kinds(self) -> list[str]:
        """The kinds of job, which are not backed up. Restored, one would take GPUs again, or bypass its queue."""
        kinds = (kind for addon in (*ADDONS.values(), *self.cluster.own_addons) for kind in addon.job_kinds)
        return sorted({"jobs.batch", *(f"{kind.resource}.{kind.group}" for kind in kinds if not kind.backed_up)})

    def _values(self) -> dict[str, Any]:
        image, mounts = self.cluster.spec.mirror.image(VELERO_PLUGIN), [{"name": "plugins", "mountPath": "/target"}]
        return {
            **self.placed,
            "initContainers": [{"name": "aws", "image": image, "volumeMounts": mounts}],
            "serviceAccount": {"server": {"name": CHART}},
            "credentials": {"useSecret": False},
            # These two only stop the chart from declaring locations of its own.
            "backupsEnabled": False,
            "snapshotsEnabled": False,
        }

    def _snapshot_rights(self) -> list[iam.Statement]:
        """Velero copies a volume's tags to its snapshot, and back."""
        things = [self.arn("ec2", "*", "volume/*"), self.arn("ec2", "", "snapshot/*")]
        made = ["CreateSnapshot", "CreateVolume"]

        def ours(key: str) -> dict[str, Any]:
            return {"StringEquals": {f"aws:{key}/{CLUSTER_TAG}": self.cluster.name}}

        volumes, snapshots = things
        return [
            iam.allow(["ec2:DescribeSnapshots", "ec2:DescribeVolumes"]),
            iam.allow(["ec2:CreateSnapshot"], volumes, ours("ResourceTag")),
            iam.allow(["ec2:CreateSnapshot"], snapshots, ours("RequestTag")),
            iam.allow(["ec2:CreateVolume"], volumes, ours("RequestTag")),
            iam.allow(["ec2:CreateVolume", "ec2:DeleteSnapshot"], snapshots, ours("ResourceTag")),
            iam.allow(["ec2:CreateTags"], things, {"StringEquals": {"ec2:CreateAction": made}}),
        ]

    def _buckets(self) -> aws.s3.Bucket:
        # Velero may not delete versions, so what it deletes can be had back for as long again as a backup is kept.
        days = math.ceil(self.spec.keep / _DAY)
        bucket, versioned = self.versioned_bucket(self.spec, days)
        if self.spec.replica_region:
            replica, replica_versioned = self.versioned_bucket(self.spec, days, "-replica", self.spec.replica_region)
            reading = ["s3:GetObjectVersionForReplication", "s3:GetObjectVersionAcl", "s3:GetObjectVersionTagging"]
            writing = ["s3:ReplicateObject", "s3:ReplicateDelete", "s3:ReplicateTags"]
            rights = [
                iam.allow(["s3:GetReplicationConfiguration", "s3:ListBucket"], bucket.arn),
                iam.allow(reading, pulumi.Output.concat(bucket.arn, "/*")),
                iam.allow(writing, pulumi.Output.concat(replica.arn, "/*")),
            ]
            name = f"{self.component_name}-replication"
            role = iam.role(name, "s3.amazonaws.com", self.eks.account, self.child(), statements=rights)
            copy_all = aws.s3.BucketReplicationConfigRuleArgsDict(
                id="all",
                status="Enabled",
                filter={},
                # A deletion only hides a version, in either bucket, so the replica need not grow for ever to be safe.
                delete_marker_replication={"status": "Enabled"},
                destination={"bucket": replica.arn},
            )
            after = self.child(versioned, replica_versioned, *role.ready)
            aws.s3.BucketReplicationConfig(name, bucket=bucket.id, role=role.arn, rules=[copy_all], opts=after)
            self.outputs["replicaBucket"] = replica.bucket
        return bucket
