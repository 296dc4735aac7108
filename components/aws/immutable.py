"""The inputs that AWS cannot change in place, so that a new value replaces the resource.

The table covers stores, databases, the cluster, its nodes and their network. A test compares it with the real provider.
"""

from collections.abc import Iterable, Mapping
from typing import Any

NODE_GROUP = "aws:eks/nodeGroup:NodeGroup"
_LUSTRE = "aws:fsx/lustreFileSystem:LustreFileSystem"
_BUCKET_KEYS = ("bucket", "region")

IMMUTABLE: dict[str, tuple[str, ...]] = {
    "aws:ec2/vpc:Vpc": ("cidrBlock",),
    "aws:ec2/subnet:Subnet": ("vpcId", "cidrBlock", "availabilityZone"),
    "aws:ec2/securityGroup:SecurityGroup": ("vpcId", "description", "namePrefix"),
    "aws:eks/cluster:Cluster": ("bootstrapSelfManagedAddons", "name", "roleArn", "encryptionConfig"),
    NODE_GROUP: (
        *("amiType", "capacityType", "clusterName", "instanceTypes"),
        *("nodeGroupNamePrefix", "nodeRoleArn", "subnetIds"),
    ),
    "aws:kms/key:Key": (),
    "aws:efs/fileSystem:FileSystem": ("creationToken", "encrypted", "kmsKeyId"),
    "aws:efs/accessPoint:AccessPoint": ("fileSystemId", "posixUser", "rootDirectory"),
    "aws:efs/backupPolicy:BackupPolicy": ("fileSystemId",),
    "aws:efs/fileSystemPolicy:FileSystemPolicy": ("fileSystemId",),
    "aws:efs/mountTarget:MountTarget": ("fileSystemId", "subnetId"),
    _LUSTRE: ("deploymentType", "kmsKeyId", "securityGroupIds", "subnetIds"),
    "aws:fsx/dataRepositoryAssociation:DataRepositoryAssociation": (
        *("dataRepositoryPath", "fileSystemId", "fileSystemPath"),
    ),
    "aws:rds/instance:Instance": ("dbName", "engine", "storageEncrypted", "username"),
    "aws:rds/subnetGroup:SubnetGroup": ("namePrefix",),
    "aws:s3/bucket:Bucket": ("bucketPrefix", "region"),
    "aws:s3/bucketLifecycleConfiguration:BucketLifecycleConfiguration": _BUCKET_KEYS,
    "aws:s3/bucketPolicy:BucketPolicy": _BUCKET_KEYS,
    "aws:s3/bucketPublicAccessBlock:BucketPublicAccessBlock": _BUCKET_KEYS,
    "aws:s3/bucketServerSideEncryptionConfiguration:BucketServerSideEncryptionConfiguration": _BUCKET_KEYS,
    "aws:s3/bucketVersioning:BucketVersioning": _BUCKET_KEYS,
}
GROWS_ONLY: dict[str, tuple[str, ...]] = {_LUSTRE: ("storageCapacity",)}


def watched_inputs(type_: str) -> Iterable[str]:
    """The inputs of a resource type whose change can replace the resource."""
    return (*IMMUTABLE.get(type_, ()), *GROWS_ONLY.get(type_, ()))


def forcing_inputs(type_: str, old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    """The inputs whose new values replace a resource. An input that is left out keeps the value that AWS has."""
    changed = [key for key in IMMUTABLE.get(type_, ()) if new.get(key) not in (None, old.get(key))]
    return changed + [key for key in GROWS_ONLY.get(type_, ()) if new[key] < old[key]]
