"""A shared store in S3, which pods mount as files through Mountpoint."""

from collections.abc import Sequence

import pulumi
import pulumi_aws as aws

from gpuyard.components.addons.platform import Installed, Platform
from gpuyard.components.aws import iam
from gpuyard.components.aws.bucket import bucket_rights, lifecycle, private_bucket, versioning
from gpuyard.components.aws.cloud import target_of
from gpuyard.components.aws.eks_addons import eks_addon
from gpuyard.components.aws.protection import guarded
from gpuyard.components.aws.storage.base import store_tags
from gpuyard.components.aws.target import EksTarget
from gpuyard.components.base import Component
from gpuyard.components.cluster.volumes import TOKEN_CAPACITY
from gpuyard.components.kubernetes import Manifest
from gpuyard.spec.addons.record import Addon
from gpuyard.spec.storage import BACKUP_DAYS, S3Spec


class S3Driver(Component):
    """The Mountpoint CSI driver. Its role starts with no permissions, and each store adds those for its own bucket."""

    def __init__(
        self, name: str, target: EksTarget, opts: pulumi.ResourceOptions | None = None, *, installed: bool = False
    ) -> None:
        super().__init__("aws:S3Driver", name, opts)
        self.installed = installed
        """Whether the cluster has the driver already. Its role is then the one that `target.iam` names, if any."""
        self.role: iam.Role | None = None
        if not installed or "s3" in target.iam.roles:
            self.role = iam.role(name, iam.PODS, target.account, self.child(), purpose="s3")
        if self.role and not installed:
            identity = iam.pod_identity(name, self.role, target, "kube-system", "s3-csi-driver-sa", self.child())
            eks_addon(
                name,
                "aws-mountpoint-s3-csi-driver",
                target,
                self.child(identity),
                {"node": {"tolerateAllTaints": True}},
            )
        self.register_outputs({"roleArn": self.role.arn if self.role else None})

    @classmethod
    def for_addon(cls, addon: Addon, platform: Platform, opts: pulumi.ResourceOptions) -> Installed:
        installed = addon.key not in platform.cluster.addons
        return Installed.whole(cls(f"{platform.name}-s3", target_of(platform), opts, installed=installed))


class S3Store(Component):
    """A bucket, new or existing, and the driver's rights to it. Without `writable`, the driver may only read it."""

    def __init__(
        self,
        name: str,
        store: str,
        target: EksTarget,
        driver: S3Driver,
        *,
        spec: S3Spec | None = None,
        protect: bool = True,
        writable: bool = True,
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        super().__init__("aws:S3Store", name, opts)
        spec = spec or S3Spec()
        self._region, self._kms_key = target.account.region, spec.kms_key
        if spec.bucket:
            # Read under the same name, so that Pulumi gives up a bucket that this stack made, and does not delete it.
            bucket = aws.s3.Bucket.get(name, spec.bucket, guarded(self.child()))
        else:
            tags = store_tags(name, store, target)
            # gpuyard adds nothing to the role of the cluster's own driver, so the bucket's policy admits that role.
            guest = (driver.role.arn, writable) if driver.installed and driver.role else None
            bucket = private_bucket(
                name, self, tags, protect=protect, retain=spec.retain, kms_key=spec.kms_key, admits=guest
            )
            # Without `backup`, versioning is left alone, since somebody may have turned it on by hand.
            versions = [] if spec.backup is None else [versioning(name, self, bucket, enabled=spec.backup)]
            if spec.lifecycle:
                lifecycle(name, self, bucket, *versions, old_version_days=BACKUP_DAYS if versions else None)
        self.bucket, self._arn = bucket.bucket, bucket.arn
        self.reuse_keys: dict[str, pulumi.Input[str]] = {"bucket": self.bucket}
        """The stack-file keys with which another cluster can use this store."""
        if driver.role:
            iam.grant(name, f"store-{store}", driver.role, self.rights(write=writable), self.child())
        self.ready: Sequence[pulumi.Resource] = [driver, self]
        self.register_outputs({"bucket": self.bucket})

    def rights(self, *, write: bool) -> list[iam.Statement]:
        """The IAM statements to read, or also write, this store's objects."""
        return bucket_rights(self._arn, write=write, kms_key=self._kms_key)

    def volume(self, volume_name: str, read_only: bool) -> Manifest:
        """The part of a PersistentVolume's spec that mounts this store."""
        writing = ["allow-delete", "allow-overwrite", "dir-mode=0777", "file-mode=0666"]
        return {
            "capacity": TOKEN_CAPACITY,
            "csi": {
                "driver": "s3.csi.aws.com",
                "volumeHandle": volume_name,
                "volumeAttributes": {"bucketName": self.bucket},
                **({"readOnly": True} if read_only else {}),
            },
            # Without `allow-other`, only root could use the mount.
            "mountOptions": [f"region {self._region}", "allow-other", *(["read-only"] if read_only else writing)],
        }
